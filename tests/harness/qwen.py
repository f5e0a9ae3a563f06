"""The real Qwen Code in a throwaway home, talking to the scripted model."""

import contextlib
from typing import ClassVar

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER
from tests.harness.waiting import wait_until

OFFLINE = {
    "security": {"auth": {"selectedType": "openai"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
    "ui": {"enableFollowupSuggestions": False},
}


class Qwen(Driver):
    name = "qwen"
    written_late = (".qwen/projects", '"message":')
    allow_all = "--yolo"
    has_command_hooks = True
    cannot: ClassVar = {
        "an_outage_under_a_cap_is_waited_out_and_a_raised_cap_lets_a_tui_go_on": "nothing wakes it",
        "status_shows_the_windows_and_no_nudge_eats_into_the_reserve": "it shows no quota windows",
        **dict.fromkeys(
            (
                "150_polls_that_change_nothing_are_stopped",
                "a_failing_test_run_40_times_is_stopped",
                "polling_by_timeout_for_a_job_that_then_ends_is_left_alone",
                "one_command_that_moves_a_file_each_time_is_left_alone",
            ),
            "its own guard ends the run at five equal calls, and can't be switched off",
        ),
    }

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        home.add_to_path(installs.agent_folder("qwen", self.version), installs.node_folder())
        home.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": model.url, "OPENAI_MODEL": "m1"}
        self.settings()

    def settings(self, **settings):
        # Its default mode asks the model about each call.
        asking = {"tools": {"approvalMode": "default"}, "permissions": {"allow": ["Bash(touch *)"]}}
        return self.home.write(".qwen/settings.json", OFFLINE | asking | settings)

    def translate(self, name, arguments):
        if name == "subagent":
            kind = {"subagent_type": "general-purpose", "run_in_background": False}
            return "agent", kind | arguments
        if name in ("plan", "task_todo"):
            return f"mcp__heeler__{name}", arguments
        return "run_shell_command" if name == "bash" else name, arguments

    def skill(self, name, body):
        text = f"---\nname: {name}\ndescription: About {name}\n---\n{body}\n"
        return self.home.write(f".qwen/skills/{name}/SKILL.md", text)

    def headless_arguments(self, prompt, resume):
        return ["--yolo", *["--continue"] * resume, "-p", prompt]

    def tui(self, *arguments, options=()):
        return self.ready(self.open_terminal(HEELER, "run", *options, "qwen", *arguments))

    def ready(self, terminal):
        """It draws its editor before it takes any keys."""

        def takes_keys():
            terminal.type("%")
            with contextlib.suppress(AssertionError):
                return wait_until(lambda: " %" in terminal.screen(), timeout=1)

        terminal.wait_for("Type your message")
        wait_until(takes_keys, terminal.screen)
        terminal.press("C-u")
        terminal.wait_for("Type your message")
        return terminal

    def escape(self, terminal):
        terminal.wait_for("esc to cancel")
        terminal.press("Escape")
        terminal.wait_until_gone("esc to cancel")

    def start_afresh(self, terminal):
        terminal.press("C-u")
        terminal.submit("/clear")
        terminal.wait_until_gone("first task")
        self.ready(terminal)

    def compact(self, terminal):
        terminal.submit("/compress")
        terminal.wait_for("compressed from")

    def wait_until_queued(self, terminal):
        terminal.wait_for("Type your message")

    def quit(self, terminal):
        terminal.submit("/quit")
