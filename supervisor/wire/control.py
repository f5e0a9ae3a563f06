"""A client's connection to the daemon. It uses the standard library alone, to start quickly."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from supervisor import paths
from supervisor.problem import Problem

TIMEOUT_SECONDS = 5


class NoDaemon(Problem):
    def __init__(self) -> None:
        super().__init__("the daemon is not running; it starts with the next supervised agent")


class NotAnswering(Problem):
    def __init__(self) -> None:
        super().__init__("the daemon is not answering; `heeler stop` ends it")


class Control:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._lines = connection.makefile("rb")

    def call(self, method: str, params: object = None) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        line = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        try:
            self._socket.sendall(line + b"\n")
            while "method" in (message := json.loads(self._lines.readline())):
                pass
        except (OSError, ValueError):
            raise NotAnswering from None
        if "error" in message:
            raise Problem(message["error"]["message"])
        return message["result"]

    def hang_up(self) -> None:
        """The daemon then closes its end too, after all that it has sent."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def pushed(self) -> Iterator[Any]:
        """After `watch`: each changed session's summary, until the daemon goes."""
        self._socket.settimeout(None)
        try:
            yield from (json.loads(line)["params"] for line in self._lines)
        except (OSError, ValueError):
            return


@contextmanager
def connect(path: Path | None = None) -> Iterator[Control]:
    """By default, to this journal's daemon, whichever environment started it."""
    for candidate in [path] if path else paths.sockets(paths.socket_file()):
        paths.require_own(candidate)
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(TIMEOUT_SECONDS)
            try:
                connection.connect(str(candidate))
            except (TimeoutError, BlockingIOError):
                raise NotAnswering from None
            except OSError:
                continue
            yield Control(connection)
            return
    raise NoDaemon


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except (ConnectionRefusedError, FileNotFoundError):
            return False
        except BlockingIOError:  # its backlog is full
            pass
    return True
