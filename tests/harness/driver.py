"""What the shared scenarios need from each real agent."""

from typing import ClassVar

from tests.harness.home import HEELER, finish
from tests.harness.waiting import wait_until


class Driver:
    name: str
    # Scenario name → why this agent makes it impossible. docs/agents.md must say the same.
    cannot: ClassVar[dict] = {}
    # The folder of its sessions, if it writes them a moment after the fact.
    written_late = ""

    def __init__(self, home, model, open_terminal=None, version=None):
        self.home, self.model, self.open_terminal = home, model, open_terminal
        self.version = version
        model.translate = self.translate

    def translate(self, name, arguments):
        """A scripted `plan`, `task_todo` or `bash` call, as this agent's model would make it."""
        return name, arguments

    def headless_arguments(self, prompt, resume):
        """With `resume`, they continue the folder's last session."""
        raise NotImplementedError

    def skill(self, name, body):
        raise NotImplementedError

    def tui(self, *arguments, options=()):
        """`heeler run` in a terminal, ready for a prompt."""
        raise NotImplementedError

    def escape(self, terminal):
        terminal.press("Escape")

    def start_afresh(self, terminal):
        """Begin a new conversation in the TUI, as /clear does."""
        raise NotImplementedError

    def trust_installed(self):
        """Take whatever step `heeler install` leaves to the user."""

    def wait_until_saved(self, text):
        """Until a kill would leave a session that holds the text, and so can be reopened."""
        if self.written_late:
            files = self.home.path / self.written_late
            wait_until(lambda: any(text in path.read_text() for path in files.rglob("*.jsonl")))

    def start_headless(self, prompt="go", resume=False, options=(), **popen):
        arguments = self.headless_arguments(prompt, resume)
        return self.home.start(HEELER, "run", *options, self.name, *arguments, **popen)

    def headless(self, *arguments, **options):
        return finish(self.start_headless(*arguments, **options))

    def plain(self, prompt="go", **popen):
        """Headless, without `heeler run`."""
        return self.home.run(self.name, *self.headless_arguments(prompt, False), **popen)
