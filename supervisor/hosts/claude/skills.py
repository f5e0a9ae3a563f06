"""The skills that Claude Code lists, and which of them heeler may deliver itself.

Claude Code says which skills the model may use, but not where they are. heeler delivers one only
if it finds the file, and the `Skill` tool would do no more than pass its text on.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from actors.messages import sizes
from actors.messages.events import Skill
from actors.todo.skills import split
from supervisor.config.file import read_text
from supervisor.hosts.claude import discovery
from supervisor.hosts.claude.messages import Listed

TOOL = "Skill"
USER, PROJECT = "userSettings", "projectSettings"
# These only describe a skill. Any other field may change how it runs, as `model` and `hooks` do.
DESCRIPTIVE = {
    *("name", "description", "when_to_use", "argument-hint", "paths"),
    *("user-invocable", "disable-model-invocation"),
    *("license", "compatibility", "metadata", "version", "author", "tags"),
}
# What Claude Code replaces or acts on: variables, arguments, commands, files and a keyword.
TEMPLATE = re.compile(
    r"\$\{(?:CLAUDE_|user_config)|\$ARGUMENTS|\$\d|!`|```!|(?<!\S)@\S|(?i:\bultrathink\b)"
)


class File(NamedTuple):
    path: Path
    name: str
    # Its text is all there is to it.
    plain: bool


def catalog(cwd: Path, listing: tuple[Listed, ...], *, hooked: bool) -> tuple[Skill, ...]:
    """`hooked` says that a hook of the user's sees each `Skill` call, and so could refuse it."""
    projects = [folder / ".claude" for folder in (cwd, *cwd.parents)]
    files = {USER: [*_files([discovery.config_folder()])], PROJECT: [*_files(projects)]}
    skills = {}
    for listed in listing:
        if listed.decision == "deny":
            continue
        found = [file for file in files.get(listed.source, ()) if file.name == listed.name]
        ours = len(found) == 1 and found[0].plain and listed.decision == "allow" and not hooked
        path, tool = (str(found[0].path), "") if ours else ("", TOOL)
        skills[listed.name] = Skill(listed.name, path, tool=tool)
        # Where the two differ, the model is shown the folder's name too, and may use either.
        for name in {file.path.parent.name for file in found} - {one.name for one in listing}:
            skills[name] = Skill(name, path, tool=tool)
    return tuple(skills.values())


def has_own(cwd: Path, listing: tuple[Listed, ...] | None) -> bool:
    """Bundled skills don't count, since every project has them."""
    if listing is None:
        owners = [discovery.config_folder(), *(f / ".claude" for f in (cwd, *cwd.parents))]
        return any(_files(owners))
    return any(listed.source in (USER, PROJECT) for listed in listing)


def _files(owners: list[Path]) -> Iterator[File]:
    for owner in owners:
        for path in sorted(owner.glob("skills/*/SKILL.md")):
            yield _read(path)


def _read(path: Path) -> File:
    """What heeler can't make sense of, Claude Code may: it repairs broken YAML, for one."""
    unknown = File(path, path.parent.name, plain=False)
    try:
        if path.stat().st_size > sizes.SKILL_BYTES:
            return unknown
        head, body = split(read_text(path))
        fields = yaml.load(head, yaml.BaseLoader) or {}  # every value stays text
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return unknown
    if not isinstance(fields, dict):
        return unknown
    plain = fields.keys() <= DESCRIPTIVE and not TEMPLATE.search(body)
    return File(path, str(fields.get("name") or unknown.name), plain)
