"""JSON-RPC 2.0, one UTF-8 object per line."""

import re
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Raw, Struct

MAX_LINE_BYTES = 4 * 1024 * 1024

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
# The request was understood, and can't be granted.
REFUSED = -32000
UNSUPPORTED_PROTOCOL = -32001

T = TypeVar("T")
Id = int | str | None


class RpcError(Exception):
    def __init__(self, code: int, message: str, id: Id = None) -> None:
        super().__init__(message)
        self.code = code
        self.id = id


class ErrorBody(Struct, frozen=True):
    code: int
    message: str


class Frame(Struct, frozen=True):
    """A request, a notification (no id) or a response (no method)."""

    jsonrpc: Literal["2.0"]
    id: Id = None
    method: str | None = None
    params: Raw = Raw(b"{}")
    result: Raw = Raw()
    error: ErrorBody | None = None


class _IdOnly(Struct):
    id: Id = None


class Lines:
    """Splits a byte stream into lines, holding no more than one line's limit."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> list[bytes | None]:
        """The lines that `data` completes. None stands for a line that was too long."""
        *ends, rest = data.split(b"\n")
        lines: list[bytes | None] = []
        for end in ends:
            line = bytes(self._partial + end) if self._partial else end
            self._partial.clear()
            if self._skipping:
                self._skipping = False
            elif len(line) > MAX_LINE_BYTES:
                lines.append(None)
            elif line.strip():
                lines.append(line)
        if not self._skipping:
            self._partial += rest
            if len(self._partial) > MAX_LINE_BYTES:
                self._partial.clear()
                self._skipping = True
                lines.append(None)
        return lines


_frames = msgspec.json.Decoder(Frame)
_encoder = msgspec.json.Encoder()
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(?P<lone>\\ud[89a-f]\w\w)", re.IGNORECASE)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def read_frame(line: bytes | None) -> Frame:
    if line is None:
        raise RpcError(INVALID_REQUEST, f"the line is over {MAX_LINE_BYTES // 2**20} MiB")
    try:
        frame = _frames.decode(line)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_REQUEST, f"not JSON-RPC 2.0: {error}", _salvage_id(line)) from None
    except _UNREADABLE as error:
        raise RpcError(PARSE_ERROR, _cause(error, line)) from None
    if frame.method is None and not frame.result and frame.error is None:
        raise RpcError(INVALID_REQUEST, "there is no method, result or error", frame.id)
    return frame


def repair(line: bytes) -> bytes:
    """For a peer that can't be refused, such as an agent: replace what is not valid Unicode."""
    text = line.decode(errors="replace")
    return _ESCAPES.sub(lambda match: "\ufffd" if match["lone"] else match[0], text).encode()


def read(raw: Raw, shape: type[T]) -> T:
    """A frame's params or result."""
    try:
        return msgspec.json.decode(raw, type=shape)
    except _UNREADABLE as error:
        raise RpcError(INVALID_PARAMS, _cause(error, bytes(raw))) from None


def request(id: Id, method: str, params: object) -> bytes:
    return _line({"jsonrpc": "2.0", "id": id, "method": method, "params": params})


def notification(method: str, params: object) -> bytes:
    return _line({"jsonrpc": "2.0", "method": method, "params": params})


def response(id: Id, result: object) -> bytes:
    return _line({"jsonrpc": "2.0", "id": id, "result": result})


def failure(id: Id, error: RpcError) -> bytes:
    return _line({"jsonrpc": "2.0", "id": id, "error": ErrorBody(error.code, str(error)[:500])})


def _line(message: dict[str, Any]) -> bytes:
    return _encoder.encode(message) + b"\n"


def _cause(error: Exception, data: bytes) -> str:
    match error:
        case RecursionError():
            return "the JSON is nested too deeply"
        case UnicodeDecodeError():
            return "the text is not valid UTF-8"
        case msgspec.ValidationError():
            return str(error)
    if any(match["lone"] for match in _ESCAPES.finditer(data.decode(errors="replace"))):
        return "a string has a lone surrogate"
    return f"not JSON: {error}"


def _salvage_id(line: bytes) -> Id:
    try:
        return msgspec.json.decode(line, type=_IdOnly).id
    except _UNREADABLE:
        return None
