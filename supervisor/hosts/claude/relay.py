"""Takes the plugin's ordinary hooks to the mod, where a guard keeps their events from it.

Claude Code starts a process for each, which sends its input to the adapter's process and prints
the answer. The mod puts the socket's path in the environment; without it, no process starts.
"""

import contextlib
import json
import os
import shlex
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from supervisor import paths

VARIABLE = "HEELER_CLAUDE_RELAY"
ARGUMENT = "hook"
# A print run is held in its Stop hook through the judge and the check, which have their own limits.
TIMEOUT_SECONDS = 7 * 86400


def hooks() -> dict[str, Any]:
    """The plugin's `hooks` table. A hook that fails stays silent, and so changes nothing."""
    forward = shlex.join([paths.executable(), "adapter", "claude", ARGUMENT])
    command = f'[ -z "${VARIABLE}" ] || {forward} 2>/dev/null || true'
    handlers = [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]
    return {
        "Stop": [{"hooks": handlers}],
        "SessionStart": [{"matcher": "compact", "hooks": handlers}],
    }


def forward() -> None:
    """Be the hook."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ[VARIABLE])
        connection.sendall(sys.stdin.buffer.read())
        connection.shutdown(socket.SHUT_WR)
        sys.stdout.buffer.write(connection.makefile("rb").read())


class Relay:
    def __init__(self, answer: Callable[[dict[str, Any]], str]) -> None:
        """`answer` gets a hook's input, and returns the context that the hook adds."""
        self._answer = answer
        # TMPDIR can be too long for a socket's path. The folder is the user's alone.
        short = len(os.fsencode(tempfile.gettempdir())) < paths.MAX_SOCKET_BYTES // 2
        self._folder = tempfile.TemporaryDirectory(prefix="heeler-", dir=None if short else "/tmp")
        self.path = str(Path(self._folder.name, "relay"))
        self._listener = socket.create_server(self.path, family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._folder.cleanup()

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        # Escape ends a hook at any point.
        with connection, contextlib.suppress(OSError, ValueError):
            hook = json.loads(connection.makefile("rb").read())
            if context := self._answer(hook):
                output = {"hookEventName": hook["hook_event_name"], "additionalContext": context}
                connection.sendall(json.dumps({"hookSpecificOutput": output}).encode())
