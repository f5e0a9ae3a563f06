"""What the notifier does when, on the virtual clock."""

import itertools
from datetime import datetime

import pytest
import trio

from actors.notifications.digest import digest
from actors.notifications.notification import Ending
from actors.notifications.outbox import Heard, Reading
from actors.standing.summary import completed
from supervisor.config.file import ConfigFile
from supervisor.notify import notifier, web
from supervisor.notify.target import Busy, Target
from supervisor.problem import Problem
from supervisor.web_client import Answer

EVENING, HOUR = datetime(2030, 1, 15, 21).timestamp(), 3600


class Clock:
    def now(self):
        return EVENING + trio.current_time()

    async def sleep_until(self, when):
        await trio.sleep_until(when - EVENING)


class Phone(Target):
    name, pace, hears = "phone", (5, 2), True

    def __init__(self):
        super().__init__("")
        self.shown, self.tries, self.readings, self.failure = [], [], [], lambda _: None
        self.say, self._said = trio.open_memory_channel(1000)
        # How long after showing a message it says that it has.
        self.latency = 0

    async def send(self, notification):
        self.tries.append(trio.current_time())
        if failure := self.failure(notification):
            raise failure
        self.shown.append((trio.current_time(), notification))
        await trio.sleep(self.latency)
        return str(len(self.shown))

    async def listen(self, hear, connected):
        async for heard in self._said:
            self.readings.append((await hear(heard), trio.current_time()))

    @property
    def titles(self):
        return [(round(at), shown.title.removeprefix("heeler: ")) for at, shown in self.shown]


def session(id, state, **fields):
    now = Clock().now()
    summary = dict.fromkeys(
        ("name", "project", "branch", "incident", "detail", "run", "last_words"), ""
    )
    summary |= {"id": id, "agent": "pi", "cwd": f"/{id}", "state": state, "todos": []}
    summary |= {"since": now, "updated": now, "attached": True, "exited": False, "headless": False}
    return (
        completed(summary | {"need": {"needs_you": "question", "gave_up": state}.get(state, "")})
        | fields
    )


@pytest.fixture
def start(tmp_path, monkeypatch):
    async def inline(work, *arguments):
        return work(*arguments)

    async def pass_on(notification, save):
        return Ending("Delivered.", "done")

    # The virtual clock would leap while a thread works.
    monkeypatch.setattr(trio.to_thread, "run_sync", inline)

    async def start(nursery, settings="", live=()):
        phone, path = Phone(), tmp_path / "config.toml"
        monkeypatch.setattr(notifier.targets, "of", lambda *_: [phone])
        path.write_text(f"[notify]\n{settings}")
        started = notifier.Notifier(
            Clock(), ConfigFile(path), tmp_path / "journal", lambda: list(live), pass_on
        )
        nursery.start_soon(started.run)
        await trio.sleep(0.001)
        return started, phone

    return start


async def test_after_an_hours_outage_what_still_matters_is_sent_at_the_channels_pace(
    start, nursery, autojump_clock
):
    told, phone = await start(nursery)
    phone.failure = lambda _: trio.current_time() < HOUR and Problem("no connection")
    for number in range(60):
        told.observe(session(f"s{number}", "needs_you"))
    await trio.sleep(HOUR / 2)
    assert told.problems == ["notifications can't be sent by phone: no connection"]
    for number in range(10):
        told.observe(session(f"s{number}", "working"))
    await trio.sleep(HOUR)
    assert sorted(title for _, title in phone.titles) == [f"s{n} asks" for n in range(10, 60)]
    times = [at for at, _ in phone.titles]
    assert (times[0] <= HOUR + 120, times[-1] - times[0], told.problems) == (True, 45 * 2, [])
    pauses = [round(b - a) for a, b in itertools.pairwise(phone.tries[:10])]
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 120, 120]


async def test_a_channels_own_wait_is_kept_and_one_that_it_refuses_blocks_no_other(
    start, nursery, autojump_clock
):
    told, phone = await start(nursery)
    phone.failure = lambda one: "bad" in one.title and Busy("HTTP 429", 500)
    told.observe(session("bad", "gave_up"))
    told.observe(session("good", "needs_you"))
    await trio.sleep(HOUR)
    assert phone.titles == [(500, "good asks")]


async def test_quiet_hours_hold_what_still_matters_until_morning(start, nursery, autojump_clock):
    told, phone = await start(nursery, 'quiet_hours = "22:00-7:00"')
    told.observe(session("early", "gave_up"))
    await trio.sleep(2 * HOUR)
    for id in ("late", "brief"):
        told.observe(session(id, "gave_up"))
    await trio.sleep(3 * HOUR)
    told.observe(session("brief", "working"))
    await trio.sleep(12 * HOUR)
    assert phone.titles == [(0, "early gave up"), (10 * HOUR, "late gave up")]


async def test_guessing_is_slowed_and_the_right_answer_still_counts(start, nursery, autojump_clock):
    told, phone = await start(nursery)
    told.observe(session("a", "needs_you"))
    await trio.sleep(100)
    for text in (*(f"guess{n % 10} yes" for n in range(30)), f"{phone.shown[0][1].code} yes"):
        phone.say.send_nowait(Heard(text))
    await trio.sleep(HOUR)
    assert [reading for reading, _ in phone.readings] == [Reading.MEANINGLESS] * 30 + [
        Reading.ANSWER
    ]
    assert round(phone.readings[-1][1]) == 100 + 21 * 10


