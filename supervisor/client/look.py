"""Lists how the agent's files differ from a commit. It writes nothing, and git runs no program."""

import hashlib
import os
import re
import stat
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from actors.messages import sizes
from actors.messages.agent import Agent
from actors.messages.files import Commit, File, Look, Sight
from supervisor.client.changes import MAX_WALKED
from supervisor.client.workspace import located

# A larger file goes by its size and time.
MAX_READ_BYTES = 4 * 2**20
MAX_OUTPUT_BYTES = 32 * 2**20
# No refresh of the index, and no fetch of what a partial clone lacks.
ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
# To look inside a submodule, git would run under that one's configuration.
PLAIN = ("-z", "--no-renames", "--ignore-submodules=dirty")
OUTSIDE = "the folder is not in a git repository"
TOO_SLOW = f"the files could not be read in {sizes.LOOK_SECONDS} s"


class Failure(Exception):
    pass


def look(order: Look, cwd: str) -> Sight:
    at = time.time()
    try:
        return replace(_Looking(order, Path(cwd)).sight(), at=at)
    except (Failure, OSError, re.error) as error:
        return Sight(problem=_text(str(error))[: sizes.SUMMARY_CHARS])


class _Looking:
    def __init__(self, order: Look, folder: Path) -> None:
        self._order, self._folder, self._watched = order, folder, re.compile(order.watched)
        self._deadline = time.monotonic() + sizes.LOOK_SECONDS
        self._settings = ["core.fsmonitor="]

    def sight(self) -> Sight:
        self._folder.stat()
        try:
            found = self._git(
                "rev-parse", "--show-toplevel", "--verify", "-q", "HEAD", may_be_1=True
            )
            top, _, head = found.removesuffix("\n").partition("\n")
            inside = not self._folder.samefile(top)
            if inside and self._git("check-ignore", ".", may_be_1=True):
                return self._outside("git ignores the folder")
        except FileNotFoundError:
            return self._outside("git is not installed")
        except Failure as failure:
            return self._outside(
                OUTSIDE if "not a git repository" in str(failure) else str(failure)
            )
        self._folder = Path(top)
        return self._repository(head)

    def _repository(self, head: str) -> Sight:
        self._switch_off_filters()
        base = head if self._order.base is None else self._order.base
        if not re.fullmatch("[0-9a-f]*", base):
            raise Failure(f"{base} is not the id of a commit")
        tree = base or self._git("hash-object", "-t", "tree", os.devnull).strip()
        status = self._entries("status", "--porcelain", "--untracked-files=all", *PLAIN)
        dirty = {entry[3:] for entry in status}
        untracked = {entry[3:] for entry in status if entry.startswith("??")}
        moved, commits, count = set(), list[Commit](), 0
        if head and head != base:
            moved = set(self._entries("diff-tree", "-r", "--name-only", *PLAIN, tree, head))
            span = f"{base}..{head}" if base else head
            count = int(self._git("rev-list", "--count", span, "--"))
            log = self._git("rev-list", f"-{sizes.LOOK_COMMITS}", "--format=%H %s", span, "--")
            for id, subject in re.findall("^([0-9a-f]+) (.*)", log, re.M):
                commits.append(Commit(id, _text(subject)[: sizes.NAME_CHARS]))
        lines = {}
        # The plumbing, since `git diff` rewrites the index. It also lists files that were only
        # touched, which the status doesn't.
        if tracked := moved | (dirty - untracked):
            options = ("--numstat", "--no-ext-diff", "--no-textconv", *PLAIN)
            for entry in self._entries("diff-index", *options, tree, "--"):
                *counts, name = entry.split("\t", 2)
                if name in tracked:
                    lines[name] = [0 if number == "-" else int(number) for number in counts]
        names, files = untracked | lines.keys(), []
        for name, file in self._read(names):
            added, removed = lines.get(name, (file.added, 0))
            files.append(replace(file, added=added, removed=removed, uncommitted=name in dirty))
        return Sight(
            head=head,
            branch=_text(located(Agent("", str(self._folder))).branch),
            commits=tuple(commits),
            commit_count=count,
            files=tuple(files),
            partial=len(files) < len(names),
        )

    def _switch_off_filters(self) -> None:
        """git passes a file through its filter before comparing it."""
        keys = self._git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", may_be_1=True)
        for driver in {key.rpartition(".")[0] for key in keys.split("\0") if key}:
            if "=" in driver:
                raise Failure(f"git's {driver} can't be switched off")
            self._settings += [f"{driver}.{key}=" for key in ("clean", "process", "required")]

    def _outside(self, reason: str) -> Sight:
        names, folders, walked = set(), [""], 0
        while folders and walked < MAX_WALKED:
            folder = folders.pop(0)
            self._time_left()
            with suppress(OSError), os.scandir(self._folder / folder) as entries:
                for entry in entries:
                    if (walked := walked + 1) >= MAX_WALKED:
                        break
                    if not entry.is_dir(follow_symlinks=False):
                        names.add(folder + entry.name)
                    elif entry.name not in self._order.skipped:
                        folders.append(f"{folder}{entry.name}/")
        names = set(filter(self._watched.search, names))
        files = tuple(replace(file, added=0) for _, file in self._read(names))
        partial = walked >= MAX_WALKED or len(files) < len(names)
        return Sight(
            no_repository=_text(reason)[: sizes.SUMMARY_CHARS], files=files, partial=partial
        )

    def _read(self, names: set[str]) -> list[tuple[str, File]]:
        """As many as may be sent, with all their lines as added."""
        found = []
        for name in sorted(names, key=lambda name: not self._watched.search(name))[:MAX_WALKED]:
            self._time_left()
            status = None
            with suppress(OSError):
                status = (self._folder / name).lstat()
            if len(name) <= sizes.PATH_CHARS:
                age = -status.st_ctime if status else -float("inf")
                found.append((not self._watched.search(name), age, name, status))
        kept = sorted(found)[: sizes.LOOK_FILES]
        return [(name, self._file(name, status)) for _, _, name, status in kept]

    def _file(self, name: str, status: os.stat_result | None) -> File:
        self._time_left()
        if status is None:
            return File(_text(name))
        path, lines = self._folder / name, 0
        data = b"%d %d" % (status.st_size, status.st_mtime_ns)
        with suppress(OSError):
            if stat.S_ISDIR(status.st_mode):
                data = b"a repository"
            elif stat.S_ISLNK(status.st_mode):
                data = bytes(path.readlink())
            elif stat.S_ISREG(status.st_mode) and status.st_size <= MAX_READ_BYTES:
                data = path.read_bytes()
                if data and b"\0" not in data:
                    lines = data.count(b"\n") + (not data.endswith(b"\n"))
        digest = hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16]
        return File(_text(name), digest, status.st_ctime, lines)

    def _entries(self, *arguments: str) -> list[str]:
        return self._git(*arguments).split("\0")[:-1]

    def _git(self, *arguments: str, may_be_1: bool = False) -> str:
        """`may_be_1` is for a command that exits with 1 when it finds nothing."""
        settings = [word for setting in self._settings for word in ("-c", setting)]
        seconds = self._time_left()
        with subprocess.Popen(
            ["git", *settings, *arguments],
            cwd=self._folder,
            env=os.environ | ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as git:
            assert git.stdout
            assert git.stderr
            # git may warn about every file, and would block if nobody read that.
            errors, stderr = [b""], git.stderr
            reader = threading.Thread(target=lambda: errors.append(stderr.read()), daemon=True)
            timer = threading.Timer(seconds, git.kill)
            timer.daemon = True
            reader.start()
            timer.start()
            output = git.stdout.read(MAX_OUTPUT_BYTES)
            if too_much := len(output) == MAX_OUTPUT_BYTES:
                git.kill()
            git.wait()
            timer.cancel()
            reader.join()
        self._time_left()
        if too_much:
            raise Failure("git lists too many files")
        if git.returncode not in (0, int(may_be_1)):
            fatal = re.search("^fatal: (.*)", os.fsdecode(errors[-1]), re.M)
            raise Failure(f"git {arguments[0]} failed" + (f": {fatal[1]}" if fatal else ""))
        return os.fsdecode(output)

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise Failure(TOO_SLOW)
        return left


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
