"""The outbox's file. It has the codes, so it is the user's alone."""

from pathlib import Path

import msgspec
import structlog
import trio

from actors.notifications.outbox import Kept
from supervisor.paths import replace_privately

log = structlog.get_logger()


class KeptFile:
    def __init__(self, path: Path, now: float) -> None:
        self._path, self._turn, self._written = path, trio.Lock(), b""
        self.kept = Kept(announced=now, digested=now)
        try:
            self.kept = msgspec.json.decode(path.read_bytes(), type=Kept)
        except FileNotFoundError:
            pass
        except (OSError, msgspec.DecodeError, UnicodeError) as error:
            log.warning("earlier notifications can't be read", path=str(path), error=str(error))
            self.kept.announced = 0  # their buttons are dead, so whatever waits is told again

    async def save(self) -> None:
        """Without the file, answers still count once: each names the question that it is for."""
        async with self._turn:
            if (data := msgspec.json.encode(self.kept)) != self._written:
                try:
                    await trio.to_thread.run_sync(replace_privately, self._path, data)
                    self._written = data
                except OSError as error:
                    log.warning("notifications can't be saved", error=str(error))
