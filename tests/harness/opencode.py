"""The real OpenCode in a throwaway home, talking to the scripted model."""

import socket

from supervisor.hosts.opencode.host import HOST
from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER
from tests.harness.steps import fail, say
from tests.harness.waiting import wait_until

ONE, TWO = (series.newest for series in HOST.series)
CONFIG = ".config/opencode"
# Name → (the package that speaks it, the end of its address, the model's id).
DIALECTS = {
    "completions": ("@ai-sdk/openai-compatible", "/v1", "m1"),
    "responses": ("@ai-sdk/openai", "/v1", "m1"),
    "anthropic": ("@ai-sdk/anthropic", "/v1", "claude-sonnet-4-5"),
    "openrouter": ("@openrouter/ai-sdk-provider", "/v1", "anthropic/claude-sonnet-4.5"),
    "bedrock": ("@ai-sdk/amazon-bedrock", "", "anthropic.claude-sonnet-4-5"),
    "gemini": ("@ai-sdk/google", "/v1beta", "gemini-2.5-pro"),
    "mistral": ("@ai-sdk/mistral", "/v1", "m1"),
}
# The cloud SDK gets dummy keys, and must not look for real ones at a metadata address.
NO_CLOUD = {
    **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy"),
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
SWITCHED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


def question(text, *labels):
    options = [{"label": label, "description": label} for label in labels]
    return "question", {"questions": [{"question": text, "header": "A choice", "options": options}]}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Opencode(Driver):
    name = "opencode"

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        self.is_two = (version or ONE).startswith("2.")
        home.add_to_path(installs.agent_folder("opencode", self.version))
        home.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in SWITCHED_OFF}
        # Otherwise it installs this package at every start.
        (home.path / CONFIG / "node_modules").mkdir(parents=True)
        locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        home.write(f"{CONFIG}/package-lock.json", locked)
        self.settings()

    def translate(self, name, arguments):
        return ("shell" if self.is_two and name == "bash" else name), arguments

    def settings(self, **settings):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url, "apiKey": "dummy"},
            "models": {"m1": {}, "m2": {}},
        }
        defaults = {
            "provider": {"mock": provider},
            "enabled_providers": ["mock"],
            "model": "mock/m1",
            "agent": {"title": {"disable": True}},
        }
        self.home.write(f"{CONFIG}/opencode.json", defaults | settings)

    def speak(self, dialect, provider="mock", about_model=None, **settings):
        """Make the only model one that speaks this dialect."""
        package, path, id = DIALECTS[dialect]
        options = {"baseURL": self.model.origin + path, "apiKey": "dummy"}
        entry = {"npm": package, "options": options, "models": {id: about_model or {}}}
        self.home.env |= NO_CLOUD
        chosen = {"enabled_providers": [provider], "model": f"{provider}/{id}"}
        self.settings(provider={provider: entry}, **chosen, **settings)

    def start_service(self, **popen):
        """Version 2's background service, as a child of the home, which therefore ends it."""
        port = free_port()
        self.home.run("opencode", "service", "set", "port", str(port))
        service = self.home.start("opencode", "serve", "--service", cwd=self.home.path, **popen)
        wait_until(lambda: str(port) in self.home.run("opencode", "service", "status").stdout)
        return service

    def serve(self, *command, **popen):
        """Starts `command serve`, and returns its address."""
        port, log = free_port(), self.home.path / "opencode.log"
        with log.open("w") as file:
            self.home.start(*command, "serve", f"--port={port}", stdout=file, stderr=file, **popen)
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: url in log.read_text(), log.read_text)
        return url

    def limit(self):
        """Steps that end a run with a two-hour limit. Version 1 first tries five more times."""
        retried = [fail(429, "Rate limit reached", {"retry-after-ms": "1"})] * 5
        last = fail(
            429, "You exceeded your quota. Try again in 2 hours.", code="insufficient_quota"
        )
        return [last] if self.is_two else [*retried, last]

    def skill(self, name, body):
        text = f"---\nname: {name}\ndescription: About {name}\n---\n{body}\n"
        return self.home.write(f"{CONFIG}/skills/{name}/SKILL.md", text)

    def headless_arguments(self, prompt, resume):
        # Version 2 would read a "no" after the flag as its value.
        return ["run", prompt, *["--continue"] * resume]

    def plain(self, prompt="go", **popen):
        """Version 2 would otherwise start its background service."""
        return self.home.run(self.name, "run", *["--standalone"] * self.is_two, prompt, **popen)

    def tui(self, *arguments, options=()):
        return self.ready(self.open_terminal(HEELER, "run", *options, "opencode", *arguments))

    def ready(self, terminal):
        """Version 2 ignores Enter until it has a model."""
        terminal.wait_for("Ask anything")
        if self.is_two:
            terminal.wait_for("m1 mock")
        return terminal

    def escape(self, terminal):
        terminal.wait_for("esc interrupt")
        terminal.press("Escape")
        terminal.wait_for("again to interrupt")
        terminal.press("Escape")

    def start_afresh(self, terminal):
        terminal.submit("/new")
        self.ready(terminal)

    def expect_compactions(self):
        """Version 2 offers its tools when it asks for a summary, and checks the summary's form."""
        self.model.is_aside = lambda request: not request.tools or "<template>" in request.texts[-1]
        self.model.aside(say("## Objective\n- Go on."))
