"""Keeps one target up to date with the outbox, and listens to it. Both try again when they fail."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog
import trio

from actors.fleet import mailbox
from actors.messages.clock import Clock
from actors.notifications.notification import Notification, Post
from actors.notifications.outbox import Heard, Outbox, Reading
from supervisor.config.layers import NotifySettings
from supervisor.config.options import parse_until
from supervisor.notify.target import TIMEOUT_SECONDS, Busy, Target
from supervisor.problem import Problem

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1, 120
# However long a channel asks for.
LONGEST_BUSY_SECONDS = 3600
# After so many messages that mean nothing, one is read in so many seconds. None is dropped, so a
# guesser can delay the human's answer, but not undo it.
GUESSES = (10, 10)

log = structlog.get_logger()


class Pace:
    """Lets `burst` through at once, and then one in `seconds`."""

    def __init__(self, burst: int, seconds: float) -> None:
        self._saved_up, self._seconds, self._next = (burst - 1) * seconds, seconds, -math.inf

    async def wait(self) -> None:
        await trio.sleep_until(self._next)

    def spend(self) -> None:
        self._next = max(self._next, trio.current_time() - self._saved_up) + self._seconds


class Failures:
    """Those in a row, of one kind of work."""

    def __init__(self, event: str, target: str) -> None:
        self._event, self._target, self._count = event, target, 0
        self.reason = ""

    def clear(self) -> None:
        self._count, self.reason = 0, ""

    def add(self, error: Exception) -> float:
        """Returns how long to pause."""
        match error:
            case Problem():
                reason = str(error)
            case trio.TooSlowError():
                reason = "it did not answer in time"
            case _:  # its words may quote a token
                reason = f"it failed with {type(error).__name__}"
        if reason != self.reason:
            log.warning(self._event, target=self._target, error=reason)
        pause = min(FIRST_PAUSE_SECONDS * 2.0 ** min(self._count, 10), LONGEST_PAUSE_SECONDS)
        self._count, self.reason = self._count + 1, reason
        return max(
            pause, min(error.seconds, LONGEST_BUSY_SECONDS) if isinstance(error, Busy) else 0
        )


class Courier:
    def __init__(
        self,
        target: Target,
        settings: NotifySettings,
        outbox: Outbox,
        clock: Clock,
        save: Callable[[], Awaitable[None]],
    ) -> None:
        self.target, self._settings, self._outbox = target, settings, outbox
        self._clock, self._save = clock, save
        self.sending = Failures("notification failed", target.name)
        self.listening = Failures("can't hear answers", target.name)
        self._ring, self._bell = trio.open_memory_channel[bool](1)
        self._pause, self._connection = trio.CancelScope(), trio.CancelScope()
        # By code. One that the target always refuses must not stand in the way of the others.
        self._tries: Counter[str] = Counter()
        self._delivering = trio.Lock()

    @property
    def problems(self) -> list[str]:
        name, found = self.target.name, []
        if self.sending.reason and self.target.insists:
            found.append(f"notifications can't be sent by {name}: {self.sending.reason}")
        if self.listening.reason:
            found.append(f"answers can't be heard from {name}: {self.listening.reason}")
        return found

    def wake(self) -> None:
        with suppress(trio.WouldBlock):
            self._ring.send_nowait(True)

    def try_now(self) -> None:
        self.sending.clear()
        self.listening.clear()
        self._pause.cancel()
        self._connection.cancel()

    async def send_all(self) -> None:
        pace = Pace(*self.target.pace)
        while True:
            await pace.wait()
            quiet_until = end_of_quiet(self._settings.quiet_hours, self._clock.now())
            unsent = self._outbox.unsent(self.target.key, self._clock.now())
            due = self._outbox.outdated(self.target.key) if self.target.edits else []
            due += [one for one in unsent if not quiet_until or one.kind == "test"]
            if not due:
                await mailbox.receive(self._bell, self._clock, quiet_until if unsent else None)
                continue
            # What the human is waiting to see goes before a backlog.
            first = min(
                due, key=lambda one: (self._tries[one.code], one.kind == "need" and one.is_open)
            )
            pace.spend()
            async with self._delivering:
                pause = await self._deliver(first)
            if pause:
                with trio.CancelScope() as self._pause:
                    await trio.sleep(pause)

    async def _deliver(self, notification: Notification) -> float:
        """Returns how long to pause."""
        target, ending = self.target, notification.ending
        post = notification.posts.get(target.key)
        try:
            with trio.fail_after(TIMEOUT_SECONDS):
                if post:
                    await target.edit(notification, post.id)
                id = post.id if post else await target.send(notification)
            self.sending.clear()
        except Exception as error:  # whatever it is, the other targets go on
            id, pause = "", self.sending.add(error)
            if target.insists:
                self._tries[notification.code] += 1
                return pause
        self._tries.pop(notification.code, None)
        notification.posts[target.key] = Post(id, ending)
        await self._save()
        return 0

    async def listen(self, hear: Callable[[Target, Heard], Awaitable[Reading]]) -> None:
        guesses = Pace(*GUESSES)

        async def heard(message: Heard) -> Reading:
            await guesses.wait()
            if message.post:  # it may reply to a post whose id is still on its way here
                async with self._delivering:
                    pass
            if (reading := await hear(self.target, message)) is Reading.MEANINGLESS:
                guesses.spend()
            return reading

        # A server that accepts and at once hangs up must not be asked faster than this.
        connections = Pace(5, 15)
        while True:
            await connections.wait()
            with trio.CancelScope() as self._connection:
                try:
                    await self.target.listen(heard, self.listening.clear)
                    raise Problem("it closed the connection")
                except Exception as error:
                    connections.spend()
                    await trio.sleep(self.listening.add(error))


def end_of_quiet(hours: str, now: float) -> float | None:
    """None unless it is quiet now, which is when the end comes sooner than the start."""
    if not hours:
        return None
    start, end = (parse_until(time, now) for time in hours.split("-"))
    return end if end < start else None
