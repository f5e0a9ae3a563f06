"""A client of `codex app-server`, which speaks JSON-RPC lines on its standard streams."""

import contextlib
import itertools
import json
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any

from supervisor.problem import Problem
from supervisor.version import VERSION

# For a question that Codex answers without its model.
PATIENCE_SECONDS = 20
EXIT_SECONDS = 5


class AppServer:
    def __init__(self, process: Popen[bytes]) -> None:
        self._process, self._ids = process, itertools.count(1)
        self._notifications: deque[dict[str, Any]] = deque()

    def ask(self, method: str, **params: object) -> Any:
        id = next(self._ids)
        self.send(id=id, method=method, params=params)
        while "method" in (message := self._read()) or message.get("id") != id:
            self._notifications.append(message)
        if "error" in message:
            raise Problem(f"Codex refused {method}: {message['error']['message']}")
        return message["result"]

    def turn(self) -> Iterator[tuple[str, Any]]:
        """The method and parameters of each notification, until a turn has succeeded."""
        while True:
            message = self._notifications.popleft() if self._notifications else self._read()
            if message.get("method") == "turn/completed":
                break
            yield message.get("method", ""), message.get("params")
        if (turn := message["params"]["turn"])["status"] != "completed":
            raise Problem((turn.get("error") or {}).get("message") or f"it was {turn['status']}")

    def send(self, **message: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()

    def end(self) -> None:
        """Any thread may call this. A call that is waiting then raises a Problem."""
        self._process.terminate()
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.close()

    def _read(self) -> dict[str, Any]:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise Problem("`codex app-server` ended, or took too long to answer")
        return dict(json.loads(line))


@contextlib.contextmanager
def started(
    codex: list[str],
    seconds: float = PATIENCE_SECONDS,
    environment: Mapping[str, str] | None = None,
) -> Iterator[AppServer]:
    """A server that lasts for `seconds` at most. Whatever goes wrong with it is a Problem."""
    command = [*codex, "app-server"]
    try:
        with Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process:
            server = AppServer(process)
            deadline = threading.Timer(seconds, server.end)
            deadline.daemon = True
            deadline.start()
            try:
                client = {"name": "heeler", "version": VERSION}
                server.ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
                server.send(method="initialized")
                yield server
            finally:
                deadline.cancel()
                server.end()
                with contextlib.suppress(TimeoutExpired):
                    process.wait(EXIT_SECONDS)
                process.kill()
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise Problem(f"heeler couldn't talk to `codex app-server`: {error!r}") from None
