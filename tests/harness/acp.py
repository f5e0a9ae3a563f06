"""Real agents in their ACP mode, and a scripted editor to drive them."""

import contextlib
import itertools
import json
import subprocess
import threading

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER
from tests.harness.opencode import Opencode
from tests.harness.waiting import wait_until

GEMINI = "0.72.0"


class Acp(Driver):
    """Gemini CLI, unless a subclass says otherwise."""

    name = "acp"
    command = ("gemini", "--acp")
    # With these it asks for no permission.
    allow_all = ("--yolo",)

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        self.set_up()

    def set_up(self):
        folder = installs.npm_folder(f"gemini-{GEMINI}", f"@google/gemini-cli@{GEMINI}")
        self.home.add_to_path(folder, installs.node_folder())
        self.home.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.model.origin,
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.home.write(".gemini/settings.json", settings)

    def translate(self, name, arguments):
        return "run_shell_command" if name == "bash" else f"mcp_heeler_{name}", arguments

    def headless_arguments(self, prompt, resume):
        return ["--prompt", prompt, "--", *self.command, *self.allow_all]

    def plain_command(self, prompt):
        return ["gemini", "--yolo", "-p", prompt]

    def editor(self, *, asks=False, **popen):
        command = [*self.command, *(() if asks else self.allow_all)]
        return Editor(self.home, HEELER, "acp", "--", *command, **popen)


class OpencodeAcp(Acp):
    command = ("opencode", "acp")
    allow_all = ()

    def set_up(self):
        self.opencode = Opencode(self.home, self.model, version=self.version)
        self.opencode.settings(permission={"bash": {"rm *": "ask"}})
        self.model.translate = self.translate

    def translate(self, name, arguments):
        if name in ("plan", "task_todo"):
            return f"heeler_{name}", arguments
        if name == "subagent":
            return "task", {"subagent_type": "general", **arguments}
        return self.opencode.translate(name, arguments)


class Editor:
    """A client with one session. It answers nothing by itself."""

    def __init__(self, home, *command, **popen):
        self.home, self.heard, self._ids = home, [], itertools.count(1)
        self.process = home.start(*command, stdin=subprocess.PIPE, stderr=None, **popen)
        threading.Thread(target=self._listen, daemon=True).start()
        self.answer(self.ask("initialize", protocolVersion=1, clientCapabilities={}))
        self.session = self.new_session()

    def new_session(self):
        opened = self.answer(self.ask("session/new", cwd=str(self.home.project), mcpServers=[]))
        return opened["result"]["sessionId"]

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, **params):
        self.send(id=(id := next(self._ids)), method=method, params=params)
        return id

    def prompt(self, text="go", session=None):
        blocks = [{"type": "text", "text": text}]
        return self.ask("session/prompt", sessionId=session or self.session, prompt=blocks)

    def cancel(self):
        self.send(method="session/cancel", params={"sessionId": self.session})

    def responses(self):
        return [message for message in self.heard if "method" not in message]

    def answer(self, id):
        return self._wait_for(lambda: [m for m in self.responses() if m["id"] == id])

    def stop_reason(self, id):
        return self.answer(id)["result"]["stopReason"]

    def permission_request(self):
        method = "session/request_permission"
        return self._wait_for(lambda: [m for m in self.heard if m.get("method") == method])

    def choose(self, request, kind):
        (option,) = [o["optionId"] for o in request["params"]["options"] if o["kind"] == kind]
        self.send(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": option}})

    def text(self):
        updates = [m["params"]["update"] for m in self.heard if m.get("method") == "session/update"]
        chunks = [u for u in updates if u["sessionUpdate"] == "agent_message_chunk"]
        return "".join(chunk["content"]["text"] for chunk in chunks)

    def _wait_for(self, found):
        return wait_until(found, lambda: self.heard[-5:])[0]

    def _listen(self):
        with contextlib.suppress(ValueError):  # the home closes the pipe
            for line in self.process.stdout:
                self.heard.append(json.loads(line))