async def test_a_question_can_be_answered_long_after_its_agent_left(start, nursery, autojump_clock):
    told, phone = await start(nursery)
    left = session("a", "needs_you", attached=False)
    told.observe(left)
    await trio.sleep(20 * HOUR)
    told.observe(session("b", "gave_up"))
    told.observe(left | {"updated": Clock().now()})
    phone.say.send_nowait(Heard(f"{phone.shown[0][1].code} yes"))
    await trio.sleep(HOUR)
    assert phone.readings[0][0] is Reading.ANSWER
    assert [title for _, title in phone.titles] == ["a asks", "b gave up"]


async def test_one_digest_follows_the_last_detached_run_even_across_a_restart(
    start, nursery, autojump_clock
):
    def run(id, state):
        return session(id, state, detached=True, run=id)

    async with trio.open_nursery() as first_daemon:
        told, phone = await start(first_daemon)
        for summary in (run("a", "working"), run("b", "queued"), session("tui", "working")):
            told.observe(summary)
        await trio.sleep(HOUR)
        told.observe(run("a", "verified"))
        told.observe(run("b", "lost"))
        await trio.sleep(1)
        told.observe(run("b", "working"))
        await trio.sleep(HOUR)
        first_daemon.cancel_scope.cancel()
    assert phone.titles == []
    told, phone = await start(nursery, live=[run("a", "verified"), run("b", "claimed")])
    await trio.sleep(24 * HOUR)
    assert phone.titles == [(2 * HOUR + 61, "1 verified, 1 claimed, nothing needs you")]


@pytest.mark.parametrize("held_by", ["quiet hours", "an outage"])
async def test_a_digest_that_was_held_up_is_still_true(start, nursery, autojump_clock, held_by):
    live = [session("r", "working", detached=True, run="r")]
    quiet = 'quiet_hours = "22:00-7:00"' * (held_by == "quiet hours")
    told, phone = await start(nursery, quiet, live)
    phone.failure = lambda _: not quiet and trio.current_time() < 10 * HOUR and Problem("down")
    told.observe(live[0])
    await trio.sleep(2 * HOUR)
    live[0] = session("r", "verified", detached=True, run="r")
    told.observe(live[0])
    await trio.sleep(2 * HOUR)
    live.append(session("tui", "gave_up"))
    told.observe(live[1])
    await trio.sleep(12 * HOUR)
    assert sorted(title for _, title in phone.titles) == [
        "1 verified, 1 waiting for you",
        "tui gave up",
    ]


async def test_any_failure_of_a_target_is_its_own_and_is_not_quoted(start, nursery, autojump_clock):
    told, phone = await start(nursery)
    phone.failure = lambda _: trio.current_time() < 10 and OSError("tk_secret")
    told.observe(session("a", "gave_up"))
    await trio.sleep(5)
    assert told.problems == ["notifications can't be sent by phone: it failed with OSError"]
    await trio.sleep(HOUR)
    assert phone.titles == [(15, "a gave up")]


async def test_a_digest_comes_each_day_even_with_nothing_to_say(start, nursery, autojump_clock):
    _, phone = await start(nursery, 'digest_at = "07:30"')
    await trio.sleep(48 * HOUR)
    assert phone.titles == [(hours * HOUR, "nothing needs you") for hours in (10.5, 34.5)]


async def test_a_digest_has_outcomes_diffstats_costs_and_what_waits(autojump_clock):
    tokens = {"input": 1000, "cache_read": 0, "cache_write": 0, "output": 500, "estimate": False}
    summaries = [
        session("dates", "verified", usage=tokens | {"cost": 1.5, "estimate": True}),
        session("docs", "needs_you", usage=tokens | {"cost": None}),
        session("slow", "waiting"),
        session("yesterday", "verified", since=0),
    ]
    changes = {"dates": {"compared": True, "diffstat": {"files": 2, "added": 14, "removed": 3}}}
    assert digest(summaries, changes, since=1) == (
        "heeler: 1 verified, 1 still going, 1 waiting for you",
        [
            "docs asks · 1,500 tokens",
            "dates: verified · 2 files, +14 -3 · est. $1.50\nslow: waiting",
            "In all: est. $1.50 and 1,500 tokens",
        ],
    )


async def test_the_heartbeat_beats_only_while_there_is_work(
    start, nursery, autojump_clock, monkeypatch
):
    beats = []

    async def request(method, url):
        beats.append(round(trio.current_time()))
        return Answer(200, {}, b"", True)

    monkeypatch.setattr(web, "request", request)
    told, _ = await start(nursery, 'heartbeat_url = "http://127.0.0.1:1/"')
    for state in ("working", "waiting", "verified"):
        await trio.sleep(500)
        told.observe(session("a", state))
    await trio.sleep(HOUR)
    assert beats == [500, 800, 1100, 1400]


async def test_with_nothing_due_there_is_no_timer(start, nursery, autojump_clock):
    told, _ = await start(nursery)
    told.observe(session("a", "gave_up"))
    await trio.sleep(HOUR)
    assert trio.lowlevel.current_statistics().seconds_to_next_deadline == float("inf")


async def test_a_reply_that_overtakes_the_receipt_of_its_message_is_an_answer(
    start, nursery, autojump_clock
):
    told, phone = await start(nursery, "after_seconds = 0")
    phone.latency = 5
    told.observe(session("a", "needs_you"))
    await trio.sleep(1)
    phone.say.send_nowait(Heard("SQLite", post="1"))
    await trio.sleep(HOUR)
    assert [reading for reading, _ in phone.readings] == [Reading.ANSWER]
