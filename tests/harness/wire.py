"""A bare protocol client, with none of an adapter's manners."""

import contextlib
import itertools
import json
import socket

from actors.messages.agent import Can
from tests.harness.rig import plan_arguments
from tests.harness.waiting import PATIENCE


class Wire:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self._lines, self._ids = self.socket.makefile("rb"), itertools.count(1)
        # The daemon's own requests and notifications, and what each request is answered with.
        self.received, self.answers = [], {"send": {}}

    def close(self):
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # which ends `listen`
        self._lines.close()
        self.socket.close()

    def write(self, **message):
        self.socket.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def read(self):
        if not (line := self._lines.readline()):
            raise ConnectionError("the daemon hung up")
        message = json.loads(line)
        if "method" in message:
            self.received.append(message)
            if "id" in message and message["method"] in self.answers:
                self.write(id=message["id"], result=self.answers[message["method"]])
        return message

    def listen(self):
        """Until either end hangs up. Meanwhile, events go by `tell`."""
        self.socket.settimeout(None)
        with contextlib.suppress(OSError, ValueError):
            while True:
                self.read()

    def tell(self, method, **params):
        self.write(id=next(self._ids), method=method, params=params)

    def response(self):
        while "method" in (message := self.read()):
            pass
        return message

    def request(self, method, **params):
        self.tell(method, **params)
        return self.response()

    def call(self, method, **params):
        response = self.request(method, **params)
        assert "result" in response, response
        return response["result"]

    def attach(self, session="s1", snapshot=None, options=None, **agent):
        can = [word for word in Can if word is not Can.LOOK]  # it has no files
        agent = {"name": "test", "can": can, "cwd": f"/projects/{session}"} | agent
        fields = {"snapshot": snapshot or {}, "options": options or {}}
        self.call("attach", protocol=1, session=session, agent=agent, **fields)
        return self

    def prompt(self, text="go", origin="human"):
        model = {"provider": "acme", "id": "m1"}
        return self.call("prompt", origin=origin, text=text, model=model)

    def plan(self, *titles):
        return self.call("tool_use", tool="plan", arguments=plan_arguments(*titles))

    def start_plan(self, *titles):
        self.tell("tool_use", tool="plan", arguments=plan_arguments(*titles))

    def close_todo(self, id, status="done"):
        return self.call("tool_use", tool="task_todo", arguments={"id": id, "status": status})

    def stop(self, text="", **fields):
        return self.call(
            "stop", **{"id": f"stop-{next(self._ids)}", "text": text, "open": True} | fields
        )

    def got(self, method):
        return [message["params"] for message in self.received if message["method"] == method]

    def wait_for(self, method, count=1):
        while len(self.got(method)) < count:
            self.read()
        return self.got(method)[count - 1]
