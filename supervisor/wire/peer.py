"""One connection. Its reader never waits for a reply, and nobody waits for its writes."""

import socket
from collections.abc import Callable
from typing import TypeVar

import trio

from supervisor.wire import jsonrpc
from supervisor.wire.jsonrpc import Frame, Id, RpcError
from supervisor.wire.messages import METHOD_OF, Cancel

READ_BYTES = 64 * 1024
# A client that lets this much pile up, besides the longest message, isn't reading.
MAX_UNSENT_BYTES = 8 * 1024 * 1024

T = TypeVar("T")


class Peer:
    def __init__(self, connection: socket.socket, nursery: trio.Nursery) -> None:
        """`nursery` owns the connection's tasks, and is cancelled when it has to close."""
        connection.setblocking(False)
        self.nursery = nursery
        self._socket = connection
        self._unsent = bytearray()
        self._longest = 0
        self._last_id = 0
        self._calls: dict[Id, trio.MemorySendChannel[Frame]] = {}

    async def read(self, handle: Callable[[Frame, int], None]) -> None:
        """Pass each request and its size to `handle`, until the other side hangs up."""
        lines = jsonrpc.Lines()
        while await self._read_once(lines, handle):
            pass

    def reply(self, id: Id, result: object) -> None:
        if id is not None:
            self.write(jsonrpc.response(id, result))

    def fail(self, id: Id, error: RpcError) -> None:
        self.write(jsonrpc.failure(id, error))

    def tell(self, message: object) -> None:
        self.write(jsonrpc.notification(METHOD_OF[type(message)], message))

    async def call(self, message: object, result: type[T]) -> T:
        """Cancelling this tells the adapter to stop working on it."""
        id = self._last_id = self._last_id + 1
        self._calls[id], answers = trio.open_memory_channel[Frame](1)
        self.write(jsonrpc.request(id, METHOD_OF[type(message)], message))
        try:
            frame = await answers.receive()
        finally:
            if self._calls.pop(id, None):
                self.tell(Cancel(id))
        if frame.error:
            raise RpcError(frame.error.code, frame.error.message)
        return jsonrpc.read(frame.result, result)

    def write(self, data: bytes) -> None:
        if not self._unsent:
            data = data[self._send(data) :]
            if not data or self.nursery.cancel_scope.cancel_called:
                return
            self.nursery.start_soon(self._drain)
        self._unsent += data
        self._longest = max(self._longest, len(data))
        if len(self._unsent) > MAX_UNSENT_BYTES + self._longest:
            self.close()

    def close(self) -> None:
        self.nursery.cancel_scope.cancel()

    def _dispatch(self, line: bytes | None, handle: Callable[[Frame, int], None]) -> None:
        try:
            frame = jsonrpc.read_frame(line)
        except RpcError as error:
            self.fail(error.id, error)
            return
        if frame.method is None:
            if waiter := self._calls.pop(frame.id, None):
                waiter.send_nowait(frame)
            return
        try:
            handle(frame, len(line or b""))
        except RpcError as error:
            self.fail(frame.id, error)

    async def _read_once(self, lines: jsonrpc.Lines, handle: Callable[[Frame, int], None]) -> bool:
        """A function of its own, so that a quiet connection doesn't hold on to its last message."""
        data = await self._receive()
        for number, line in enumerate(lines.feed(data)):
            if number:
                await trio.lowlevel.checkpoint()  # a burst takes turns with everyone else
            self._dispatch(line, handle)
        return bool(data)

    async def _receive(self) -> bytes:
        while True:
            await trio.lowlevel.wait_readable(self._socket)
            try:
                return self._socket.recv(READ_BYTES)
            except BlockingIOError:
                continue
            except ConnectionError:
                return b""

    def _send(self, data: bytes | bytearray) -> int:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0
        except OSError:  # it has gone, which the reader is about to find out
            return len(data)

    async def _drain(self) -> None:
        while self._unsent:
            await trio.lowlevel.wait_writable(self._socket)
            del self._unsent[: self._send(self._unsent)]
