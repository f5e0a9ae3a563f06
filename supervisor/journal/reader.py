"""Reads the journal from outside the daemon, whether or not one is running."""

import json
import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypedDict

from actors.fleet.attention import needs_human
from actors.standing.labels import answers_to
from actors.standing.summary import Summary, completed, unattached
from supervisor.journal import database, migrations
from supervisor.problem import Problem

# A name that fits this many sessions is no use for choosing one.
MAX_MATCHES = 100
# The last note on each quota window that has not been reset by ?1. None lasts over 31 days.
WINDOWS = """
    SELECT * FROM (
        SELECT
            json_extract(data, '$.agent') AS agent, json_extract(data, '$.account') AS account,
            json_extract(data, '$.minutes') AS minutes, json_extract(data, '$.used_percent'),
            json_extract(data, '$.resets_at') AS resets_at, max(at)
        FROM notes WHERE kind = 'quota' AND at >= ?1 - 31 * 86400 GROUP BY 1, 2, 3
    ) WHERE resets_at > ?1 ORDER BY agent, account, minutes"""


class Record(TypedDict):
    id: int
    session: str
    at: float
    kind: str
    text: str
    data: dict[str, Any]


class QuotaWindow(TypedDict):
    agent: str
    account: str
    minutes: int
    used_percent: float
    resets_at: float
    # When it was first heard to stand at this whole percentage.
    at: float


def query(path: Path, sql: str, *parameters: object) -> list[Any]:
    return list(_rows(path, sql, *parameters))


def summaries(path: Path, since: float = 0, skip: Container[str] = ()) -> Iterator[Summary]:
    """The sessions that were active after `since`, or that have anything left, with no agent.

    Only a daemon knows which are attached, and `skip` is for those.
    """
    if not _is_indexed(path):
        everyone = map(unattached, _summaries(path, "true", skip=skip))
        return (s for s in everyone if s["updated"] >= since or needs_human(s))
    where = """id IN (
        SELECT id FROM sessions WHERE updated >= ?
        UNION ALL SELECT id FROM sessions WHERE needy
        UNION ALL SELECT id FROM sessions WHERE due)"""
    return map(unattached, _summaries(path, where, since, skip=skip))


def called(path: Path, name: str) -> Iterator[Summary]:
    """As they were saved: the sessions with this name, or whose id starts so, up to a limit."""
    if not _is_indexed(path):
        return (s for s in _summaries(path, "true") if answers_to(s, name))
    where = """id IN (
        SELECT * FROM (SELECT session FROM names WHERE name = ?1 ORDER BY since DESC LIMIT ?2)
        UNION ALL SELECT * FROM (
            SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT ?2
        ))"""
    return _summaries(path, where, name.encode(errors="replace").decode(), MAX_MATCHES)


def needy(path: Path, since: float) -> Iterator[Summary]:
    """As they were saved: those that need the human, and that were active after `since`."""
    return _summaries(path, "needy AND updated >= ?", since)


def with_ids(path: Path, ids: Iterable[str]) -> Iterator[Summary]:
    return _summaries(path, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def last_attached(path: Path, agent: str) -> float | None:
    sql = """
        SELECT updated FROM sessions WHERE json_extract(summary, '$.agent') = ?
        ORDER BY updated DESC LIMIT 1"""
    return next((updated for (updated,) in query(path, sql, agent)), None)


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


def windows(path: Path, now: float) -> list[QuotaWindow]:
    return [
        QuotaWindow(
            agent=agent, account=account, minutes=minutes, used_percent=used, resets_at=reset, at=at
        )
        for agent, account, minutes, used, reset, at in query(path, WINDOWS, now)
    ]


def last_record(path: Path) -> int:
    return next((id for (id,) in query(path, "SELECT id FROM notes ORDER BY id DESC LIMIT 1")), 0)


def _is_indexed(path: Path) -> bool:
    """A journal that no daemon of this release has opened yet has to be read through."""
    return query(path, "PRAGMA user_version") > [(1,)]


def _summaries(
    path: Path, where: str, *parameters: object, skip: Container[str] = ()
) -> Iterator[Summary]:
    rows = _rows(path, f"SELECT id, summary FROM sessions WHERE {where}", *parameters)
    return (completed(json.loads(text)) for id, text in rows if id not in skip)


def _rows(path: Path, sql: str, *parameters: object) -> Iterator[Any]:
    """No journal is an empty journal."""
    if not path.exists() or not path.stat().st_size:
        return
    try:
        with closing(database.open_to_read(path)) as connection:
            if migrations.version_of(connection):  # or else a daemon is creating it
                yield from connection.execute(sql, parameters)
    except sqlite3.Error as error:
        raise Problem(f"can't read {path}: {error}") from None
