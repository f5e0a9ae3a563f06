"""The journal as its one writer sees it. Every method blocks, and none raises for a bad disk."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import structlog
from msgspec import Struct

from actors.messages.effects import Note
from actors.messages.state import SessionState
from actors.reading.secrets import mask
from actors.standing.summary import Summary
from supervisor.journal import database

# Sessions kept in memory while the file can't be written.
MAX_UNSAVED = 2000
MAX_NOTE_CHARS = 8000
# Ids, digests and fixed words. They must match after a restart, and masking is most of a save.
NOT_TEXT = frozenset({"id", "type", "status", "role", "seen", "recent"})

T = TypeVar("T")
log = structlog.get_logger()


class Saved(Struct, frozen=True):
    summary: Summary
    state: SessionState


class Entry(Struct, frozen=True):
    session: str
    at: float
    note: Note


class Store:
    def __init__(self, path: Path) -> None:
        database.refuse_newer(path)
        self.path = path
        self.failure = ""
        self.repair = ""
        self.unsaved: dict[str, Saved] = {}
        self._connection: sqlite3.Connection | None = None

    def open(self) -> None:
        self._attempt(lambda db: db.execute("SELECT 1 FROM sessions LIMIT 1").fetchall())

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def write(self, sessions: Sequence[Saved], entries: Sequence[Entry]) -> None:
        """One transaction. Sessions that don't reach the file are tried again with the next."""
        self.unsaved.update((saved.summary["id"], saved) for saved in sessions)

        def insert(db: sqlite3.Connection) -> bool:
            with db:
                db.executemany(
                    "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)",
                    map(_session_row, self.unsaved.values()),
                )
                db.executemany(
                    "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", map(_note_row, entries)
                )
            return True

        if self._attempt(insert):
            self.unsaved, self.failure = {}, ""
        while len(self.unsaved) > MAX_UNSAVED:
            del self.unsaved[next(iter(self.unsaved))]

    def load(self, session: str) -> SessionState | None:
        if saved := self.unsaved.get(session):
            return saved.state
        if self.failure:
            return None  # what the file has may be older than what happened
        query = "SELECT state FROM sessions WHERE id = ?"
        row = self._attempt(lambda db: db.execute(query, (session,)).fetchone())
        try:
            return msgspec.json.decode(row[0], type=SessionState) if row else None
        except msgspec.DecodeError as error:
            log.warning("unreadable saved state", session=session, error=str(error))
            return None

    def tokens_since(self, start: float) -> int:
        query = """
            SELECT total(json_extract(data, '$.judge')) + total(json_extract(data, '$.nudged'))
            FROM notes WHERE kind = 'tokens' AND at >= ?"""
        return int(self._attempt(lambda db: db.execute(query, (start,)).fetchone()[0]) or 0)

    def prune(self, before: float, attached: Collection[str]) -> None:
        def delete(db: sqlite3.Connection) -> None:
            old = db.execute("SELECT id FROM sessions WHERE updated < ?", (before,)).fetchall()
            for row in old:
                if row[0] not in attached:
                    with db:
                        db.execute("DELETE FROM notes WHERE session = ?", row)
                        db.execute("DELETE FROM sessions WHERE id = ?", row)

        self._attempt(delete)

    def _attempt(self, work: Callable[[sqlite3.Connection], T], retry: bool = True) -> T | None:
        try:
            self._connection = self._connection or database.open_to_write(self.path)
            return work(self._connection)
        except Exception as error:  # whatever it is, supervision has to go on without the file
            if database.is_corrupt(error) and retry and self._set_aside():
                return self._attempt(work, retry=False)
            if not self.failure:
                log.error("journal failed", path=str(self.path), error=str(error))
            self.failure = f"the journal can't be written ({error}); supervising from memory"
            # A connection that was opened read-only stays so, even once the file is writable.
            self.close()
            return None

    def _set_aside(self) -> bool:
        # Closing first would let SQLite fold the WAL into the damaged file.
        try:
            kept = database.set_aside(self.path, datetime.now().strftime("%Y%m%d-%H%M%S-%f"))
        except OSError:
            return False
        self.close()
        self.repair = f"the journal was corrupt and has been set aside as {kept}"
        log.error("journal corrupt", kept=str(kept))
        return True


def _session_row(saved: Saved) -> tuple[str, float, str, str]:
    summary = saved.summary
    return summary["id"], summary["updated"], _masked_json(summary), _masked_json(saved.state)


def _note_row(entry: Entry) -> tuple[str, float, str, str, str]:
    note = entry.note
    text = _masked(note.text)[:MAX_NOTE_CHARS]
    return entry.session, entry.at, note.kind, text, _masked_json(note.data)


def _masked_json(value: object) -> str:
    return msgspec.json.encode(_masked(msgspec.to_builtins(value))).decode()


def _masked(value: Any) -> Any:
    match value:
        case str():
            return value and mask(value).encode(errors="replace").decode()
        case dict():
            return {key: item if key in NOT_TEXT else _masked(item) for key, item in value.items()}
        case list() | tuple():
            return [_masked(item) for item in value]
    return value
