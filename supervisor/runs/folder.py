"""What is kept of one `heeler run`, so that its agent can be started again after anything."""

import fcntl
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, BinaryIO, Literal

import msgspec
from msgspec import Struct

from supervisor import paths
from supervisor.problem import Problem

# The output is kept in two files, each of about this size.
OUTPUT_BYTES = 1024 * 1024
LOCK_TRIES = 10
# The kernel gives a process's start only to about a second.
CLOCK_SLACK_SECONDS = 2


class Recipe(Struct, frozen=True):
    """How the run was first started. It holds no variable's value but for heeler's own options."""

    run: str
    agent: str
    cwd: str
    arguments: list[str]
    options: dict[str, str]
    # The names of the variables that chose the provider, the account or the agent's settings.
    variables: list[str] = []
    # A key was on the command line, and is missing from `arguments`.
    withheld: bool = False
    revive: bool = False
    detached: bool = False
    headless: bool = True
    # The id and the name of the run that has to succeed first.
    after: tuple[str, str] | None = None


class Folder:
    """Only `create` raises for a bad disk. Afterwards, the run matters more than its record."""

    def __init__(self, run: str) -> None:
        if not run.replace("-", "").isalnum():  # it may come from any adapter
            raise Problem(f"{run!r} is not the id of a run")
        self.run, self.path = run, paths.runs_folder() / run
        self.output, self.input = self.path / "output.log", self.path / "input"
        self.receipt = self.path / "receipt"
        # A detached run has this file until it has ended, and a daemon that starts takes it up.
        self._open = self.path / "open"

    @classmethod
    def open_ones(cls) -> list["Folder"]:
        """In the order of their submission."""
        marks = sorted(paths.runs_folder().glob("*/open"), key=lambda mark: mark.stat().st_mtime)
        return [cls(mark.parent.name) for mark in marks]

    @classmethod
    def unused_since(cls, moment: float) -> Iterator["Folder"]:
        for path in paths.runs_folder().glob("*"):
            with suppress(OSError, Problem):
                if path.stat().st_mtime < moment and not (folder := cls(path.name)).is_busy:
                    yield folder

    def create(self, recipe: Recipe) -> None:
        for folder in (paths.state_folder(), self.path.parent, self.path):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The words may be in any encoding, which Python carries as lone surrogates.
        text = json.dumps(msgspec.to_builtins(recipe))
        with self._private("recipe.json", "w") as file:
            file.write(text)
            if recipe.detached:
                file.flush()
                os.fsync(file.fileno())

    def recipe(self) -> Recipe:
        try:
            return msgspec.convert(json.loads((self.path / "recipe.json").read_bytes()), Recipe)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise Problem(f"the record of how it was started can't be read ({error})") from None

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    # Who is looking after it.

    def lock(self) -> bool:
        """Makes this process the run's only keeper, for as long as it lives."""
        descriptor = os.open(self.path / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        # `keeper` holds the lock for an instant, so one try proves nothing.
        for _ in range(LOCK_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.write(descriptor, f"{os.getpid():<12}".encode())
                return True
            time.sleep(0.02)
        os.close(descriptor)
        return False

    @property
    def keeper(self) -> int | None:
        """The pid of the process that holds the lock."""
        with suppress(OSError, ValueError), (self.path / "lock").open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read())
        return None

    @property
    def agent(self) -> int | None:
        """The pid of the agent, while it lives. A later process with that pid is another one."""
        import psutil  # it would slow the start of every run

        with suppress(OSError, ValueError, psutil.Error):
            record = self.path / "agent"
            process = psutil.Process(int(record.read_text()))
            is_it = process.create_time() < record.stat().st_mtime + CLOCK_SLACK_SECONDS
            return process.pid if is_it and process.status() != psutil.STATUS_ZOMBIE else None
        return None

    @property
    def exit_code(self) -> int | None:
        """Of the last agent. None if its keeper didn't live to see it."""
        with suppress(OSError, ValueError):
            return int((self.path / "exit").read_text())
        return None

    @property
    def exited_at(self) -> float:
        """When the last agent exited, or else when it started."""
        for name in ("exit", "agent"):
            with suppress(OSError):
                return (self.path / name).stat().st_mtime - CLOCK_SLACK_SECONDS
        return 0

    @property
    def is_open(self) -> bool:
        return self._open.exists()

    @property
    def is_busy(self) -> bool:
        return bool(self.is_open or self.keeper or self.agent)

    def mark(self, *, is_open: bool) -> None:
        with suppress(OSError):
            self._open.touch() if is_open else self._open.unlink()

    def started(self, pid: int) -> None:
        with suppress(OSError):
            (self.path / "exit").unlink(missing_ok=True)
            (self.path / "agent").write_text(str(pid))

    def exited(self, code: int) -> None:
        with suppress(OSError):
            (self.path / "exit").write_text(str(code))

    # What the daemon and a process outside its unit hand to each other.

    def leave(self, name: Literal["errand", "reply"], data: bytes) -> None:
        with self._private(name, "wb") as file:
            file.write(data)

    def take(self, name: Literal["errand", "reply"]) -> bytes:
        """Empty if there is none. It is then gone, so it is acted on once."""
        with suppress(OSError):
            data = (self.path / name).read_bytes()
            (self.path / name).unlink()
            return data
        return b""

    # What a detached agent reads and prints.

    def keep_input(self, source: BinaryIO) -> None:
        with self._private(self.input.name, "wb") as file:
            shutil.copyfileobj(source, file)

    def open_output(self) -> IO[bytes]:
        return self._private(self.output.name, "ab")

    def trim_output(self) -> None:
        """The agent writes to the file itself, so that it goes on even if its keeper is killed."""
        with suppress(OSError), self.output.open("r+b") as file:
            if (size := file.seek(0, os.SEEK_END)) > OUTPUT_BYTES:
                file.seek(size - OUTPUT_BYTES)
                older = file.read()
                file.truncate(0)
                with self._private("output.old", "wb") as old:
                    old.write(older[-OUTPUT_BYTES:])

    def printed(self) -> str:
        parts = []
        for path in (self.path / "output.old", self.output):
            with suppress(OSError), path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - 2 * OUTPUT_BYTES, 0))
                parts.append(file.read())
        return b"".join(parts).decode(errors="replace")

    def _private(self, name: str, mode: str) -> IO[Any]:
        return open(self.path / name, mode, opener=partial(os.open, mode=0o600))
