"""Asks Codex what it would load. Its settings have many layers, and only it knows their sum."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.hosts import SERVER
from supervisor.hosts.codex import app_server, wiring
from supervisor.problem import Problem


class Loaded(NamedTuple):
    # heeler's entries in `hooks/list`.
    hooks: list[dict[str, Any]]
    # The settings of heeler's MCP server; empty if there are none.
    server: dict[str, Any]


def ask(
    codex: list[str], folder: str = ".", environment: Mapping[str, str] | None = None
) -> Loaded | None:
    """For a session in `folder`. None if Codex doesn't say."""
    folder = str(Path(folder).resolve())
    with contextlib.suppress(Problem), app_server.started(codex, environment=environment) as server:
        hooks = server.ask("hooks/list", cwds=[folder])["data"][0]["hooks"]
        servers = server.ask("config/read", cwd=folder)["config"].get("mcp_servers") or {}
        ours = [hook for hook in hooks if wiring.is_our_hook(hook)]
        return Loaded(ours, servers.get(SERVER) or {})
    return None


def skills(codex: list[str], folder: Path) -> list[dict[str, Any]]:
    """Empty if Codex doesn't say."""
    with contextlib.suppress(Problem), app_server.started(codex) as server:
        return list(server.ask("skills/list", cwds=[str(folder)])["data"][0]["skills"])
    return []
