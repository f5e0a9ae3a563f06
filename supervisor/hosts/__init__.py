"""One folder per agent. Each has a `host` module whose `HOST` is a `supervisor.hosts.host.Host`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from supervisor.config.layers import Layer
    from supervisor.hosts.host import Host
    from supervisor.wire.messages import AgentFile

NAMES = ("pi", "claude", "codex", "opencode")


def load(name: str) -> "Host":
    host: Host = import_module(f"supervisor.hosts.{name}.host").HOST
    return host


def read_settings(agent: str, file: "AgentFile") -> "Layer":
    """An agent that heeler doesn't know has no settings that it could read."""
    from supervisor.config.layers import Layer  # listings import this package, and need no config

    return load(agent).read_settings(file) if agent in NAMES else Layer()
