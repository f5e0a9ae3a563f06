"""The real Codex in a throwaway home, talking to the scripted model."""

import json
import re

import tomlkit

from supervisor.hosts.codex import probe, wiring
from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER
from tests.harness.waiting import wait_until

READY = "Ask Codex"
LISTED = re.compile(r"heeler: ([\w ]+) \(2 tools")
NUDGE = "This message is automatic"
ESCALATION = {"sandbox_permissions": "require_escalated", "justification": "to write"}
CONFIG = """\
model_provider = "mock"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
# Otherwise an Enter that follows quick typing is taken for part of a paste.
disable_paste_burst = true
tui.animations = false
analytics.enabled = false
features.plugins = false
features.daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "{url}"
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 1

[projects."{project}"]
trust_level = "trusted"
"""


def script(tool, **arguments):
    """The default models call most tools from JavaScript."""
    return "exec", f"text(await tools.{tool}({json.dumps(arguments)}))"


class Codex(Driver):
    name = "codex"

    def __init__(self, home, model, open_terminal=None, version=None, trusting=True):
        super().__init__(home, model, open_terminal, version)
        home.add_to_path(installs.agent_folder("codex", self.version), installs.node_folder())
        home.env["MOCK_KEY"] = "dummy"
        model.is_aside = is_aside
        text = CONFIG.format(url=model.url, project=home.project)
        self.config = home.write(".codex/config.toml", text)
        # The shared daemon's updater would outlive it.
        settings = {"updater": {"autoUpdateEnabled": False}, "shutdownGraceSeconds": 1}
        home.write(".codex/app-server-daemon/settings.json", settings)
        if trusting:
            self._trust(*wiring.hook_options())

    def configure(self, **settings):
        document = tomlkit.parse(self.config.read_text())
        document.update(settings)
        self.config.write_text(tomlkit.dumps(document))

    def translate(self, name, arguments):
        if name == "bash":
            return script("exec_command", cmd=arguments["command"], login=False)
        return f"mcp__heeler.{name}" if name in ("plan", "task_todo") else name, arguments

    def headless_arguments(self, prompt, resume):
        return ["exec", "--skip-git-repo-check", *["resume", "--last"] * resume, prompt]

    def skill(self, name, body):
        text = f"---\nname: {name}\ndescription: About {name}\n---\n{body}\n"
        return self.home.write(f".agents/skills/{name}/SKILL.md", text)

    def tui(self, *arguments, options=()):
        terminal = self.open_terminal(HEELER, "run", *options, "codex", *arguments)
        self.wait_until_ready(terminal)
        return terminal

    def wait_until_ready(self, terminal):
        terminal.wait_for(READY)
        terminal.wait_for("default ·")

        # The prompt shows before the session has started. Until it has, /mcp says "unknown".
        def connected():
            listings = len(LISTED.findall(terminal.screen("-S", "-")))
            terminal.submit("/mcp")
            states = wait_until(
                lambda: LISTED.findall(terminal.screen("-S", "-"))[listings:], terminal.screen
            )
            return states[-1] in ("connected", "not started")  # it starts on demand after a clear

        wait_until(connected, terminal.screen)

    def start_afresh(self, terminal):
        terminal.wait_for("Conversation interrupted")
        terminal.submit("/clear")
        terminal.wait_until_gone("Conversation interrupted")
        self.wait_until_ready(terminal)

    def trust_installed(self):
        self._trust()

    def _trust(self, *options):
        """What Codex records when the user chooses "Trust all"."""
        codex = str(installs.agent_folder("codex", self.version) / "codex")
        with self.config.open("a") as config:
            for hook in probe.ask([codex, *options], self.home.project, self.home.env).hooks:
                config.write(f'\n[hooks.state."{hook["key"]}"]\n')
                config.write(f'trusted_hash = "{hook["currentHash"]}"\n')


def is_aside(request):
    """Titles and summaries, which Codex asks for with tools on offer."""
    about = json.loads(request.headers.get("x-codex-turn-metadata", "{}"))
    return about.get("thread_source") == "thread_title" or about.get("request_kind") != "turn"
