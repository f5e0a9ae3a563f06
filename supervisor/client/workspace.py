"""What only the agent's side can reach: its files and its repository."""

import os
import shlex
from pathlib import Path

from msgspec.structs import replace

from actors.messages import sizes
from actors.messages.agent import Agent
from actors.messages.events import Skill
from supervisor.config.file import read_text


def with_texts(catalog: tuple[Skill, ...], names: tuple[str, ...]) -> tuple[Skill, ...]:
    skills, room = [], sizes.SKILL_CHARS_PER_CALL
    for skill in catalog:
        if skill.name in names:
            try:
                if Path(skill.path).stat().st_size > sizes.SKILL_BYTES:
                    raise ValueError(f"it is over {sizes.SKILL_BYTES // 1024} KiB")
                text = read_text(Path(skill.path))
                if (room := room - len(text)) < 0:
                    raise ValueError("that is too much for one call; use load_skill later")
                skill = replace(skill, text=text)
            except (OSError, ValueError) as error:
                skill = replace(skill, error=str(error))
        skills.append(skill)
    return tuple(skills)


def located(agent: Agent) -> Agent:
    """With the repository's main working tree and the branch, read without running git."""
    cwd = Path(agent.cwd or ".").absolute()
    agent = replace(
        agent,
        cwd=str(cwd),
        zone=agent.zone or _zone(),
        pane=agent.pane or os.environ.get("TMUX_PANE", ""),
    )
    for folder in (cwd, *cwd.parents):
        git = folder / (_line(folder / ".git").removeprefix("gitdir: ") or ".git")
        if head := _line(git / "HEAD"):
            project = folder
            if shared := _line(git / "commondir"):  # a worktree, perhaps of a bare repository
                common = (git / shared).resolve()
                project = common.parent if common.name == ".git" else common
            branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:8]
            return replace(agent, project=str(project), branch=branch)
    return agent


def up_to_repository(cwd: Path) -> list[Path]:
    folders = [cwd, *cwd.parents]
    root = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return folders[: root + 1]


def reopening(cwd: str, *arguments: str) -> str:
    """The shell command that opens a session again, supervised and from any folder."""
    return f"cd {shlex.quote(cwd)} && {shlex.join(['heeler', 'run', *arguments])}"


def _line(path: Path) -> str:
    try:
        return read_text(path).strip()
    except (OSError, ValueError):
        return ""


def _zone() -> str:
    zone = os.environ.get("TZ", "").removeprefix(":") or str(Path("/etc/localtime").resolve())
    return zone.rpartition("zoneinfo/")[2]
