"""Edits to the user's files, worked out in full before any is made."""

import contextlib
import difflib
from pathlib import Path

from supervisor.hosts.install import transaction


class Changes:
    def __init__(self) -> None:
        # None removes the file.
        self.files: dict[Path, bytes | None] = {}
        # What the user should know afterwards.
        self.remarks: list[str] = []
        self._folders: list[Path] = []

    def write(self, path: Path, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        if not path.is_file() or path.read_bytes() != data:
            self.files[path] = data

    def remove(self, path: Path) -> None:
        if path.is_file():
            self.files[path] = None

    def remove_if_empty(self, folder: Path) -> None:
        self._folders.append(folder)

    def apply(self) -> None:
        """Makes every change, or none and raises Problem."""
        transaction.carry_out(self.files)
        for folder in self._folders:
            with contextlib.suppress(OSError):
                folder.rmdir()

    def describe(self, *, diffs: bool = False) -> list[str]:
        lines = []
        for path, data in self.files.items():
            verb = "remove" if data is None else "change" if path.exists() else "create"
            lines.append(f"{verb} {path}")
            if diffs and data is not None and path.is_file():
                old, new = (
                    d.decode(errors="replace").splitlines() for d in (path.read_bytes(), data)
                )
                lines += list(difflib.unified_diff(old, new, lineterm="", n=1))[2:]
        return lines
