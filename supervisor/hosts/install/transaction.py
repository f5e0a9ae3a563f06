"""Writes and removes a set of files, all or none, as the user's shell would.

So a new file gets its mode from the umask, links are followed, a read-only file is refused, and
a file that is changed keeps its mode, its owner and its other names.

First every new text is written to a draft beside its file. That meets nearly every failure, a full
disk included, before anything that an agent reads has changed. Then the drafts take their places.
Each step records its own undoing.
"""

import contextlib
import errno
import os
import secrets
import shutil
import signal
import stat
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from supervisor.problem import Problem

# These wait until the files are all changed, or all put back.
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A writable file can't always be replaced: its folder may be read-only, it may be someone else's,
# or it may be mounted on its own, as into a container.
ONLY_IN_PLACE = (errno.EACCES, errno.EROFS, errno.EPERM, errno.EINVAL, errno.EBUSY)

Step = Callable[[], object]


def carry_out(files: Mapping[Path, bytes | None]) -> None:
    """None removes a file."""
    work = _Transaction()
    with _uninterrupted():
        try:
            steps = {}
            for path, data in files.items():
                steps[path] = work.prepare(path, data)
            for path in steps:
                steps[path]()
        except OSError as error:
            left = work.undo()
            outcome = f"and can't put back {', '.join(left)}" if left else "so nothing was changed"
            real = os.path.realpath(path)
            link = f" (which leads to {real})" if real != str(path) else ""
            cause = error.strerror or error
            raise Problem(f"can't change {path}{link}, {outcome}: {cause}") from None
        work.tidy()


class _Transaction:
    def __init__(self) -> None:
        self._undoings: list[tuple[Path, Step]] = []
        # Drafts, and files that were moved aside.
        self._spares: list[Path] = []

    def prepare(self, path: Path, data: bytes | None) -> Step:
        """Returns the step that makes the change."""
        if data is None:
            return partial(self._remove, path)
        self._make_folder(path.parent)
        target = Path(os.path.realpath(path))
        try:
            status = target.stat()
        except FileNotFoundError:
            return partial(self._create, target, self._draft(target, data))
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is not a regular file")
        # A rename would replace even a file that the user may not write.
        os.close(os.open(target, os.O_WRONLY))
        # Nor would it keep other hard links, so such a file is written in place.
        draft = None
        if status.st_nlink == 1:
            with _unless_only_in_place():
                draft = self._draft(target, data, like=status)
        return partial(self._change, target, draft, data)

    def undo(self) -> list[str]:
        """Returns the files that could not be put back."""
        left = []
        for path, step in reversed(self._undoings):
            try:
                step()
            except OSError:
                left.append(str(path))
        return left

    def tidy(self) -> None:
        for spare in self._spares:
            with contextlib.suppress(OSError):
                spare.unlink()

    def _make_folder(self, folder: Path) -> None:
        for missing in reversed([f for f in (folder, *folder.parents) if not f.is_dir()]):
            missing.mkdir(exist_ok=True)  # two `heeler run`s may start together
            self._undoings.append((missing, missing.rmdir))

    def _draft(self, target: Path, data: bytes, like: os.stat_result | None = None) -> Path:
        draft = self._spare(target)
        # The file may hold keys, so its draft is private until it has the file's own mode.
        draft.touch(0o600 if like else 0o666, exist_ok=False)
        self._undoings.append((draft, partial(draft.unlink, missing_ok=True)))
        _overwrite(draft, data)
        if like:
            os.chown(draft, like.st_uid, like.st_gid)
            shutil.copystat(target, draft)
            os.utime(draft)
        return draft

    def _spare(self, path: Path) -> Path:
        self._spares.append(path.with_name(f".{path.name}.{secrets.token_hex(4)}"))
        return self._spares[-1]

    def _create(self, target: Path, draft: Path) -> None:
        draft.replace(target)
        self._undoings.append((target, target.unlink))

    def _change(self, target: Path, draft: Path | None, data: bytes) -> None:
        restore = target, partial(_overwrite, target, target.read_bytes())
        if draft:
            with _unless_only_in_place():
                draft.replace(target)
                self._undoings.append(restore)
                return
        self._undoings.append(restore)  # first, since a write can fail halfway
        _overwrite(target, data)

    def _remove(self, path: Path) -> None:
        aside = path.replace(self._spare(path))
        self._undoings.append((path, partial(aside.replace, path)))


@contextlib.contextmanager
def _unless_only_in_place() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in ONLY_IN_PLACE:
            raise


def _overwrite(path: Path, data: bytes) -> None:
    """It is cut only afterwards, so that on a full disk the old text still has its space."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
