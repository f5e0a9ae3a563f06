"""What the shared scenarios need from each real agent."""

from typing import ClassVar

from tests.harness.home import HEELER, finish
from tests.harness.waiting import wait_until


class Driver:
    name: str
    # Scenario name → why this agent makes it impossible. docs/agents.md must say the same.
    cannot: ClassVar[dict] = {}
    # If it writes its sessions a moment after the fact: their folder, and what marks the lines that
    # hold the conversation. Other lines may quote it, and be written sooner.
    written_late = ()
    # Its hooks are commands, so its checks run once it has exited and its stream is not seen.
    has_command_hooks = False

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
            folder, mark = self.written_late

            def lines():
                files = (self.home.path / folder).rglob("*.jsonl")
                return (line for path in files for line in path.read_text().splitlines())

            wait_until(lambda: any(text in line and mark in line for line in lines()))

    def start_headless(self, prompt="go", resume=False, options=(), **popen):
        arguments = self.headless_arguments(prompt, resume)
        return self.home.start(HEELER, "run", *options, self.name, *arguments, **popen)

    def headless(self, *arguments, **options):
        return finish(self.start_headless(*arguments, **options))

    def plain(self, prompt="go", **popen):
        """Headless, without `heeler run`."""
        return self.home.run(*self.plain_command(prompt), **popen)

    def plain_command(self, prompt):
        return [self.name, *self.headless_arguments(prompt, False)]
