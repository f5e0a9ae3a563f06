"""The skills that Codex offers its model, in Codex's own words."""

import contextlib
import re
from pathlib import Path

import yaml

from actors.messages.events import Skill
from supervisor.config.file import read_text
from supervisor.hosts.codex import command_line, files, probe, switches

ROOT = re.compile(r"^- `(\w+)` = `(.+)`$", re.MULTILINE)
# A description may stand between the name and the file.
ENTRY = re.compile(r"^- (.+?): (?:.* )?\(file: (.+)\)$", re.MULTILINE)
# The tables of the configuration that bear on the list.
TABLES = ("skills", "plugins", "features", "projects", "project_root_markers")


def shown(instructions: str) -> tuple[Skill, ...]:
    """From the list in the model's instructions, where a path may start with a root's alias."""
    roots, skills = dict(ROOT.findall(instructions)), []
    for name, path in ENTRY.findall(instructions):
        alias, slash, rest = path.partition("/")
        skills.append(Skill(name, roots.get(alias, alias) + slash + rest))
    return _first_of_each(skills)


def asked(cwd: Path) -> tuple[Skill, ...]:
    """For a session that records no such list. This starts a second Codex, so it is slow."""
    settings = switches.settings_of(command_line.of_parent(), TABLES)
    return _first_of_each(
        [
            Skill(skill["name"], skill["path"])
            for skill in probe.skills(["codex", *settings], cwd)
            if skill.get("enabled") and not _is_explicit_only(Path(skill["path"]))
        ]
    )


def has_own(skills: tuple[Skill, ...]) -> bool:
    """Codex's bundled skills don't count, since every project has them."""
    bundled = (files.codex_home() / "skills/.system").resolve()
    return any(not Path(skill.path).resolve().is_relative_to(bundled) for skill in skills)


def _first_of_each(skills: list[Skill]) -> tuple[Skill, ...]:
    """Codex lists every skill of one name, the project's before the user's."""
    first: dict[str, Skill] = {}
    for skill in skills:
        first.setdefault(skill.name, skill)
    return tuple(first.values())


def _is_explicit_only(skill: Path) -> bool:
    """`skills/list` leaves this out."""
    with contextlib.suppress(OSError, ValueError, RecursionError, yaml.YAMLError):
        # Values stay text, since PyYAML would take `no` for false, and Codex doesn't.
        match yaml.load(read_text(skill.parent / "agents/openai.yaml"), yaml.BaseLoader):
            case {"policy": {"allow_implicit_invocation": "false" | "False" | "FALSE"}}:
                return True
    return False
