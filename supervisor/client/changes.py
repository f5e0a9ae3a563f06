"""Whether any file of a project has changed since a moment. When in doubt, one has."""

import os
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

# Outside a repository, nothing says which files don't matter, so a large folder counts as changed.
MAX_WALKED = 20_000
GIT_SECONDS = 30
# A file's time comes from a clock that can be a few milliseconds behind.
CLOCK_SLACK_SECONDS = 0.02
LIST_FILES = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":/")


def changed_since(folder: Path, since: float) -> bool:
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


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in (*folders, *files))


def _last_change(path: Path) -> float:
    """Of something that is gone, when the nearest folder above it last changed."""
    try:
        return path.lstat().st_ctime
    except OSError:
        return _last_change(path.parent)
