"""The real OpenCode in a throwaway home, talking to the scripted model."""

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER

CONFIG = ".config/opencode"
SWITCHED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


class Opencode(Driver):
    name = "opencode"

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        home.add_to_path(installs.agent_folder("opencode", self.version))
        home.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in SWITCHED_OFF}
        # Otherwise it installs this package at every start.
        (home.path / CONFIG / "node_modules").mkdir(parents=True)
        locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        home.write(f"{CONFIG}/package-lock.json", locked)
        self.settings()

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

    def skill(self, name, body):
        text = f"---\nname: {name}\ndescription: About {name}\n---\n{body}\n"
        return self.home.write(f"{CONFIG}/skills/{name}/SKILL.md", text)

    def headless_arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, prompt]

    def tui(self, *arguments, options=()):
        terminal = self.open_terminal(HEELER, "run", *options, "opencode", *arguments)
        terminal.wait_for("Ask anything")
        return terminal

    def escape(self, terminal):
        terminal.wait_for("esc interrupt")
        terminal.press("Escape")
        terminal.wait_for("again to interrupt")
        terminal.press("Escape")

    def start_afresh(self, terminal):
        terminal.submit("/new")
        terminal.wait_for("Ask anything")
