"""The real pi in a throwaway home, talking to the scripted model."""

import base64
import json
import subprocess
import threading

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER, finish
from tests.harness.waiting import wait_until

CHATGPT_CLAIMS = {"https://api.openai.com/auth": {"chatgpt_account_id": "dummy"}}
# Name → (pi's name for the API, the end of its address, the model's id, more of its provider).
DIALECTS = {
    "completions": ("openai-completions", "/v1", "m1", {}),
    "completions-marked": (
        *("openai-completions", "/v1", "m1"),
        {"compat": {"cacheControlFormat": "anthropic"}},
    ),
    "responses": ("openai-responses", "/v1", "m1", {}),
    "azure": ("azure-openai-responses", "/openai/v1", "m1", {}),
    "chatgpt": (
        *("openai-codex-responses", "", "m1"),
        {"apiKey": f"a.{base64.b64encode(json.dumps(CHATGPT_CLAIMS).encode()).decode()}.b"},
    ),
    "anthropic": ("anthropic-messages", "", "c1", {}),
    "anthropic-effort": (
        *("anthropic-messages", "", "c1"),
        {"compat": {"supportsMidConvoEffort": True}},
    ),
    "bedrock": ("bedrock-converse-stream", "", "meta.llama", {}),
    "bedrock-marked": ("bedrock-converse-stream", "", "anthropic.claude-sonnet-4-5", {}),
    "gemini-2": ("google-generative-ai", "/v1beta", "gemini-2.5-pro", {}),
    "gemini-3": ("google-generative-ai", "/v1beta", "gemini-3-pro", {}),
    "vertex": ("google-vertex", "/v1", "gemini-3-pro", {}),
    "interactions": ("google-interactions", "", "m1", {"authHeader": True}),
    "mistral": ("mistral-conversations", "", "m1", {}),
    "pi": ("pi-messages", "/pi", "m1", {}),
}
# The cloud SDKs get dummy keys, and must not look for real ones at a metadata address.
NO_CLOUD = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_BEDROCK_FORCE_HTTP1": "1",
    "METADATA_SERVER_DETECTION": "none",
}


class Pi(Driver):
    name = "pi"

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        home.add_to_path(installs.agent_folder("pi", self.version), installs.node_folder())
        # Node's compile cache halves pi's start-up, and holds nothing of the user's.
        home.env |= {"PI_OFFLINE": "1", "NODE_COMPILE_CACHE": str(installs.CACHE / "compiled")}
        openai = {"baseUrl": model.url, "api": "openai-completions", "apiKey": "dummy"}
        anthropic = {"baseUrl": model.origin, "api": "anthropic-messages", "apiKey": "dummy"}
        gateway = {"baseUrl": f"{model.origin}/pi", "api": "pi-messages"}
        providers = {
            "mock": openai | {"models": [{"id": "m1"}]},
            "spare": openai | {"models": [{"id": "m2"}]},
            "gateway": openai | gateway | {"models": [{"id": "g1"}]},
            "claude": anthropic | {"models": [{"id": "c1"}]},
        }
        home.write(".pi/agent/models.json", {"providers": providers})
        self.settings()

    def settings(self, **settings):
        defaults = {"defaultProvider": "mock", "defaultModel": "m1", "retry": {"enabled": False}}
        return self.home.write(".pi/agent/settings.json", defaults | settings)

    def speak(self, dialect, provider="mock", **about_model):
        """Make the only model one that speaks this dialect, and takes images."""
        api, path, id, more = DIALECTS[dialect]
        model = {"id": id, "api": api, "input": ["text", "image"]} | about_model
        entry = {"baseUrl": self.model.origin + path, "apiKey": "dummy", "models": [model]}
        self.home.write(".pi/agent/models.json", {"providers": {provider: entry | more}})
        self.home.env |= NO_CLOUD
        self.settings(defaultProvider=provider, defaultModel=id, transport="sse")

    def skill(self, name, body, extra=""):
        text = f"---\nname: {name}\ndescription: About {name}\n{extra}---\n{body}\n"
        return self.home.write(f".pi/agent/skills/{name}/SKILL.md", text)

    def headless_arguments(self, prompt, resume):
        return ["-p", *["--continue"] * resume, prompt]

    def start_afresh(self, terminal):
        terminal.wait_for("⏸")
        terminal.submit("/new")
        terminal.wait_for("New session")

    def start(self, *arguments, options=(), **popen):
        return self.home.start(HEELER, "run", *options, "pi", *arguments, **popen)

    def print(self, *arguments, **options):
        return finish(self.start("-p", *arguments or ["go"], **options))

    def rpc(self, *arguments, **options):
        rpc = Rpc(self.start("--mode", "rpc", *arguments, stdin=subprocess.PIPE, **options))
        rpc.ask("get_state")
        return rpc

    def plain_rpc(self):
        return Rpc(self.home.start("pi", "--mode", "rpc", stdin=subprocess.PIPE))

    def tui(self, *arguments, options=()):
        terminal = self.open_terminal(HEELER, "run", *options, "pi", *arguments)
        terminal.wait_for("♻")
        return terminal

    def session_files(self):
        return sorted((self.home.path / ".pi/agent/sessions").glob("*/*.jsonl"))

    def entries(self):
        return [json.loads(line) for line in self.session_files()[-1].read_text().splitlines()]


class Rpc:
    def __init__(self, process):
        self.process, self.events = process, []
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, type, **fields):
        self.process.stdin.write(json.dumps({"type": type, **fields}) + "\n")
        self.process.stdin.flush()

    def ask(self, type, **fields):
        id = f"request-{len(self.events)}"
        self.send(type, id=id, **fields)
        response = self.wait_for(id=id)
        assert response["success"], response
        return response.get("data")

    def prompt(self, message):
        """Submit a prompt, and wait for the run to settle."""
        before = len(self.having(type="agent_settled"))
        self.ask("prompt", message=message)
        self.wait_for(before + 1, type="agent_settled")

    def command(self, line):
        """Run a slash command, and return the notice it shows."""
        before = len(self.notices)
        self.ask("prompt", message=line)
        return wait_until(lambda: self.notices[before:])[0]

    def having(self, **fields):
        return [event for event in list(self.events) if fields.items() <= event.items()]

    def wait_for(self, count=1, **fields):
        return wait_until(lambda: self.having(**fields)[count - 1 :], lambda: self.events[-5:])[0]

    @property
    def notices(self):
        return [event["message"] for event in self.having(method="notify")]

    @property
    def footer(self):
        shown = self.having(method="setStatus", statusKey="heeler")
        return shown[-1].get("statusText") if shown else None

    def wait_for_footer(self, text):
        wait_until(lambda: self.footer == text, lambda: (self.footer, self.notices))

    def quit(self):
        self.process.stdin.close()
        return self.process.wait(60)

    def _read(self):
        try:
            for line in self.process.stdout:
                self.events.append(json.loads(line))
        except ValueError:  # the pipe was closed as the test ended
            pass
