"""What the CLI and the daemon need from each agent's folder."""

import shutil
from abc import ABC, abstractmethod
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from actors.messages.agent import Can, Model
from actors.messages.settings import Settings
from supervisor.config.layers import Layer
from supervisor.hosts import versions
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.versions import Series
from supervisor.problem import Problem
from supervisor.wire.messages import AgentFile


class Launch(Struct, frozen=True):
    command: list[str]
    headless: bool
    environment: dict[str, str] = {}
    # False for a command that starts no session, such as `--version`, and so has no adapter.
    session: bool = True
    # A command that loads the adapter as `command` would, sends no prompt, and exits. With
    # approval on, the agent starts only if the adapter checked in during it. An agent needs none
    # if `command` itself can run no tool without the adapter.
    rehearsal: list[str] = []


class Conversation(Struct, frozen=True):
    """A session whose agent has gone, and how it is to go on."""

    id: str
    cwd: str
    # The words that followed the agent's name at the first start.
    arguments: list[str]
    # As the adapter last reported them, or the fallback that heeler has switched to. May be empty.
    model: Model = Model()
    mode: str = ""
    # At the first start.
    headless: bool = True


class Reopening(Struct, frozen=True):
    """`arguments` are for `launch`, and `input` is for the agent's standard input."""

    arguments: list[str]
    input: str = ""


class Fault(NamedTuple):
    finding: str
    fix: str

    @property
    def line(self) -> str:
        return f"{self.finding}; to fix that: {self.fix}"


def before_separator(arguments: list[str]) -> list[str]:
    """The words that an agent may read as options: those before `--`."""
    return list(takewhile(lambda word: word != "--", arguments))


def not_a_command(text: str) -> str:
    """For an agent that runs a prompt that starts with a slash. It would trim an ordinary space."""
    return f"\N{ZERO WIDTH SPACE}{text}" if text.lstrip().startswith("/") else text


class Host(ABC):
    name: str
    # Oldest first. An agent whose extension points changed with its major version has several.
    series: tuple[Series, ...]
    # Its headless run can exit 1 for an error that heeler has since brought it past.
    remembers_errors = False
    # What heeler can do for a session while it has no agent, besides reopening it.
    can_when_closed: frozenset[Can] = frozenset()
    # Whether the agent says what its requests cost, at least for some models, and what they use.
    reports_cost = reports_tokens = True
    blocks_tools = True

    def executable(self) -> str:
        if path := shutil.which(self.name):
            return path
        raise Problem(f"{self.name} is not on PATH; install it with: {self.series[-1].command}")

    def version(self, *, fresh: bool = False) -> str:
        """Of the agent on PATH. It is empty if there is none, or if it doesn't say."""
        path = shutil.which(self.name)
        return versions.of(path, fresh=fresh) if path else ""

    def series_of(self, version: str) -> Series:
        begun = [s for s in self.series if versions.major(s.oldest) <= versions.major(version)]
        return begun[-1] if begun else self.series[0]

    def too_old(self) -> Fault | None:
        # A version manager's shim stays the same across an upgrade, so ask again before refusing.
        for fresh in (False, True):
            version = self.version(fresh=fresh)
            series = self.series_of(version)
            if not version or versions.parse(version) >= versions.parse(series.oldest):
                return None
        finding = f"{self.name} {version} is too old: heeler needs {series.oldest} or newer"
        return Fault(finding, series.command)

    def require_enforceable(self, settings: Settings) -> None:
        """A safeguard that the user has asked for is kept, or nothing is started."""
        budget = settings.budget
        if settings.gate.needs_approval and not self.blocks_tools:
            raise Problem(f"{self.name} can't block a tool, so plans can't wait for your approval")
        if (budget.max_cost or budget.max_tokens) and not self.reports_tokens:
            raise Problem(f"{self.name} reports no tokens or cost, so a cap can't be kept")
        if budget.max_cost and not self.reports_cost:
            raise Problem(
                f"{self.name} reports no cost, so a cap on cost can't be kept; use --max-tokens"
            )

    def switched_off(self, arguments: list[str]) -> list[Fault]:
        """The settings, variables and `arguments` that keep the agent from loading the adapter."""
        return []

    @abstractmethod
    def launch(self, arguments: list[str]) -> Launch:
        """How to run the agent supervised, changing none of the user's files."""

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        """How to go on, headless, with `text` as the prompt and nothing else changed.

        Raises a Problem that says why, if it can't be sure of that.
        """
        raise Problem(f"heeler can't reopen a session of {self.name}")

    def compact(self, conversation: Conversation) -> None:
        """Shortens the history of a session that has no agent, or raises a Problem."""
        raise Problem(f"heeler can't compact a closed session of {self.name}")

    def without_keys(self, arguments: list[str]) -> list[str]:
        """The same, less any option whose value may be a credential, so they can be stored."""
        return arguments

    @abstractmethod
    def install(self, *, replace: bool) -> Changes:
        """What makes the plain agent supervised. Nothing is written until they are applied."""

    @abstractmethod
    def uninstall(self) -> Changes: ...

    @abstractmethod
    def installed(self) -> bool: ...

    def faults(self) -> list[Fault]:
        """What keeps an installed adapter from doing its job, each with its fix."""
        return []

    def adapter(self, arguments: list[str]) -> int:
        """Be the adapter's process, for an agent that starts one. Returns the exit code."""
        raise Problem(f"{self.name}'s adapter runs inside {self.name}")

    def own_files(self) -> tuple[AgentFile, ...]:
        """What this agent's adapter would send in `configure`."""
        return ()

    def read_settings(self, file: AgentFile) -> Layer:
        """Raises ValueError if the file doesn't parse."""
        return Layer()
