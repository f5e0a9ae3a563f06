"""Makes a notification of each matter that is due, and has answers passed on.

    sessions ──► Alerts ──► Outbox ◄──► a Courier for each target ◄──► the human
        ▲                     │
        └───── an answer ─────┘

With no target and nothing due, nothing here has a timer.
"""

import secrets
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import structlog
import trio

from actors.fleet import mailbox
from actors.fleet.attention import Alerts, inbox, matter_of, needs_human, occasion_of
from actors.messages.clock import Clock
from actors.notifications.notification import (
    Ending,
    Notification,
    about_need,
    about_night,
    for_a_test,
)
from actors.notifications.outbox import (
    CODE_LENGTH,
    CODE_LETTERS,
    Heard,
    Outbox,
    Reading,
)
from actors.standing.summary import UNDER_WAY, Summary, unattached
from supervisor.config.file import ConfigFile
from supervisor.config.layers import NotifySettings
from supervisor.journal import reader
from supervisor.notify import digests, targets
from supervisor.notify.courier import Courier, end_of_quiet
from supervisor.notify.heartbeat import Heartbeat
from supervisor.notify.kept import KeptFile
from supervisor.notify.target import Target
from supervisor.problem import Problem
from supervisor.wire.messages import Delivery, Tested

# Only reached while the notifier is waiting to be restarted.
MAX_UNREAD = 10_000

log = structlog.get_logger()


