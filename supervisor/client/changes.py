"""Whether the files of a project have changed, leaving out what git ignores."""

import contextlib
import hashlib
import os
import re
import stat
import subprocess
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

# Outside a repository, nothing says which files don't matter, so a large folder counts as changed.
MAX_WALKED = 20_000
GIT_SECONDS = 30
# A file's time comes from a clock that can be a few milliseconds behind.
CLOCK_SLACK_SECONDS = 0.02
# A repository can name a program that git would start, to ask it what has changed.
LS_FILES = ("git", "-c", "core.fsmonitor=", "ls-files")
LIST_FILES = (*LS_FILES, "-z", "--cached", "--others", "--exclude-standard", ":/")
# Each line has a tag and, for a file in the index, its hash. So only the rest have to be read.
LIST_TREE = (*LS_FILES, "-zt", "--stage", "-m", "--others", "--exclude-standard", ":/")
# A line for a modified file, an untracked one or a submodule.
NOT_AS_STAGED = re.compile(rb"(?:\? |(?:C|. 160000) [^\t]*\t)(.*)", re.S)
# The agent waits for a look at the tree.
LOOK_SECONDS = 3
MAX_READ_BYTES = 2**20
STARTED = time.time()


def changed_since(folder: Path, since: float) -> bool:
    """When in doubt, a file has."""
    try:
        listed = subprocess.run(
            LIST_FILES, cwd=folder, capture_output=True, check=True, timeout=GIT_SECONDS
        )
        files = [folder / os.fsdecode(name) for name in listed.stdout.split(b"\0") if name]
    except (OSError, subprocess.SubprocessError):
        files = list(islice(_walk(folder), MAX_WALKED))
        if len(files) == MAX_WALKED:
            return True
    # A folder's time shows a file that has been deleted from it. What git lists as a folder is a
    # repository of its own, whose files it doesn't list.
    places = {folder, *files, *(file.parent for file in files)}
    if any(_last_change(place) >= since - CLOCK_SLACK_SECONDS for place in places):
        return True
    return any((file / ".git").exists() for file in files)


def tree_digest(folder: Path) -> str:
    """Equal while the files' names and contents are. Empty if they can't be read in time."""
    try:
        return _digest(folder, time.monotonic() + LOOK_SECONDS)
    except (TimeoutError, subprocess.TimeoutExpired):
        return ""


def _digest(folder: Path, deadline: float) -> str:
    try:
        left, listed = deadline - time.monotonic(), True
        listing = subprocess.run(
            LIST_TREE, cwd=folder, capture_output=True, check=True, timeout=left
        ).stdout
        matches = filter(None, map(NOT_AS_STAGED.match, listing.split(b"\0")))
        files = [folder / os.fsdecode(match[1]) for match in matches]
    except (OSError, subprocess.CalledProcessError):
        files, listed = sorted(islice(_walk(folder), MAX_WALKED)), False
        if len(files) == MAX_WALKED:
            return ""
        listing = b"\0".join(map(bytes, files))
    digest = hashlib.sha1(listing, usedforsecurity=False)
    for file in files:
        if time.monotonic() > deadline:
            raise TimeoutError
        nested = listed and os.path.lexists(file / ".git") and not file.is_symlink()
        digest.update((_digest(file, deadline).encode() if nested else _content(file)) + b"\0")
    return digest.hexdigest()[:16]


def _content(path: Path) -> bytes:
    """Writing the same bytes again changes nothing. So a small file that this agent may have
    written is read, and any other goes by its size and time."""
    try:
        status = path.lstat()
    except OSError:
        return b"gone"
    fresh = status.st_ctime >= STARTED - CLOCK_SLACK_SECONDS
    if fresh and stat.S_ISREG(status.st_mode) and status.st_size <= MAX_READ_BYTES:
        with contextlib.suppress(OSError):
            return path.read_bytes()
    return b"" if stat.S_ISDIR(status.st_mode) else b"%d %d" % (status.st_size, status.st_mtime_ns)


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in (*folders, *files))


def _last_change(path: Path) -> float:
    """Of something that is gone, when the nearest folder above it last changed."""
    try:
        return path.lstat().st_ctime
    except OSError:
        return _last_change(path.parent)
