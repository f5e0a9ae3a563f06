"""Asks Codex what it would load. Its settings have many layers, and only it knows their sum."""

import contextlib
import json
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NamedTuple

from supervisor.hosts.codex import wiring
from supervisor.version import VERSION

PATIENCE_SECONDS = 20


class Loaded(NamedTuple):
    # heeler's entries in `hooks/list`.
    hooks: list[dict[str, Any]]
    # The settings of heeler's MCP server; empty if there are none.
    server: dict[str, Any]


def ask(
    codex: list[str], folder: str = ".", environment: Mapping[str, str] | None = None
) -> Loaded | None:
    """For a session in `folder`. None if Codex doesn't say."""
    folder = str(Path(folder).resolve())
    questions = {"hooks/list": {"cwds": [folder]}, "config/read": {"cwd": folder}}
    with contextlib.suppress(ValueError, LookupError):
        answers = _answers(codex, questions, environment)
        hooks = answers["hooks/list"]["data"][0]["hooks"]
        servers = answers["config/read"]["config"].get("mcp_servers") or {}
        ours = [hook for hook in hooks if wiring.is_our_hook(hook)]
        return Loaded(ours, servers.get(wiring.SERVER) or {})
    return None


def skills(codex: list[str], folder: Path) -> list[dict[str, Any]]:
    """Empty if Codex doesn't say."""
    with contextlib.suppress(OSError, ValueError, LookupError):
        answers = _answers(codex, {"skills/list": {"cwds": [str(folder)]}})
        return list(answers["skills/list"]["data"][0]["skills"])
    return []


def _answers(
    codex: list[str], questions: Mapping[str, object], environment: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Each method's result. That of one which failed is missing."""
    client = {"name": "heeler", "version": VERSION}
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        *({"id": name, "method": name, "params": params} for name, params in questions.items()),
    )
    answers = {}
    with Popen(
        [*codex, "app-server"], env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    ) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(PATIENCE_SECONDS, server.kill)
        deadline.start()
        try:
            with contextlib.suppress(OSError):
                text = "".join(json.dumps(request) + "\n" for request in requests)
                os.write(server.stdin.fileno(), text.encode())
                for answer in map(json.loads, server.stdout):
                    answers[answer.get("id")] = answer
                    if answers.keys() >= questions.keys():
                        break
        finally:
            deadline.cancel()
            server.terminate()
    return {name: answer["result"] for name, answer in answers.items() if "result" in answer}
