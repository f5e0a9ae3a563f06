"""A scripted model on loopback, which records what it is asked."""

import contextlib
import dataclasses
import json
import select
import subprocess
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.harness import installs
from tests.harness.dialects import DIALECTS, STREAMED
from tests.harness.steps import fail, say
from tests.harness.waiting import wait_until

JUDGE_MARK = "The record of the run"
# Where the dialects keep a conversation, and where they keep what a message or a block holds.
CONVERSATION_KEYS = ("messages", "input", "contents")
CONTENT_KEYS = ("content", "parts", "text", "output", "result", "error")
WRAPPER_KEYS = ("toolResult", "functionResponse", "response")


class Request:
    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        holder = body.get("context", body)
        self.messages = next((holder[key] for key in CONVERSATION_KEYS if holder.get(key)), [])
        self.texts = [text_of(message) for message in self.messages]
        self.text = "\n".join(self.texts)
        # The Responses API may also carry tools in the input.
        parts = (body, body.get("toolConfig") or {}, *self.messages)
        self.tools = [name for part in parts for name in tools_in(part)]

    def __repr__(self):
        return f"<request ending {self.texts[-3:]!r}>"


def tools_in(part):
    for tool in part.get("tools") or part.get("toolsAdded") or ():
        if tool.get("type") == "namespace":
            yield from (f"{tool['name']}.{name}" for name in tools_in(tool))
        elif "functionDeclarations" in tool:
            yield from (function["name"] for function in tool["functionDeclarations"])
        else:
            yield (tool.get("function") or tool.get("toolSpec") or tool).get("name")


def text_of(value):
    if isinstance(value, dict):
        return text_of([value.get(key) for key in (*CONTENT_KEYS, *WRAPPER_KEYS)])
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


class Model:
    """Three queues: the conversation, the judge, and asides (no tools: titles and summaries)."""

    def __init__(self):
        self.requests, self.judged, self.asides = [], [], []
        self._steps, self._verdicts, self._aside_steps = deque(), deque(), deque()
        self.translate = lambda name, arguments: (name, arguments)
        self.is_aside = lambda request: not request.tools
        # Each is a function from a request to a complaint, or to nothing. See `shapes`.
        self.rules, self.rejected = [], []
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps):
        """A step may be a function, which gets the request and returns a step."""
        self._steps.extend(steps)

    def judge(self, *steps):
        """Beyond these, the judge is down."""
        self._verdicts.extend(steps)

    def aside(self, *steps):
        self._aside_steps.extend(steps)

    def forget(self):
        """Start over, for tests that share one agent."""
        queues = (self._steps, self._verdicts, self._aside_steps)
        for kept in (self.requests, self.judged, self.asides, self.rejected, *queues):
            kept.clear()

    def wait_for(self, count):
        wait_until(lambda: len(self.requests) >= count, lambda: self.requests)
        return self.requests[count - 1]

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        if complaint := next(filter(None, (rule(request) for rule in self.rules)), None):
            self.rejected.append(request)
            return fail(400, complaint)
        if request.texts and JUDGE_MARK in request.texts[-1]:
            log, steps, otherwise = self.judged, self._verdicts, fail(400, "the judge is down")
        elif not self.is_aside(request):
            log, steps, otherwise = self.requests, self._steps, say("The script has ended. Go on?")
        else:
            log, steps, otherwise = self.asides, self._aside_steps, say("A summary.")
        step = steps.popleft() if steps else otherwise
        log.append(request)
        step = step(request) if callable(step) else step
        return dataclasses.replace(step, calls=[self.translate(*call) for call in step.calls])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("content-encoding") == "zstd":
            body = _decompress(body)
        path = self.path.partition("?")[0]
        dialect = next((d for end, d in DIALECTS.items() if path.endswith(end)), None)
        if dialect is None:
            return self._send(404, "application/json", "{}")
        request = Request(path, {k.lower(): v for k, v in self.headers.items()}, json.loads(body))
        step = self.server.model.answer(request)
        step.arrived.set()
        if step.held and not self._wait_for_release(step):
            self.close_connection = True
            return None
        if step.error:
            error = json.dumps({"type": "error", "error": step.error})
            return self._send(step.status, "application/json", error, step.headers)
        whole, events = dialect(step, request.body.get("model"))
        events = [*step.opening, *events]
        if not request.body.get("stream") and not path.endswith(STREAMED):
            return self._send(200, "application/json", json.dumps(whole))
        if step.streams or step.held_at:
            return self._stream(step, [_event(event).encode() for event in events])
        if isinstance(events[0], bytes):
            return self._send(200, "application/vnd.amazon.eventstream", b"".join(events))
        return self._send(200, "text/event-stream", "".join(map(_event, events)), step.headers)

    def _stream(self, step, events):
        mark = (step.held_at or json.dumps(step.text)).encode()
        at = next(n for n, event in enumerate(events) if mark in event)
        self.close_connection = True
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        try:
            self.wfile.writelines([*events[:at], *[events[at]] * (step.streams or 1)])
        except ConnectionError:
            return step.hung_up.set()
        return self.wfile.writelines(events[at + 1 :]) if self._wait_for_release(step) else None

    def _wait_for_release(self, step):
        while not step.release.is_set():
            if (
                select.select([self.connection], [], [], 0.01)[0]
                or self.server.model._closed.is_set()
            ):
                step.hung_up.set()
                return False
            if step.drip:
                self.wfile.write(_event(step.drip()).encode())
        return True

    def _send(self, status, kind, content, headers=None):
        data = content if isinstance(content, bytes) else content.encode()
        self.send_response(status)
        for name, value in {
            "content-type": kind,
            "content-length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _decompress(data):
    """Python has no zstd before 3.14, and Node does."""
    code = "process.stdout.write(zlib.zstdDecompressSync(fs.readFileSync(0)))"
    command = [installs.node_folder() / "node", "-e", code]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout
