"""One JSON-RPC connection to the daemon. It closes for good the moment a deadline is missed."""

import contextlib
import itertools
import queue
import selectors
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from supervisor.wire import jsonrpc, messages
from supervisor.wire.jsonrpc import Frame, Id, RpcError

DEADLINE_SECONDS = 2.0

T = TypeVar("T")
# Gets a message from the daemon, and an event that is set if the daemon no longer wants the result.
Handler = Callable[[Any, threading.Event], object]
# These take a while, so each gets a thread. The rest are handled in order as they arrive.
SLOW = ("complete", "run_check", "look", "approve", "compact")


class Link:
    def __init__(self, path: Path, handle: Handler, on_close: Callable[["Link"], None]) -> None:
        """Raises OSError if nothing is listening."""
        self.closed = False
        self.reason = ""
        self._handle, self._on_close = handle, on_close
        self._ids = itertools.count(1)
        self._calls: dict[Id, queue.SimpleQueue[Frame | None]] = {}
        self._serving: dict[Id, threading.Event] = {}
        self._writing, self._closing = threading.Lock(), threading.Lock()
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(DEADLINE_SECONDS)
        try:
            self._socket.connect(str(path))
        except OSError:
            self._socket.close()
            raise
        threading.Thread(target=self._read, name="heeler link", daemon=True).start()

    def call(
        self,
        method: str,
        params: object,
        result: type[T],
        patient: Callable[[], bool] = lambda: False,
    ) -> T | None:
        """None if the link closes first. `patient` is asked at each deadline whether to go on."""
        id = next(self._ids)
        answers = self._calls[id] = queue.SimpleQueue()
        self._write(jsonrpc.request(id, method, params))
        frame = None
        while not self.closed or not answers.empty():
            try:
                frame = answers.get(timeout=DEADLINE_SECONDS)
                break
            except queue.Empty:
                if not patient():
                    self.close("no answer in time")
        self._calls.pop(id)
        if frame and frame.error:
            raise RpcError(frame.error.code, frame.error.message)
        return jsonrpc.read(frame.result, result) if frame else None

    def answers_pings(self) -> bool:
        """The `patient` for a request that the daemon holds on purpose."""
        return self.call("ping", {}, messages.Empty) is not None

    def notify(self, method: str, params: object) -> None:
        self._write(jsonrpc.notification(method, params))

    def close(self, reason: str) -> None:
        with self._closing:
            if self.closed:
                return
            self.closed, self.reason = True, reason
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        for cancelled in list(self._serving.values()):
            cancelled.set()
        self._on_close(self)
        for answers in list(self._calls.values()):
            answers.put(None)

    def _write(self, line: bytes) -> None:
        try:
            with self._writing:
                self._socket.sendall(line)
        except OSError:
            self.close("the connection closed")

    def _read(self) -> None:
        lines = jsonrpc.Lines()
        with self._socket, selectors.DefaultSelector() as selector:
            # The socket's own timeout is for writes; an idle reader should never wake.
            selector.register(self._socket, selectors.EVENT_READ)
            with contextlib.suppress(OSError, RpcError):
                while selector.select() and (data := self._socket.recv(65536)):
                    for line in lines.feed(data):
                        self._dispatch(jsonrpc.read_frame(line))
            self.close("the connection closed")

    def _dispatch(self, frame: Frame) -> None:
        if frame.method is None:
            if answers := self._calls.get(frame.id):
                answers.put(frame)
        elif frame.method == "cancel":
            if cancelled := self._serving.get(jsonrpc.read(frame.params, messages.Cancel).id):
                cancelled.set()
        elif not self.closed:
            cancelled = self._serving[frame.id] = threading.Event()
            if frame.method in SLOW:
                threading.Thread(target=self._serve, args=(frame, cancelled), daemon=True).start()
            else:
                self._serve(frame, cancelled)

    def _serve(self, frame: Frame, cancelled: threading.Event) -> None:
        try:
            shape, _ = messages.TO_ADAPTER[frame.method or ""]
            result = self._handle(jsonrpc.read(frame.params, shape), cancelled)
            line = jsonrpc.response(frame.id, result or {})
        except Exception as error:  # the agent's callback failed, which is the daemon's to report
            line = jsonrpc.failure(
                frame.id, RpcError(jsonrpc.INTERNAL_ERROR, str(error) or repr(error))
            )
        self._serving.pop(frame.id, None)
        if frame.id is not None:
            self._write(line)
