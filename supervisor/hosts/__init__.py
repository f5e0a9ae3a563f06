"""One folder per agent. Each has a `host` module whose `HOST` is a `supervisor.hosts.host.Host`."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

from supervisor.problem import Problem

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

    from supervisor.config.layers import Layer
    from supervisor.hosts.host import Host
    from supervisor.wire.messages import AgentFile

NAMES = ("pi", "claude", "codex", "opencode", "copilot", "qwen")
# It can be run like an agent, but has nothing to install.
ACP = "acp"
ENTRY_POINTS = "heeler.hosts"
# The name of heeler's MCP server in an agent's settings.
SERVER = "heeler"


def names() -> tuple[str, ...]:
    """With those that other packages add, which takes a moment to find out."""
    return (*NAMES, *sorted(_added().names - {*NAMES, ACP}))


def load(name: str) -> "Host":
    if name in (*NAMES, ACP):
        return cast("Host", import_module(f"supervisor.hosts.{name}.host").HOST)
    try:
        host: Host = _added()[name].load()
        if host.name != name:
            raise ValueError(f"it calls itself {host.name!r}")
    except Exception as error:  # it is another package's code
        raise Problem(f"the {ENTRY_POINTS} entry point {name} can't be used: {error!r}") from None
    return host


def read_settings(agent: str, file: "AgentFile") -> "Layer":
    """An agent that heeler doesn't know has no settings that it could read."""
    from supervisor.config.layers import Layer  # listings import this package, and need no config

    return load(agent).read_settings(file) if agent in NAMES else Layer()


def _added() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINTS)
