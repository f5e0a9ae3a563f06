"""What only the agent's side can reach: its files, its repository and its shell."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from msgspec.structs import replace

from actors.messages import sizes
from actors.messages.agent import Agent
from actors.messages.events import Skill
from actors.messages.jobs import RunCheck
from supervisor.client.changes import changed_since
from supervisor.config.file import read_text
from supervisor.wire.messages import CheckResult

CHECK_POLL_SECONDS = 0.05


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


def reopening(cwd: str, *arguments: str) -> str:
    """The shell command that opens a session again, supervised and from any folder."""
    return f"cd {shlex.quote(cwd)} && {shlex.join(['heeler', 'run', *arguments])}"


def run_check(check: RunCheck, cwd: str, cancelled: threading.Event) -> CheckResult:
    if check.changed_since and not changed_since(Path(cwd), check.changed_since):
        return CheckResult(skipped=True)
    # A file, because a check's children could hold a pipe open after it has exited.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            check.command,
            shell=True,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        deadline = time.monotonic() + check.timeout_seconds
        while (code := process.poll()) is None and time.monotonic() < deadline:
            if cancelled.wait(CHECK_POLL_SECONDS):
                break
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - sizes.CHECK_OUTPUT_CHARS))
        text = output.read().decode(errors="replace")
    if code is None:
        text += f"\n[timed out after {check.timeout_seconds:g} s]"
    return CheckResult(code, text)


def _line(path: Path) -> str:
    try:
        return read_text(path).strip()
    except (OSError, ValueError):
        return ""


def _zone() -> str:
    zone = os.environ.get("TZ", "").removeprefix(":") or str(Path("/etc/localtime").resolve())
    return zone.rpartition("zoneinfo/")[2]
