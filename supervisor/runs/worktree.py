"""Gives a run a git worktree of its own. heeler never commits, merges, pushes or deletes."""

import os
import subprocess
from pathlib import Path

from supervisor import paths
from supervisor.client.text import digest
from supervisor.problem import Problem


def create(name: str) -> Path:
    """On the new branch heeler/NAME, from HEAD. Returns this folder's counterpart in it."""
    try:
        top = Path(_git("rev-parse", "--show-toplevel"))
    except Problem as problem:
        raise Problem(f"--worktree needs a git repository here ({problem})") from None
    branch, inside = f"heeler/{name}", _git("rev-parse", "--show-prefix")
    # Beside the repository it would be in the user's way, and the state folder may be deleted.
    place = paths.worktrees_folder() / f"{top.name}-{digest(str(top))[:6]}" / name
    try:
        _git("check-ref-format", "--branch", branch)
        if _git("for-each-ref", f"refs/heads/{branch}") or place.exists():
            raise Problem(f"the name is in use, by the branch {branch} or by {place}")
        _git("worktree", "add", "--quiet", "-b", branch, str(place), "HEAD")
    except Problem as problem:
        raise Problem(f"--worktree: {problem}") from None
    (place / inside).mkdir(parents=True, exist_ok=True)  # git has no folder for untracked files
    return place / inside


def _git(*arguments: str) -> str:
    try:
        result = subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise Problem(f"git: {error.strerror}") from None
    if result.returncode:
        raise Problem(result.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return os.fsdecode(result.stdout).removesuffix("\n")
