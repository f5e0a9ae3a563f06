"""Which skills heeler may deliver itself. Any other is left to the agent's own tool."""

from contextlib import suppress
from pathlib import Path

from actors.messages.events import Skill
from supervisor.config.file import read_text
from supervisor.hosts.kit.hooks.table import Table, in_project
from supervisor.hosts.kit.skill_files import File, found_in, named_in


def files(table: Table, cwd: Path) -> list[File]:
    return list(found_in([table.home() / "skills", *in_project(cwd, table.skill_folders)]))


def catalog(table: Table, cwd: Path, words: list[str], arguments: object) -> list[Skill]:
    """For a call to `plan` or `task_todo`. `words` are the agent's command line."""
    names = named_in(arguments)
    known = files(table, cwd) if names and not _may_have_rules(table, cwd, words) else []
    skills = []
    for name in names:
        match [file for file in known if file.name == name]:
            case [file] if file.plain and not file.hidden:
                skills.append(Skill(name, str(file.path)))
            case _:
                skills.append(Skill(name, "", tool=table.skill_tool))
    return skills


def _may_have_rules(table: Table, cwd: Path, words: list[str]) -> bool:
    """Only the agent knows what its settings make of a skill, so any mention of one counts."""
    with suppress(OSError, ValueError):
        texts = [*words, *map(read_text, table.settings_files(cwd))]
        return any("skill" in text.lower() for text in texts)
    return True
