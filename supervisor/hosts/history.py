"""What the readers of agents' session files share: from prompts and replies to stops."""

import contextlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from actors.dry_run import RecordedStop
from actors.messages import sizes
from actors.messages.agent import Can
from actors.messages.checklist import Checklist
from actors.messages.events import Message, Stop
from actors.unstall.texts import NUDGE_LABEL
from supervisor.client.text import repaired

Entry = dict[str, Any]
# What an entry raises whose form is not known. Formats change, so such an entry is skipped.
MISREAD = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Lines(Protocol):
    def __call__(self, share: float = 1, *, quiet: bool = False) -> Iterator[tuple[int, Entry]]:
        """One pass over the file, as this `share` of the work. A quiet one reports no fault."""


class PastStop(NamedTuple):
    recorded: RecordedStop
    # When the human next gave the agent a prompt. None if something else did, or nothing.
    prompted_at: float | None


class History(ABC):
    """Reads one file, and keeps only what the current run needs."""

    agent: ClassVar[str]
    # What heeler can do in this agent.
    can: ClassVar[frozenset[Can]] = frozenset(Can)

    def __init__(self) -> None:
        self.request, self.checklist, self.refused = "", Checklist(), False
        self._said: deque[Message] = deque(maxlen=sizes.TAIL_MESSAGES)
        self._last: RecordedStop | None = None
        self._ended: deque[PastStop] = deque()

    @staticmethod
    @abstractmethod
    def recognises(entry: Entry) -> bool:
        """Whether this entry, one of a file's first, shows that the file is this agent's."""

    @abstractmethod
    def read(self, number: int, entry: Entry) -> None: ...

    def entries(self, lines: Lines) -> Iterator[tuple[int, Entry]]:
        return lines()

    def stops(self, lines: Lines) -> Iterator[PastStop]:
        for number, entry in self.entries(lines):
            with contextlib.suppress(*MISREAD):
                self.read(number, entry)
            while self._ended:
                yield self._ended.popleft()
        self.run_began(None)
        yield from self._ended

    # What a reader can find in an entry.

    def prompted(self, text: str, at: float | None, *, by_human: bool = True) -> None:
        by_human = by_human and NUDGE_LABEL not in text
        self.run_began(at if by_human else None)
        if by_human:
            self.request, self.refused = repaired(text[: sizes.PROMPT_CHARS]), False
            self.checklist = self.checklist if self.checklist.open else Checklist()

    def run_began(self, prompted_at: float | None) -> None:
        if self._last:
            self._ended.append(PastStop(self._last, prompted_at))
        self._last = None
        self._said.clear()

    def said(self, text: str) -> None:
        if text:
            self._said.append(Message("assistant", text[-sizes.TAIL_CHARS :]))

    def stopped(self, stop: Stop) -> None:
        """It is a stop unless the agent itself goes on, as it does to retry."""
        text, error = stop.text[-sizes.TEXT_CHARS :], stop.error[: sizes.PROMPT_CHARS]
        stop = replace(stop, text=text, error=error, tail=tuple(self._said), refused=self.refused)
        # As if it had come from an adapter, since a file's values may be of any type.
        stop = msgspec.convert(repaired(stop), Stop)
        self._last = RecordedStop(stop, self.request, self.checklist)

    def went_on(self) -> None:
        self._last = None


def time_of(entry: Entry) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        return datetime.fromisoformat(str(entry.get("timestamp"))).timestamp()
    return None


def blocks(content: object, kind: str) -> list[Entry]:
    parts = content if isinstance(content, list) else []
    return [part for part in parts if isinstance(part, dict) and part.get("type") == kind]


def text_of(content: object) -> str:
    """Content is a string, or a list of blocks of which some are text."""
    if isinstance(content, str):
        return content
    return "\n".join(str(block.get("text") or "") for block in blocks(content, "text"))
