"""What the CLI and the daemon need from each agent's folder."""

import shutil
from abc import ABC, abstractmethod
from itertools import takewhile

from msgspec import Struct

from supervisor.config.layers import Layer
from supervisor.hosts.changes import Changes
from supervisor.problem import Problem
from supervisor.wire.messages import AgentFile


class Launch(Struct, frozen=True):
    command: list[str]
    headless: bool
    environment: dict[str, str] = {}


def before_separator(arguments: list[str]) -> list[str]:
    """The words that an agent may read as options: those before `--`."""
    return list(takewhile(lambda word: word != "--", arguments))


class Host(ABC):
    name: str
    # The command that installs the agent itself.
    how_to_get: str

    def executable(self) -> str:
        if path := shutil.which(self.name):
            return path
        raise Problem(f"{self.name} is not on PATH; install it with: {self.how_to_get}")

    @abstractmethod
    def launch(self, arguments: list[str]) -> Launch:
        """How to run the agent supervised, changing none of the user's files."""

    @abstractmethod
    def install(self, *, replace: bool) -> Changes:
        """What makes the plain agent supervised. Nothing is written until they are applied."""

    @abstractmethod
    def uninstall(self) -> Changes: ...

    @abstractmethod
    def installed(self) -> bool: ...

    def faults(self) -> list[tuple[str, str]]:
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
