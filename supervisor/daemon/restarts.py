"""Restarts the tasks that all sessions share, so that a bug in one doesn't end the daemon."""

from collections.abc import Awaitable, Callable

import structlog
import trio

# Unlike a session's actors, these are never given up on, since every session would lose by it.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 60

log = structlog.get_logger()


class Restarts:
    def __init__(self) -> None:
        self._down: set[str] = set()

    @property
    def problems(self) -> list[str]:
        return [f"{name} has crashed, and will be restarted" for name in sorted(self._down)]

    async def keep_running(self, name: str, task: Callable[[], Awaitable[None]]) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            began = trio.current_time()
            try:
                return await task()
            except Exception:
                log.exception("shared task crashed", task=name)
            if trio.current_time() - began > LONGEST_PAUSE_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            self._down.add(name)
            await trio.sleep(pause)
            self._down.remove(name)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
