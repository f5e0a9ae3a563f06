"""Fetches `notify.heartbeat_url` while there is work, so that silence can raise an alarm."""

import trio

from supervisor.config.layers import NotifySettings
from supervisor.notify.courier import Failures
from supervisor.notify.target import TIMEOUT_SECONDS


class Heartbeat:
    def __init__(self) -> None:
        self._failures = Failures("heartbeat failed", "heartbeat")
        self._work = trio.Event()

    @property
    def problems(self) -> list[str]:
        reason = self._failures.reason
        return [f"notify.heartbeat_url can't be fetched: {reason}"] if reason else []

    def follow(self, *, busy: bool) -> None:
        if busy:
            self._work.set()
        elif self._work.is_set():
            self._work = trio.Event()

    async def run(self, settings: NotifySettings) -> None:
        self._failures.clear()
        if not settings.heartbeat_url:
            return
        from supervisor.notify import web  # httpx is a third of the daemon's memory

        while True:
            await self._work.wait()
            pause = settings.heartbeat_seconds
            try:
                with trio.fail_after(TIMEOUT_SECONDS):
                    web.require_success(await web.request("GET", settings.heartbeat_url))
                self._failures.clear()
            except Exception as error:
                pause = min(pause, self._failures.add(error))
            await trio.sleep(pause)
