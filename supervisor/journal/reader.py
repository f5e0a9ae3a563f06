"""Reads the journal from outside the daemon, whether or not one is running."""

import json
import sqlite3
from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypedDict

from actors.fleet.attention import needs_human
from actors.standing.summary import Summary, completed, unattached
from supervisor.journal import database, migrations
from supervisor.problem import Problem


class Record(TypedDict):
    id: int
    session: str
    at: float
    kind: str
    text: str
    data: dict[str, Any]


def query(path: Path, sql: str, *parameters: object) -> list[Any]:
    """No journal is an empty journal."""
    if not path.exists() or not path.stat().st_size:
        return []
    try:
        with closing(database.open_to_read(path)) as connection:
            if not migrations.version_of(connection):
                return []  # a daemon is creating it
            return connection.execute(sql, parameters).fetchall()
    except sqlite3.Error as error:
        raise Problem(f"can't read {path}: {error}") from None


def summaries(path: Path, since: float = 0, skip: Container[str] = ()) -> Iterator[Summary]:
    """The sessions that were active after `since`, or that have anything left, with no agent.

    Only a daemon knows which are attached, and `skip` is for those.
    """
    # A journal that no daemon of this release has opened yet doesn't mark what is left.
    marked = query(path, "PRAGMA user_version") > [(1,)]
    left = "UNION SELECT id FROM sessions WHERE needy UNION SELECT id FROM sessions WHERE due"
    sql = f"""
        SELECT id, summary FROM sessions
        WHERE id IN (SELECT id FROM sessions WHERE updated >= ? {left if marked else ""})"""
    for id, text in query(path, sql, since if marked else 0):
        if id not in skip:
            summary = unattached(completed(json.loads(text)))
            if marked or summary["updated"] >= since or needs_human(summary):
                yield summary


def of_run(path: Path, run: str) -> list[Summary]:
    sql = "SELECT summary FROM sessions WHERE json_extract(summary, '$.run') = ?"
    return [completed(json.loads(text)) for (text,) in query(path, sql, run)]


def last_attached(path: Path) -> dict[str, float]:
    """For each agent, when one of its sessions was last attached."""
    sql = "SELECT json_extract(summary, '$.agent'), max(updated) FROM sessions GROUP BY 1"
    return dict(query(path, sql))


def records(
    path: Path, session: str | None, after: int = 0, last: int = -1, without: Sequence[str] = ()
) -> list[Record]:
    """The `last` notes (all, if negative) with an id above `after`, oldest first."""
    sql = f"""
        SELECT * FROM notes
        WHERE {"session = ?" if session else "? IS NULL"} AND id > ?
            AND kind NOT IN ({", ".join("?" * len(without))})
        ORDER BY id DESC LIMIT ?"""
    rows = query(path, sql, session, after, *without, last)
    return [
        Record(id=id, session=session, at=at, kind=kind, text=text, data=json.loads(data))
        for id, session, at, kind, text, data in reversed(rows)
    ]


def of_kind(path: Path, kind: str, since: float, field: str = "") -> list[tuple[str, float, Any]]:
    """Each note's session, time and one field of its data, oldest first."""
    sql = """
        SELECT session, at, json_extract(data, ?) FROM notes
        WHERE kind = ? AND at >= ? ORDER BY at, id"""
    return query(path, sql, f"$.{field or kind}", kind, since)


def states_before(path: Path, moment: float, sessions: list[str]) -> dict[str, str]:
    """The state that each of the sessions was in at that moment."""
    sql = """
        SELECT id, (
            SELECT json_extract(data, '$.state') FROM notes INDEXED BY notes_by_session
            WHERE session = sessions.id AND kind = 'state' AND at < ?1 ORDER BY id DESC LIMIT 1
        ) FROM sessions WHERE id IN (SELECT value FROM json_each(?2))"""
    return {id: state for id, state in query(path, sql, moment, json.dumps(sessions)) if state}


def last_record(path: Path) -> int:
    return next((id for (id,) in query(path, "SELECT id FROM notes ORDER BY id DESC LIMIT 1")), 0)
