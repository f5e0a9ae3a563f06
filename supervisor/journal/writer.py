"""The journal as the daemon sees it: tasks take turns with the file, in a thread."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import trio

from supervisor.journal.store import Entry, Saved, Store

# Reasons are no one's critical path, so they wait this long for company.
BATCH_SECONDS = 0.05
# How soon a write that failed is tried again, if nothing else is written first.
RETRY_SECONDS = 2
# If the disk can't keep up, reasons are dropped beyond this many.
MAX_QUEUED_ENTRIES = 20_000

T = TypeVar("T")


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._store = Store(path)
        self._turn = trio.CapacityLimiter(1)
        self._asking = 0
        self._sessions: list[Saved] = []
        self._entries: list[Entry] = []
        self._wanted = trio.Event()
        self._urgent = trio.Event()
        self._written = trio.Event()

    @property
    def problem(self) -> str:
        return self._store.failure or self._store.repair

    @property
    def unsaved(self) -> list[Saved]:
        return list(self._store.unsaved.values())

    @property
    def awaited(self) -> bool:
        """Whether a task is waiting for its turn. Any thread may ask."""
        return self._asking > 1

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        try:
            await self.ask(Store.open)
            task_status.started()
            while True:
                with trio.move_on_after(RETRY_SECONDS if self._store.failure else math.inf):
                    await self._wanted.wait()
                with trio.move_on_after(BATCH_SECONDS):
                    await self._urgent.wait()
                await self._write()
        finally:
            with trio.CancelScope(shield=True):
                if self._sessions or self._entries or self._store.failure:
                    await self._write()
                await self.ask(Store.close)

    def record(self, entries: Iterable[Entry]) -> None:
        if len(self._entries) < MAX_QUEUED_ENTRIES:
            self._entries.extend(entries)
        self._wanted.set()

    def save_soon(self, saved: Saved) -> trio.Event:
        """Returns the event of its commit. Saves that arrive together share a transaction."""
        self._sessions.append(saved)
        self._wanted.set()
        self._urgent.set()
        return self._written

    async def load(self, id: str) -> Saved | None:
        queued = [saved for saved in self._sessions if saved.summary["id"] == id]
        return queued[-1] if queued else await self.ask(lambda store: store.load(id))

    async def due(self) -> list[str]:
        return await self.ask(Store.due)

    async def ask(self, work: Callable[[Store], T]) -> T:
        """In the order of asking, so that a load sees the write that was begun before it."""
        self._asking += 1
        try:
            return await trio.to_thread.run_sync(work, self._store, limiter=self._turn)
        finally:
            self._asking -= 1

    async def _write(self) -> None:
        sessions, entries, written = self._sessions, self._entries, self._written
        self._sessions, self._entries = [], []
        self._wanted, self._urgent, self._written = trio.Event(), trio.Event(), trio.Event()
        with trio.CancelScope(shield=True):
            await self.ask(lambda store: store.write(sessions, entries))
        written.set()
