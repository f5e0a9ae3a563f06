"""The journal's tables, and the steps that bring a file from any release up to date."""

import sqlite3
from collections.abc import Callable

from supervisor.journal import to_version_2

TABLES = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        updated REAL NOT NULL,
        summary TEXT NOT NULL,  -- JSON: a Summary
        state TEXT NOT NULL     -- JSON: a SessionState
    )""",
    """CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session TEXT NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        data TEXT NOT NULL      -- JSON: an object
    )""",
    "CREATE INDEX sessions_by_time ON sessions (updated)",
    "CREATE INDEX notes_by_session ON notes (session, id)",
    "CREATE INDEX notes_by_kind ON notes (kind, at)",
)


def _create_tables(database: sqlite3.Connection) -> None:
    for statement in TABLES:
        database.execute(statement)


# Step N turns version N into version N + 1. Once released, a step never changes.
STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (_create_tables, to_version_2.migrate)
SCHEMA_VERSION = len(STEPS)


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def migrate(database: sqlite3.Connection) -> None:
    """All steps share one transaction, so a crash leaves the file as it was."""
    if version_of(database) >= SCHEMA_VERSION:
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        # Read again under the lock, in case another process got there first.
        for step in STEPS[version_of(database) :]:
            step(database)
        database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
