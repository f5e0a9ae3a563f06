"""Asks Codex whether the user has trusted heeler's hooks. heeler never grants that trust."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Mapping
from typing import Any

from supervisor.hosts.codex import wiring
from supervisor.version import VERSION

PATIENCE_SECONDS = 20
REQUESTS = (
    {
        "id": 1,
        "method": "initialize",
        "params": {"clientInfo": {"name": "heeler", "version": VERSION}},
    },
    {"method": "initialized"},
    {"id": 2, "method": "hooks/list", "params": {}},
)


def our_hooks(
    codex: list[str], environment: Mapping[str, str] | None = None
) -> list[dict[str, Any]] | None:
    """heeler's entries in `hooks/list`, or None if Codex doesn't say."""
    with subprocess.Popen(
        [*codex, "app-server"],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    ) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(PATIENCE_SECONDS, server.kill)
        deadline.start()
        try:
            with contextlib.suppress(OSError, ValueError, LookupError):
                server.stdin.write("".join(json.dumps(r) + "\n" for r in REQUESTS).encode())
                for answer in map(json.loads, server.stdout):
                    if answer.get("id") == 2:
                        hooks = answer["result"]["data"][0]["hooks"]
                        return [hook for hook in hooks if wiring.is_our_hook(hook)]
            return None
        finally:
            deadline.cancel()
            server.terminate()


def is_missing(codex: list[str]) -> bool:
    hooks = our_hooks(codex)
    if hooks is None:
        return False
    working = {
        hook.get("eventName")
        for hook in hooks
        if hook.get("enabled") and hook.get("trustStatus") in ("trusted", "managed")
    }
    return len(working) < len(wiring.FIELDS)
