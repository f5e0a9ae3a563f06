"""Where Codex keeps its settings and rules."""

import os
from pathlib import Path
from typing import Any

import tomli

from supervisor.client.workspace import up_to_repository
from supervisor.config.file import read_text
from supervisor.hosts import SERVER

RULES_FILES = ("AGENTS.md", "AGENTS.override.md")


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def settings(name: str) -> dict[str, Any]:
    try:
        return tomli.loads(read_text(codex_home() / name))
    except (OSError, ValueError):  # Codex itself will complain
        return {}


def has_rules(cwd: Path) -> bool:
    folders = (*up_to_repository(cwd), codex_home())
    return any((folder / name).exists() for folder in folders for name in RULES_FILES)


def plan_is_disabled() -> bool:
    """Codex lists a server's tools and filters them afterwards, so the server can't tell."""
    return leaves_out(settings("config.toml").get("mcp_servers", {}).get(SERVER, {}), "plan")


def leaves_out(server: dict[str, Any], tool: str) -> bool:
    allowed, barred = server.get("enabled_tools"), server.get("disabled_tools") or ()
    return tool in barred or (allowed is not None and tool not in allowed)
