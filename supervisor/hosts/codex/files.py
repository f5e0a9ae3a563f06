"""Where Codex keeps its settings, skills and rules."""

import os
from pathlib import Path
from typing import Any

import tomli

from actors.messages.events import Skill
from supervisor.config.file import read_text
from supervisor.hosts.codex.wiring import SERVER
from supervisor.hosts.kit.skill_folders import find_skills

RULES_FILES = ("AGENTS.md", "AGENTS.override.md")


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def settings(name: str) -> dict[str, Any]:
    try:
        return tomli.loads(read_text(codex_home() / name))
    except (OSError, ValueError):  # Codex itself will complain
        return {}


def skills(cwd: Path) -> tuple[Skill, ...]:
    return find_skills([*_skill_folders(cwd), codex_home() / "skills/.system"])


def guided(cwd: Path) -> bool:
    """Codex's bundled skills don't count, since every project has them."""
    folders = (*_up_to_repository(cwd), codex_home())
    rules = any((folder / name).exists() for folder in folders for name in RULES_FILES)
    return rules or bool(find_skills(_skill_folders(cwd)))


def plan_is_disabled() -> bool:
    """Codex lists a server's tools and filters them afterwards, so the server can't tell."""
    return leaves_out(settings("config.toml").get("mcp_servers", {}).get(SERVER, {}), "plan")


def leaves_out(server: dict[str, Any], tool: str) -> bool:
    allowed, barred = server.get("enabled_tools"), server.get("disabled_tools") or ()
    return tool in barred or (allowed is not None and tool not in allowed)


def _skill_folders(cwd: Path) -> list[Path]:
    project = [folder / name for folder in _up_to_repository(cwd) for name in (".agents", ".codex")]
    owners = (*project, Path.home() / ".agents", codex_home(), Path("/etc/codex"))
    return [owner / "skills" for owner in owners]


def _up_to_repository(cwd: Path) -> list[Path]:
    folders = [cwd, *cwd.parents]
    root = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return folders[: root + 1]
