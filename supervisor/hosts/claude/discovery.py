"""What Claude Code doesn't tell a mod: where its skills and rules are, and how it was started."""

import contextlib
import os
import subprocess
from collections.abc import Iterable
from itertools import pairwise, takewhile
from pathlib import Path

from actors.events import Skill
from supervisor.hosts.skill_folders import find_skills

RULES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    *(".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules"),
)
LOAD_IT_YOURSELF = "Load this skill now with the Skill tool, and follow it."


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def skills(cwd: Path, listed: Iterable[str] = ()) -> tuple[Skill, ...]:
    """Those on disk, then the other `listed` ones, whose text only Claude Code has."""
    projects = (folder / ".claude" / "skills" for folder in (cwd, *cwd.parents))
    found = find_skills([config_folder() / "skills", *projects])
    names = {skill.name for skill in found}
    return found + tuple(Skill(n, "", text=LOAD_IT_YOURSELF) for n in listed if n not in names)


def is_guided(cwd: Path) -> bool:
    files = [folder / name for folder in (cwd, *cwd.parents) for name in RULES]
    files += [config_folder() / "CLAUDE.md", config_folder() / "rules"]
    return any(map(os.path.exists, files)) or any(not skill.hidden for skill in skills(cwd))


def flags(arguments: Iterable[str]) -> list[str]:
    return list(takewhile(lambda word: word != "--", arguments))


def has_client(arguments: Iterable[str]) -> bool:
    """A program feeds it prompts, as an editor or the SDK does, so no stop may be held open."""
    words = flags(arguments)
    pair = ("--input-format", "stream-json")
    return "=".join(pair) in words or pair in pairwise(words)


def parent_arguments() -> list[str]:
    parent = os.getppid()
    with contextlib.suppress(OSError):
        return os.fsdecode(Path(f"/proc/{parent}/cmdline").read_bytes()).split("\0")
    with contextlib.suppress(OSError):
        shown = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(parent)], capture_output=True)
        return os.fsdecode(shown.stdout).split()
    return []
