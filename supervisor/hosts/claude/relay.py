"""Takes the plugin's ordinary hooks to the mod, where a guard keeps their events from it.

Claude Code starts a process for each, which sends its input to the adapter's process and prints
the answer. The mod puts the socket's path in the environment; without it, no process starts.
"""

import contextlib
import json
import os
import shlex
import socket
import socketserver
import sys
import threading
from pathlib import Path
from typing import Any

from supervisor import paths
from supervisor.hosts.claude.orders import Orders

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


def listen(path: Path, orders: Orders) -> str:
    """Passes each hook's input to the mod, which answers with the context that the hook adds."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError, ValueError):  # Escape ends a hook at any point
                hook = json.loads(self.rfile.read())
                if text := orders.ask("hook", input=hook).text:
                    output = {"hookEventName": hook["hook_event_name"], "additionalContext": text}
                    self.wfile.write(json.dumps({"hookSpecificOutput": output}).encode())

    server = socketserver.ThreadingUnixStreamServer(str(path), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(TIMEOUT_SECONDS,), daemon=True).start()
    return str(path)
