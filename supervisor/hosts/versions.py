"""Which version of an agent is installed. Asking can take a second, so the answer is kept."""

import contextlib
import hashlib
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from supervisor import paths

VERSION = re.compile(r"\d+\.\d+\.\d+")
PATIENCE_SECONDS = 20
# A version manager's shim stays the same across an upgrade, so even a match is not kept for good.
KEEP_SECONDS = 86400


class Series(NamedTuple):
    """Versions of an agent that one adapter serves. One above `newest` is untested, and runs."""

    package: str
    oldest: str
    newest: str

    @property
    def command(self) -> str:
        return f"npm install -g {self.package}@latest"


def parse(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def major(version: str) -> tuple[int, ...]:
    return parse(version)[:1]


def of(executable: str, *, fresh: bool = False) -> str:
    """What `--version` says, or "" if it names none."""
    path = Path(executable).resolve()
    status = path.stat()
    # npm gives every file one date, so the time of its last change of any kind stands for that.
    stamp = f"{status.st_ino} {status.st_size} {status.st_ctime_ns} "
    kept = paths.state_folder() / "versions" / hashlib.sha256(bytes(path)).hexdigest()[:16]
    with contextlib.suppress(OSError, ValueError):
        text, age = kept.read_text(), time.time() - kept.stat().st_mtime
        if not fresh and text.startswith(stamp) and age < KEEP_SECONDS:
            return text.removeprefix(stamp)
    if version := _ask(executable):
        with contextlib.suppress(OSError):  # without it, each start only takes longer
            paths.state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            kept.parent.mkdir(exist_ok=True)
            kept.write_text(stamp + version)
    return version


def _ask(executable: str) -> str:
    try:
        said = subprocess.run(
            [executable, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = VERSION.search(said.stdout or said.stderr)
    return found[0] if found and said.returncode == 0 else ""
