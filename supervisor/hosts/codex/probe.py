"""Asks Codex what it would load. Its settings have many layers, and only it knows their sum."""

import contextlib
import json
import threading
from collections.abc import Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NamedTuple

from supervisor.hosts.codex import wiring
from supervisor.version import VERSION

PATIENCE_SECONDS = 20
HOOKS_ID, CONFIG_ID = 2, 3


class Loaded(NamedTuple):
    # heeler's entries in `hooks/list`.
    hooks: list[dict[str, Any]]
    # The settings of heeler's MCP server; empty if there are none.
    server: dict[str, Any]


def ask(
    codex: list[str], folder: str = ".", environment: Mapping[str, str] | None = None
) -> Loaded | None:
    """For a session in `folder`. None if Codex doesn't say."""
    folder, client = str(Path(folder).resolve()), {"name": "heeler", "version": VERSION}
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": HOOKS_ID, "method": "hooks/list", "params": {"cwds": [folder]}},
        {"id": CONFIG_ID, "method": "config/read", "params": {"cwd": folder}},
    )
    with Popen(
        [*codex, "app-server"], env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, bufsize=0
    ) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(PATIENCE_SECONDS, server.kill)
        deadline.start()
        try:
            with contextlib.suppress(OSError, ValueError, LookupError):
                server.stdin.write("".join(json.dumps(r) + "\n" for r in requests).encode())
                answers = {}
                for answer in map(json.loads, server.stdout):
                    answers[answer.get("id")] = answer
                    if HOOKS_ID in answers and CONFIG_ID in answers:
                        hooks = answers[HOOKS_ID]["result"]["data"][0]["hooks"]
                        servers = answers[CONFIG_ID]["result"]["config"].get("mcp_servers") or {}
                        ours = [hook for hook in hooks if wiring.is_our_hook(hook)]
                        return Loaded(ours, servers.get(wiring.SERVER) or {})
            return None
        finally:
            deadline.cancel()
            server.terminate()
