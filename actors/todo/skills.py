"""Which skills a call delivers, and as what text."""

import re

from msgspec import Struct

from actors.messages import sizes
from actors.messages.events import Skill, ToolUse
from actors.todo import texts
from actors.todo.arguments import Refusal

FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


class Delivery(Struct, frozen=True):
    text: str = ""
    names: tuple[str, ...] = ()
    # The adapter has to read these before anything can be delivered.
    unread: tuple[str, ...] = ()


def deliver(names: tuple[str, ...], use: ToolUse, present: frozenset[str], used: int) -> Delivery:
    """`present` are in the history already, and `used` characters of the result are taken."""
    present |= {skill.name for skill in use.skills if skill.loaded}
    chosen = _choose([name for name in names if name not in present], use.skills)
    skills = [skill for skill in chosen if not skill.tool]
    if unread := tuple(s.name for s in skills if s.text is None and s.error is None):
        return Delivery(unread=unread)
    parts = []
    for skill in skills:
        part = _render(skill)
        if use.room and used + len(part) > use.room:
            part = texts.SKILL_BY_PATH.format(name=skill.name, path=skill.path)
        used += len(part)
        parts.append(part)
    # These don't count as delivered, since the agent or the user may yet refuse them.
    parts += [texts.SKILL_BY_TOOL.format(name=s.name, tool=s.tool) for s in chosen if s.tool]
    if again := [name for name in names if name in present]:
        parts.append(texts.SKILLS_PRESENT.format(names=", ".join(again)))
    return Delivery("\n\n".join(parts), tuple(skill.name for skill in skills))


def split(text: str) -> tuple[str, str]:
    """A skill's front matter and its body."""
    text = text.replace("\r\n", "\n")
    match = FRONT_MATTER.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def _choose(names: list[str], catalog: tuple[Skill, ...]) -> list[Skill]:
    # A hidden skill is the user's to load, so to the model it doesn't exist.
    visible = {skill.name: skill for skill in catalog if not skill.hidden}
    if unknown := [repr(name[:80]) for name in names if name not in visible]:
        valid = f"The valid skills are: {', '.join(visible)}." if visible else "There are none."
        raise Refusal(f"Unknown skill {', '.join(unknown[:10])}. {valid} Give [] for no skill.")
    return [visible[name] for name in names]


def _render(skill: Skill) -> str:
    problem = skill.error
    if skill.text is not None and len(skill.text.encode()) > sizes.SKILL_BYTES:
        problem = f"it is over {sizes.SKILL_BYTES // 1024} KiB"
    if problem or skill.text is None:
        raise Refusal(f"The skill {skill.name} can't be loaded: {problem}. Call again without it.")
    _, body = split(skill.text)
    folder = skill.path.rpartition("/")[0]
    return texts.SKILL.format(name=skill.name, path=skill.path, folder=folder, text=body.strip())
