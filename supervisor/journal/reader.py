"""Reads the journal from outside the daemon, whether or not one is running."""

import json
import sqlite3
from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypedDict

from actors.summary import Summary
from supervisor.journal import database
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
            return connection.execute(sql, parameters).fetchall()
    except sqlite3.Error as error:
        raise Problem(f"can't read {path}: {error}") from None


def summaries(path: Path, since: float = 0, skip: Container[str] = ()) -> Iterator[Summary]:
    """Sessions as they were last saved. Only the daemon knows which are attached."""
    for id, text in query(path, "SELECT id, summary FROM sessions WHERE updated >= ?", since):
        if id not in skip:
            summary: Summary = json.loads(text)
            summary["attached"] = False
            yield summary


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


def last_record(path: Path) -> int:
    return next((id for (id,) in query(path, "SELECT id FROM notes ORDER BY id DESC LIMIT 1")), 0)
