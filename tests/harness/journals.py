"""A journal as the first release leaves it after months of use."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

DAY = 86400
RELEASED = Path(__file__).parents[1] / "releases/0.1.0/journal.sql"
COPIES = """
    WITH RECURSIVE numbers(n) AS (SELECT 0 WHERE :count UNION ALL
                                  SELECT n + 1 FROM numbers WHERE n + 1 < :count)
    INSERT INTO sessions
    SELECT :stem || n, :at + n / 1e3, json_set(
        summary, '$.id', :stem || n, '$.name', 'task-' || :stem || n, '$.cwd', '/projects/shop',
        '$.updated', :at + n / 1e3, '$.attached', json('false'), '$.exited', json('true')
    ), state FROM numbers, sessions WHERE id = 'claimed'"""
NOTES = """
    INSERT INTO notes SELECT NULL, sessions.id, updated, kind, text, data
    FROM sessions, notes WHERE session = 'claimed' AND sessions.id LIKE '%-%'"""


def released_journal(path, expired=0, recent=0):
    """Finished sessions of one folder. The one with the id recent-7 is named task-recent-7."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(RELEASED.read_text())
        with database:
            for stem, count, days in (("expired-", expired, 400), ("recent-", recent, 3)):
                database.execute(
                    COPIES, {"stem": stem, "count": count, "at": time.time() - days * DAY}
                )
            database.execute(NOTES)
            database.execute("DELETE FROM sessions WHERE id NOT LIKE '%-%'")
            database.execute("DELETE FROM notes WHERE session NOT LIKE '%-%'")
        database.execute("PRAGMA journal_mode = WAL")
