"""A small MCP server on stdio or a socket. The official SDK takes over a second to import."""

import contextlib
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct, field

from supervisor.client import TOOLS
from supervisor.hosts import SERVER
from supervisor.version import VERSION
from supervisor.wire import jsonrpc
from supervisor.wire.jsonrpc import Frame, RpcError

# heeler's two tools, as `tools/list` gives them.
LISTED_TOOLS = [
    {"name": name, "description": tool["description"], "inputSchema": tool["parameters"]}
    for name, tool in TOOLS.items()
]
# Newest first. Tools work the same in all of them.
VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


class Call(Struct, frozen=True):
    name: str
    arguments: Any = None
    meta: dict[str, Any] = field(default={}, name="_meta")


class Result(Struct, frozen=True):
    text: str = ""
    error: bool = False


class _Initialize(Struct, rename="camel"):
    protocol_version: str = ""


class _Cancelled(Struct, rename="camel"):
    request_id: jsonrpc.Id = None


# Gets a call, and an event that is set if the agent cancels it. Each call has its own thread.
Handler = Callable[[Call, threading.Event], Result]


class Server:
    def __init__(
        self, tools: Sequence[dict[str, Any]], handle: Handler, input: int = 0, output: int = 1
    ) -> None:
        """`tools` are listed to the agent. Calls to other names, such as hooks, are handled too."""
        self._tools, self._handle = tools, handle
        self._input, self._output = input, output
        self._running: dict[jsonrpc.Id, threading.Event] = {}
        self._writing = threading.Lock()

    def serve(self) -> None:
        """Until the agent closes the input."""
        try:
            self._read()
        finally:
            with self._writing:  # a call may outlast the descriptor, whose number is then reused
                self._output = -1

    def _read(self) -> None:
        lines = jsonrpc.Lines()
        while data := os.read(self._input, 65536):
            for line in lines.feed(data):
                frame = None
                try:
                    frame = jsonrpc.read_frame(line and jsonrpc.repair(line))
                    self._dispatch(frame)
                except RpcError as error:
                    self._write(jsonrpc.failure(frame.id if frame else error.id, error))

    def _dispatch(self, frame: Frame) -> None:
        result: object = {}
        match frame.method:
            case "notifications/cancelled":
                if cancelled := self._running.get(
                    jsonrpc.read(frame.params, _Cancelled).request_id
                ):
                    cancelled.set()
            case _ if frame.id is None or frame.method is None:
                return
            case "initialize":
                theirs = jsonrpc.read(frame.params, _Initialize).protocol_version
                result = {
                    "protocolVersion": theirs if theirs in VERSIONS else VERSIONS[0],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": SERVER, "version": VERSION},
                }
            case "tools/list":
                result = {"tools": self._tools}
            case "tools/call":
                call = jsonrpc.read(frame.params, Call)
                self._running[frame.id] = threading.Event()
                threading.Thread(target=self._call, args=(frame.id, call), daemon=True).start()
                return
            case other if other != "ping":
                raise RpcError(jsonrpc.METHOD_NOT_FOUND, f"unknown method {other!r}")
        if frame.id is not None:
            self._write(jsonrpc.response(frame.id, result))

    def _call(self, id: jsonrpc.Id, call: Call) -> None:
        try:
            result = self._handle(call, self._running[id])
            content = [{"type": "text", "text": result.text}]
            line = jsonrpc.response(id, {"content": content, "isError": result.error})
        except Exception as error:  # an unanswered hook would hang the agent; a failed one doesn't
            line = jsonrpc.failure(id, RpcError(jsonrpc.INTERNAL_ERROR, repr(error)))
        if not self._running.pop(id).is_set():
            self._write(line)

    def _write(self, line: bytes) -> None:
        with self._writing, contextlib.suppress(OSError):
            while line:
                line = line[os.write(self._output, line) :]
