"""The skills that Claude Code lists, and which of them heeler may deliver itself.

Claude Code says which skills the model may use, but not where they are. heeler delivers one only
if it finds the file, and the `Skill` tool would do no more than pass its text on.
"""

from collections.abc import Iterator
from pathlib import Path

from actors.messages.events import Skill
from supervisor.hosts.claude import discovery
from supervisor.hosts.claude.messages import Listed
from supervisor.hosts.kit.skill_files import File, found_in

TOOL = "Skill"
USER, PROJECT = "userSettings", "projectSettings"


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
    return found_in(owner / "skills" for owner in owners)
