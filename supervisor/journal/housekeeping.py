"""Deletes what has expired and gives the space back, in steps too short for an agent to notice."""

import json
import sqlite3
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import trio

from supervisor.journal.writer import Journal

# Each of these keeps a step to some milliseconds.
SESSIONS_A_STEP, NOTES_A_STEP, PAGES_A_STEP = 100, 2000, 500
# Rewriting the file can't be done in steps. After this long it gives way to whoever is waiting.
REWRITE_SECONDS = 0.25
REWRITE_AGAIN_SECONDS, REWRITE_TRIES = 600, 100
# It is worth that only if this much of the file is unused.
WORTH_REWRITING = 0.25
INCREMENTAL = 2

T = TypeVar("T")


async def tidy(journal: Journal, before: float) -> None:
    """Sessions that were last active before then go, unless they are in the inbox or under way."""

    async def step(work: Callable[[sqlite3.Connection], T]) -> T | None:
        return await journal.ask(lambda store: store.maintain(work))

    reached: float | None = 0
    while reached is not None:
        reached = await step(partial(_delete_some, start=reached, before=before))
    for _ in range(REWRITE_TRIES):
        if not await step(partial(_rewrite, awaited=lambda: journal.awaited)):
            break
        await trio.sleep(REWRITE_AGAIN_SECONDS)
    while await step(_release_some):
        pass
    await step(lambda db: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())


def _delete_some(db: sqlite3.Connection, start: float, before: float) -> float | None:
    """Returns the time to go on from, or None when there is nothing left."""
    expired = """
        SELECT id, updated FROM sessions
        WHERE updated >= ? AND updated < ? AND NOT (needy OR due) ORDER BY updated LIMIT ?"""
    if not (rows := db.execute(expired, (start, before, SESSIONS_A_STEP)).fetchall()):
        return None
    ids, among = json.dumps([id for id, _ in rows]), "IN (SELECT value FROM json_each(?))"
    with db:
        notes = (
            f"DELETE FROM notes WHERE id IN (SELECT id FROM notes WHERE session {among} LIMIT ?)"
        )
        if db.execute(notes, (ids, NOTES_A_STEP)).rowcount == NOTES_A_STEP:
            return start
        db.execute(f"DELETE FROM names WHERE session {among}", (ids,))
        db.execute(f"DELETE FROM sessions WHERE id {among}", (ids,))
    return float(rows[-1][1])


def _rewrite(db: sqlite3.Connection, awaited: Callable[[], bool]) -> bool:
    """A file of version 1 can't shrink until it is rewritten. Returns whether that gave way."""
    unused = _ask(db, "freelist_count") / _ask(db, "page_count")
    if _ask(db, "auto_vacuum") == INCREMENTAL or unused < WORTH_REWRITING:
        return False
    until = time.monotonic() + REWRITE_SECONDS
    db.set_progress_handler(lambda: awaited() and time.monotonic() > until, 1000)
    try:
        db.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
        return True
    finally:
        db.set_progress_handler(None, 0)
    return False


def _release_some(db: sqlite3.Connection) -> bool:
    """Returns whether that made the file any smaller."""
    unused = _ask(db, "freelist_count")
    db.executescript(f"PRAGMA incremental_vacuum({PAGES_A_STEP})")
    return _ask(db, "freelist_count") < unused


def _ask(db: sqlite3.Connection, pragma: str) -> int:
    return int(db.execute(f"PRAGMA {pragma}").fetchone()[0])
