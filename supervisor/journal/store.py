"""The journal as its one writer sees it. Every method blocks, and none raises for a bad disk."""

import contextlib
import sqlite3
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import structlog
from msgspec import Struct

from actors.fleet.attention import needs_human
from actors.line import SessionState
from actors.messages.effects import Note
from actors.messages.usage import Reading, Window
from actors.reading.secrets import mask, start_of
from actors.standing.labels import names
from actors.standing.summary import Summary, completed
from supervisor import paths
from supervisor.config.session import Origin
from supervisor.journal import database, reader, to_version_2
from supervisor.problem import Problem

# Kept in memory while the file can't be written.
MAX_UNSAVED_SESSIONS, MAX_UNSAVED_NOTES = 2000, 20_000
MAX_NOTE_CHARS = 8000
# Ids, digests and fixed words, which must match after a restart. And what goes back to the model
# or to a shell, which a mask would corrupt: the list, the human's words and a check.
VERBATIM = frozenset(
    {"id", "stop_id", "about", "type", "status", "role", "seen", "recent"}
    | {"checklist", "words", "check"}
    | {"head", "digest", "path", "tests"}
)

T = TypeVar("T")
log = structlog.get_logger()


class Saved(Struct, frozen=True):
    summary: Summary
    state: SessionState
    origin: Origin
    # A daemon that starts has to load it, since it had an agent or has a deadline.
    due: bool = False
    # The placeholder whose row it takes the place of, and whose notes it takes over.
    replaces: str = ""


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
        self._unsaved_notes: deque[Entry] = deque(maxlen=MAX_UNSAVED_NOTES)
        self._unread: set[str] = set()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._replaced = False

    def open(self) -> bool:
        """Returns whether the file has been deleted or replaced since this was last called."""
        self._attempt(lambda db: db.execute("SELECT 1 FROM sessions LIMIT 1").fetchall())
        replaced, self._replaced = self._replaced, False
        return replaced

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def write(self, sessions: Sequence[Saved], entries: Sequence[Entry]) -> None:
        """One transaction. What doesn't reach the file is tried again with the next."""
        self.unsaved.update((saved.summary["id"], saved) for saved in sessions)
        self._unsaved_notes.extend(entries)

        def insert(db: sqlite3.Connection) -> bool:
            with db:
                for id, saved in self.unsaved.items():
                    self._insert(db, id, saved)
                db.executemany(
                    "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)",
                    map(_note_row, self._unsaved_notes),
                )
                for id, saved in self.unsaved.items():
                    if old := saved.replaces:
                        db.execute("UPDATE notes SET session = ? WHERE session = ?", (id, old))
                        db.execute("DELETE FROM names WHERE session = ?", (old,))
                        db.execute("DELETE FROM sessions WHERE id = ?", (old,))
            return True

        if self._attempt(insert):
            self.unsaved, self.failure = {}, ""
            self._unsaved_notes.clear()
        while len(self.unsaved) > MAX_UNSAVED_SESSIONS:
            del self.unsaved[next(iter(self.unsaved))]

    def load(self, session: str) -> Saved | None:
        """A file that can't be written, as when it is locked, can usually still be read."""
        if saved := self.unsaved.get(session):
            return saved
        query = "SELECT summary, state, origin, due FROM sessions WHERE id = ?"
        try:
            if not (rows := self._read(query, session)):
                return None
            [(summary, state, origin, due)], decode = rows, msgspec.json.decode
            if origin is None:
                state, origin = to_version_2.row(summary, state)
            self._unread.discard(session)
            return Saved(
                completed(decode(summary)),
                decode(state, type=SessionState),
                decode(origin, type=Origin),
                due,
            )
        except (
            sqlite3.Error,
            Problem,
            msgspec.DecodeError,
            ValueError,
            KeyError,
            TypeError,
        ) as error:
            log.warning("unreadable saved state", session=session, error=str(error))
            self._unread.add(session)
            return None

    def due(self) -> list[str]:
        query = "SELECT id FROM sessions WHERE due"
        return self._attempt(lambda db: [id for (id,) in db.execute(query)]) or []

    def tokens_since(self, start: float) -> int:
        query = """
            SELECT total(json_extract(data, '$.judge')) + total(json_extract(data, '$.nudged'))
            FROM notes WHERE kind = 'tokens' AND at >= ?"""
        return int(self._attempt(lambda db: db.execute(query, (start,)).fetchone()[0]) or 0)

    def readings(self, now: float) -> list[Reading]:
        rows = self._attempt(lambda db: db.execute(reader.WINDOWS, (now,)).fetchall()) or []
        return [
            Reading(agent, account, Window(*window), at) for agent, account, *window, at in rows
        ]

    def maintain(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        """For housekeeping, whose failure is none of the journal's: it can wait for another day."""
        try:
            return work(self._connection) if self._connection else None
        except sqlite3.Error as error:
            log.warning("housekeeping failed", error=str(error))
            return None

    def _insert(self, db: sqlite3.Connection, id: str, saved: Saved) -> None:
        """An empty list doesn't replace one that was there, but couldn't be read at the time."""
        if saved.state.todo.checklist.todos:
            self._unread.discard(id)
        query = """
            SELECT json_extract(state, '$.todo.checklist') FROM sessions
            WHERE id = ? AND json_valid(state)"""
        older = db.execute(query, (id,)).fetchone() if id in self._unread else None
        db.execute(
            "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", _session_row(saved)
        )
        called = names(saved.summary)
        if called != {
            name for (name,) in db.execute("SELECT name FROM names WHERE session = ?", (id,))
        }:
            db.execute("DELETE FROM names WHERE session = ?", (id,))
            rows = [(id, name, saved.summary["updated"]) for name in called]
            db.executemany("INSERT INTO names VALUES (?, ?, ?)", rows)
        if older and older[0]:
            keep = """
                UPDATE sessions SET state = json_set(state, '$.todo.checklist', json(?))
                WHERE id = ?"""
            db.execute(keep, (older[0], id))

    def _read(self, query: str, session: str) -> list[Any]:
        if self._connection:
            with contextlib.suppress(sqlite3.OperationalError):
                return self._connection.execute(query, (session,)).fetchall()
        if not self.path.exists():
            return []
        with contextlib.closing(
            database.open_to_read(self.path, database.LOAD_SECONDS)
        ) as connection:
            return connection.execute(query, (session,)).fetchall()

    def _attempt(self, work: Callable[[sqlite3.Connection], T], retry: bool = True) -> T | None:
        try:
            # SQLite would go on writing to a deleted file, which nobody could ever read.
            if self._inode and paths.inode(self.path) != self._inode:
                log.warning("the journal's file has gone", path=str(self.path))
                self._inode, self._replaced = None, True
                self.close()
            if not self._connection:
                self._connection = database.open_to_write(self.path)
                self._inode = paths.inode(self.path)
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


def _session_row(saved: Saved) -> tuple[str, float, str, str, str, bool, bool]:
    summary, origin = saved.summary, msgspec.json.encode(saved.origin).decode()
    texts = msgspec.json.encode(summary).decode(), _masked_json(saved.state), origin
    return summary["id"], summary["updated"], *texts, saved.due, needs_human(summary)


def _note_row(entry: Entry) -> tuple[str, float, str, str, str]:
    note = entry.note
    text = start_of(note.text, MAX_NOTE_CHARS)
    return entry.session, entry.at, note.kind, text, _masked_json(note.data)


def _masked_json(value: object) -> str:
    return msgspec.json.encode(_masked(msgspec.to_builtins(value))).decode()


def _masked(value: Any) -> Any:
    match value:
        case str():
            return mask(value)
        case dict():
            return {key: item if key in VERBATIM else _masked(item) for key, item in value.items()}
        case list() | tuple():
            return [_masked(item) for item in value]
    return value
