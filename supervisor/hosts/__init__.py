"""One folder per agent. Each has a `host` module whose `HOST` is a `supervisor.hosts.host.Host`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from supervisor.hosts.host import Host

NAMES = ("pi", "claude", "codex", "opencode")


def load(name: str) -> "Host":
    host: Host = import_module(f"supervisor.hosts.{name}.host").HOST
    return host
