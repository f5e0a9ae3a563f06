"""Opens the journal's file."""

import os
import sqlite3
from pathlib import Path

from supervisor.journal.migrations import SCHEMA_VERSION, migrate, version_of
from supervisor.problem import Problem

# Well inside an adapter's deadline, so that a locked file can't detach an agent.
BUSY_SECONDS = 0.5
# A session's list is worth a longer wait, though still within that deadline.
LOAD_SECONDS = 1.3
# What the WAL reaches between two of SQLite's own checkpoints. It is cut back to this.
KEPT_WAL_BYTES = 4 * 1024 * 1024


class TooNew(Problem):
    def __init__(self, path: Path, version: int) -> None:
        super().__init__(
            f"{path} was written by a newer heeler (format {version}, this one reads "
            f"{SCHEMA_VERSION}); upgrade heeler, or move the file away"
        )


def refuse_newer(path: Path) -> None:
    """Reads the header itself, since even a read-only connection makes files beside a WAL."""
    try:
        with path.open("rb") as file:
            header = file.read(64)
    except OSError:
        return
    version = int.from_bytes(header[60:64])
    if header.startswith(b"SQLite format 3\0") and version > SCHEMA_VERSION:
        raise TooNew(path, version)


def open_to_read(path: Path, patience: float = BUSY_SECONDS) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=patience)
    try:
        version = version_of(connection)
        if version > SCHEMA_VERSION:
            raise TooNew(path, version)
    except BaseException:
        connection.close()
        raise
    return connection


def open_to_write(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.exists():
        if Path(f"{path}-wal").exists():  # a newer version may not have reached the header yet
            open_to_read(path).close()
    else:
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    if path.stat().st_mode & 0o077:
        path.chmod(path.stat().st_mode & 0o700)
    # Threads take turns with it.
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
    try:
        if not version_of(connection):  # an older file is converted by housekeeping
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA journal_size_limit = {KEPT_WAL_BYTES}")
        # A commit survives the death of the process. Only a power cut can lose the last ones.
        connection.execute("PRAGMA synchronous = NORMAL")
        migrate(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def is_corrupt(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(path: Path, stamp: str) -> Path:
    kept = path.with_name(f"{path.name}.corrupt-{stamp}")
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept
