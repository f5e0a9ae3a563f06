"""What Claude Code doesn't tell a mod: where its rules are, and how it was started."""

import contextlib
import os
import subprocess
from pathlib import Path

import msgspec
from msgspec import Struct

from supervisor.client.text import digest

RULES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    *(".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules"),
)
# With one of these set, the stored sign-in is not what a request is billed to.
OTHER_SIGN_INS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def has_rules(cwd: Path) -> bool:
    files = [folder / name for folder in (cwd, *cwd.parents) for name in RULES]
    files += [config_folder() / "CLAUDE.md", config_folder() / "rules"]
    return any(map(os.path.exists, files))


class _Project(Struct, rename="camel"):
    has_trust_dialog_accepted: bool = False


class _Account(Struct, rename="camel"):
    account_uuid: str = ""
    organization_uuid: str = ""


class _State(Struct, rename="camel"):
    """Of Claude Code's state file, only this is decoded."""

    projects: dict[str, _Project] = {}
    oauth_account: _Account | None = None


def _state() -> _State:
    file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=_State)
    return _State()


def account() -> str:
    """A digest of the signed-in account's ids, or "" if that isn't known."""
    found = None if any(name in os.environ for name in OTHER_SIGN_INS) else _state().oauth_account
    return digest(found.account_uuid + found.organization_uuid)[:8] if found else ""


def is_trusted(cwd: Path) -> bool:
    """Whether the user is known to have trusted this folder, or the repository that it is in."""
    projects = _state().projects
    root = next((f for f in (cwd, *cwd.parents) if (f / ".git").exists()), cwd)
    return any(projects.get(str(f), _Project()).has_trust_dialog_accepted for f in (cwd, root))


def parent_arguments() -> list[str]:
    parent = os.getppid()
    with contextlib.suppress(OSError):
        return os.fsdecode(Path(f"/proc/{parent}/cmdline").read_bytes()).split("\0")
    with contextlib.suppress(OSError):
        shown = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(parent)], capture_output=True)
        return os.fsdecode(shown.stdout).split()
    return []
