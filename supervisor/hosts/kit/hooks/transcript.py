"""Follows the file in which an agent records its session."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from supervisor.hosts.kit.hooks.news import News
from supervisor.hosts.kit.hooks.table import Table


class Transcript:
    def __init__(self, table: Table, path: Path) -> None:
        self._table, self._path, self._read = table, path, 0

    @property
    def exists(self) -> bool:
        return self._path.is_file()

    def news(self) -> Iterator[News]:
        """From the lines that have been completed since the last look."""
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(self._read)
            while (line := file.readline()).endswith(b"\n"):
                self._read += len(line)
                yield from self._news_in(line)

    def _news_in(self, line: bytes) -> list[News]:
        try:
            return list(self._table.read(json.loads(line)))
        except (ValueError, LookupError, TypeError, AttributeError):  # a shape that is new to us
            return []
