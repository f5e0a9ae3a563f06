"""Reads the stops on the active branch of a pi session file, format versions 1 to 3."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from actors.messages.agent import Model
from actors.messages.checklist import Checklist
from actors.messages.events import Stop
from supervisor.client.text import repaired
from supervisor.hosts.history import Entry, History, Lines, text_of, time_of
from supervisor.problem import Problem

NEWEST_VERSION = 3


class Fork(NamedTuple):
    """An entry whose parent is not the entry before it."""

    line: int
    parent: str | None


class PiHistory(History):
    agent = "pi"

    @staticmethod
    def recognises(entry: Entry) -> bool:
        return entry.get("type") == "session"

    def entries(self, lines: Lines) -> Iterator[tuple[int, Entry]]:
        """The branch is known only from the file's end, so the file is read up to three times."""
        forks, last = _forks(lines(1 / 3))
        stretches = _active_stretches(forks, last, lines(1 / 3, quiet=True))
        for number, entry in lines(1 / 3, quiet=True):
            while stretches and number >= stretches[-1].stop:
                stretches.pop()
            if stretches and number in stretches[-1]:
                yield number, entry

    def read(self, number: int, entry: Entry) -> None:
        message = entry["message"] if isinstance(entry.get("message"), dict) else {}
        match message.get("role"), entry.get("customType"):
            case "user", _:
                self.prompted(text_of(message.get("content")), time_of(entry))
            case "assistant", _:
                stop = _stop(str(entry.get("id") or number), entry, message)
                self.said(stop.text)
                if stop.reason == "toolUse":
                    self.went_on()
                else:
                    self.stopped(stop)
            case "toolResult", _ if message.get("toolName") in ("plan", "task_todo"):
                self.checklist = _checklist(message.get("details")) or self.checklist
            case _, "heeler-todos":
                self.checklist = _checklist(entry.get("data")) or self.checklist


def _forks(entries: Iterator[tuple[int, Entry]]) -> tuple[list[Fork], int]:
    """The forks, and the last line. Only forks are kept, so a longer file takes no more memory."""
    [(last, header)] = islice(entries, 1)
    version, forks, previous = header.get("version", 1), [], None
    if not PiHistory.recognises(header):
        raise Problem("a pi session file begins with its header, and this one doesn't")
    if not isinstance(version, int) or version > NEWEST_VERSION:
        raise Problem(f"its format is version {version!r}, and heeler reads 1 to {NEWEST_VERSION}")
    for last, entry in entries:
        parent = entry.get("parentId")
        if version > 1 and (parent is None or parent != previous):
            forks.append(Fork(last, None if parent is None else str(parent)))
        previous = entry.get("id")
    return forks, last


def _active_stretches(
    forks: list[Fork], last: int, entries: Iterator[tuple[int, Entry]]
) -> list[range]:
    """The lines that lead to the last one, newest first."""
    lines_of, wanted = defaultdict[str, list[int]](list), {fork.parent for fork in forks} - {None}
    for number, entry in entries if wanted else ():
        if (id := str(entry.get("id"))) in wanted:
            lines_of[id].append(number)
    stretches = []
    for line, parent in reversed(forks):
        if line <= last:
            stretches.append(range(line, last + 1))
            if parent is None:
                return stretches
            # A parent comes before its children. If its line is damaged, the one before stands in.
            last = max((number for number in lines_of[parent] if number < line), default=line - 1)
    return [*stretches, range(last + 1)]


def _stop(id: str, entry: Entry, message: Entry) -> Stop:
    return Stop(
        id=id,
        reason=str(message.get("stopReason") or "stop"),
        text=text_of(message.get("content")),
        error=str(message.get("errorMessage") or ""),
        model=Model(str(message.get("provider") or ""), str(message.get("model") or "")),
        at=time_of(entry),
    )


def _checklist(stored: object) -> Checklist | None:
    with contextlib.suppress(msgspec.ValidationError):
        if isinstance(stored, dict) and "todos" in stored:
            return msgspec.convert(repaired(stored), Checklist)
    return None
