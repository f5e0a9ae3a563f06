"""The real Copilot CLI in a throwaway home, talking to the scripted model."""

import contextlib
from typing import ClassVar

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER
from tests.harness.waiting import wait_until


class Copilot(Driver):
    name = "copilot"
    written_late = (".copilot/session-state", "tool.execution_complete")
    allow_all = "--allow-all"
    has_command_hooks = True
    cannot: ClassVar = {
        "an_outage_under_a_cap_is_waited_out_and_a_raised_cap_lets_a_tui_go_on": "nothing wakes it",
        "status_shows_the_windows_and_no_nudge_eats_into_the_reserve": "it shows no quota windows",
    }

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        home.add_to_path(installs.agent_folder("copilot", self.version), installs.node_folder())
        home.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "m1",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PKG_CACHE_HOME": str(self._unpacked()),
        }
        home.write(".copilot/config.json", {"trustedFolders": [str(home.project)]})

    def _unpacked(self):
        """Its first start unpacks it, which is done once for all tests."""
        with installs.installing(f"copilot-{self.version or 'newest'}-unpacked") as (
            folder,
            needed,
        ):
            if needed:
                self.home.run("copilot", "--help", env={"COPILOT_PKG_CACHE_HOME": str(folder)})
        return folder

    def settings(self, **settings):
        return self.home.write(".copilot/settings.json", settings)

    def translate(self, name, arguments):
        if name == "subagent":
            return "task", {"agent_type": "general-purpose", "name": "helper", **arguments}
        if name == "bash":
            return name, {"description": "a step"} | arguments
        return f"heeler-{name}" if name in ("plan", "task_todo") else name, arguments

    def skill(self, name, body):
        text = f"---\nname: {name}\ndescription: About {name}\n---\n{body}\n"
        return self.home.write(f".copilot/skills/{name}/SKILL.md", text)

    def headless_arguments(self, prompt, resume):
        return ["--allow-all", *["--continue"] * resume, "-p", prompt]

    def tui(self, *arguments, options=()):
        terminal = self.open_terminal(HEELER, "run", *options, "copilot", *arguments)
        terminal.wait_for("/ commands")
        return terminal

    def escape(self, terminal):
        """It takes two presses in quick succession, which a busy machine may not deliver so."""

        def stopped():
            terminal.press("Escape")
            with contextlib.suppress(AssertionError):
                wait_until(lambda: "esc again" in terminal.screen(), timeout=1)
                terminal.press("Escape")
                return wait_until(lambda: "interrupt" not in terminal.screen(), timeout=2)

        terminal.wait_for("esc interrupt")
        wait_until(stopped, terminal.screen)

    def start_afresh(self, terminal):
        terminal.press("C-u")
        terminal.submit("/clear")
        terminal.wait_for("1 server connected")

    def compact(self, terminal):
        terminal.submit("/compact")
        terminal.wait_for("ompaction completed")

    def wait_until_queued(self, terminal):
        terminal.wait_for("pending")

    def quit(self, terminal):
        terminal.submit("/exit")