class Notifier:
    def __init__(
        self,
        clock: Clock,
        config: ConfigFile,
        journal: Path,
        live: Callable[[], list[Summary]],
        pass_on: Callable[[Notification, Callable[[], Awaitable[None]]], Awaitable[Ending]],
    ) -> None:
        """`live` gives the sessions in memory, and `pass_on` gives them a notification's answer."""
        self._clock, self._config, self._journal = clock, config, journal
        self._live, self._pass_on = live, pass_on
        self._file = KeptFile(journal.with_name("notifications.json"), clock.now())
        self._outbox, self._alerts = Outbox(self._file.kept), Alerts(self._file.kept.announced)
        self._unread: deque[Summary] = deque(maxlen=MAX_UNREAD)
        # Whether each session that is under way is a detached run. A run counts once.
        self._busy: dict[str, bool] = {}
        self._ring, self._bell = trio.open_memory_channel[bool](1)
        self._settings: NotifySettings | None = None
        self._couriers: list[Courier] = []
        self._heartbeat = Heartbeat()
        self._caught_up = self._news = False
        config.watchers.append(self._wake)

    @property
    def problems(self) -> list[str]:
        failures = [problem for courier in self._couriers for problem in courier.problems]
        faults = targets.faults(self._config.daemon_settings().notify)
        return [*faults, *failures, *self._heartbeat.problems]

    def observe(self, summary: Summary) -> None:
        """A session calls this, so it does nothing that could fail."""
        id, key = summary["id"], summary["run"] if summary["detached"] else summary["id"]
        if (summary["state"] in UNDER_WAY) != (key in self._busy):
            if self._busy.pop(key, None) is None:
                self._busy[key] = summary["detached"]
            self._wake()
        known = self._alerts.knows(id) or self._outbox.is_about(id)
        if needs_human(summary) or self._unread or known:
            self._unread.append(summary)
            self._wake()

    async def test(self, code: str) -> Tested:
        """With no code, starts a test. Either way, says how far it has got."""
        while self._settings != self._config.daemon_settings().notify:  # noqa: ASYNC110
            await trio.sleep(0.02)
        if not code:
            self._outbox.add(for_a_test(code := self._new_code(), self._clock.now()))
            for courier in self._couriers:
                courier.try_now()
            self._wake()
        test = self._outbox.kept.notifications.get(code)
        deliveries = [
            Delivery(
                courier.target.name,
                sent=bool(test and courier.target.key in test.posts),
                problem=courier.sending.reason or courier.listening.reason,
            )
            for courier in self._couriers
        ]
        return Tested(code, deliveries, answered=bool(test and test.answer))

    async def run(self) -> None:
        await self._catch_up()
        self._settings, channels = None, trio.CancelScope()
        async with trio.open_nursery() as self._nursery:
            for notification in self._outbox.unfinished():
                self._nursery.start_soon(self._finish, notification)
            while True:
                if (settings := self._config.daemon_settings().notify) != self._settings:
                    channels.cancel()
                    channels = await self._nursery.start(self._run_channels, settings)
                self._heartbeat.follow(busy=bool(self._busy))
                due = [self._announce(settings), await self._sum_up(settings)]
                await self._file.save()
                for courier in self._couriers:
                    courier.wake()
                soonest = min((when for when in due if when is not None), default=None)
                await mailbox.receive(self._bell, self._clock, soonest)

    async def _catch_up(self) -> None:
        """With what the last daemon had no time for. Those it left attached speak up anyway."""
        if self._caught_up:
            return
        since = self._outbox.kept.announced - self._config.daemon_settings().notify.after_seconds
        ids = self._outbox.sessions
        with suppress(Problem):  # `status` says what is wrong with the journal
            saved = await trio.to_thread.run_sync(
                lambda: [*reader.needy(self._journal, since), *reader.with_ids(self._journal, ids)]
            )
            self._unread.extendleft(unattached(one) for one in saved if not one["attached"])
        self._caught_up = True

    async def _run_channels(
        self, settings: NotifySettings, task_status: trio.TaskStatus[trio.CancelScope]
    ) -> None:
        # Importing a target takes long enough to delay every session's verdicts.
        found = await trio.to_thread.run_sync(targets.of, settings, self._config.path)
        self._settings = settings
        self._couriers = [
            Courier(target, settings, self._outbox, self._clock, self._file.save)
            for target in found
        ]
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._heartbeat.run, settings)
            for courier in self._couriers:
                nursery.start_soon(courier.send_all)
                if courier.target.hears:
                    nursery.start_soon(courier.listen, self._hear)
            task_status.started(nursery.cancel_scope)

    def _announce(self, settings: NotifySettings) -> float | None:
        """Returns when the next matter is due."""
        self._read()
        now = self._clock.now()
        for entry in self._alerts.take_due(now, settings.after_seconds):
            self._outbox.kept.announced = now
            self._tell(entry)
        return self._alerts.next_due(settings.after_seconds)

    def _tell(self, entry: list[Summary]) -> None:
        if not self._outbox.has(matter_of(entry[0]) or ""):
            self._outbox.add(about_need(self._new_code(), entry, self._clock.now()))
            self._news = True

    async def _sum_up(self, settings: NotifySettings) -> float | None:
        """Returns when the next digest is due."""
        kept, now, running = self._outbox.kept, self._clock.now(), any(self._busy.values())
        if self._news:  # a digest that an outage holds up must not say that nothing needs them
            self._news = False
            unsent = [one for c in self._couriers for one in self._outbox.unsent(c.target.key, now)]
            for old in {one.code: one for one in unsent if one.kind == "digest"}.values():
                new = await self._digest(old.since)
                old.title, old.parts, old.brief = new.title, new.parts, new.brief
        due = digests.next_due(kept, settings, now, running=running)
        if due is None or due > now:
            return due
        if morning := end_of_quiet(settings.quiet_hours, now):
            return morning
        self._outbox.add(await self._digest(kept.digested))
        digests.made(kept, now)
        return digests.next_due(kept, settings, now, running=running)

    async def _digest(self, since: float) -> Notification:
        title, parts = await trio.to_thread.run_sync(
            digests.compose, self._journal, self._live(), since
        )
        return about_night(self._new_code(), title, parts, since, self._clock.now())

    async def _hear(self, target: Target, heard: Heard) -> Reading:
        if self._config.daemon_settings().notify != self._settings:
            # The human may have just taken this channel away. If not, it is heard again.
            await trio.sleep_forever()
        self._read()
        reading, notification = self._outbox.hear(target.key, heard)
        if reading is Reading.MEANINGLESS:
            # Its words may be a mistyped code, so they aren't logged.
            log.warning("ignored a message that answers nothing", target=target.name)
        if notification and reading is Reading.ANSWER:
            log.info("answered", target=target.name, sessions=list(notification.waiting))
            self._nursery.start_soon(self._finish, notification)
        await self._file.save()
        self._wake()
        return reading

    async def _finish(self, notification: Notification) -> None:
        await self._file.save()
        if notification.kind == "test":
            ending = Ending("Your answer came back, so answers work.", "done")
        else:
            ending = await self._pass_on(notification, self._file.save)
        self._read()
        answered = notification.waiting if ending.kind == "done" else {}
        self._outbox.end(notification, ending)
        # Its code is used up, so whoever still waits needs another.
        having = self._alerts.having(notification.matter)
        for entry in inbox(one for one in having if answered.get(one["id"]) != occasion_of(one)):
            self._tell(entry)
        self._wake()

    def _read(self) -> None:
        while self._unread:
            summary = self._unread.popleft()
            self._alerts.observe(summary)
            self._outbox.observe(summary)

    def _new_code(self) -> str:
        while True:
            code = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))
            if code not in self._outbox.kept.notifications:
                return code

    def _wake(self) -> None:
        with suppress(trio.WouldBlock):
            self._ring.send_nowait(True)
