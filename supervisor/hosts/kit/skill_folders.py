"""Finds skills on disk, for agents that don't tell their adapter which they have."""

import re
from collections.abc import Iterable
from pathlib import Path

from actors.messages.events import Skill

HEAD_BYTES = 8192
FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)(?:^---|\Z)", re.DOTALL | re.MULTILINE)
FIELD = re.compile(r"""^([\w-]+):[ \t]*["']?(.*?)["']?[ \t]*$""", re.MULTILINE)


def find_skills(folders: Iterable[Path]) -> tuple[Skill, ...]:
    """Each `FOLDER/*/SKILL.md`. Of two with one name, the earlier folder's wins."""
    skills: dict[str, Skill] = {}
    for folder in folders:
        for path in sorted(folder.glob("*/SKILL.md")):
            fields = _front_matter(path)
            name = fields.get("name") or path.parent.name
            hidden = fields.get("disable-model-invocation", "").lower() == "true"
            skills.setdefault(name, Skill(name, str(path), hidden))
    return tuple(skills.values())


def _front_matter(path: Path) -> dict[str, str]:
    if not path.is_file():  # a FIFO would hang
        return {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            match = FRONT_MATTER.match(file.read(HEAD_BYTES))
    except OSError:
        return {}
    return dict(FIELD.findall(match[1])) if match else {}
