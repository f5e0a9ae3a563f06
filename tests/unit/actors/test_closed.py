"""Sessions with no agent, for which a stand-in speaks, and the queue of detached runs."""

import pytest
import trio
from msgspec.structs import replace

from actors.fleet.queue import Queue
from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Send
from actors.unstall import texts
from actors.unstall.state import RETURN_SECONDS, Need
from supervisor.runs import stand_in

KILLED = ev.Ended(killed=True, revive=True)
TWO_HOURS = "You've hit your usage limit. Try again in 2 hours."


async def kept(start, **options):
    return await start(headless=True, kept_run="r1", gate={"enabled": False}, **options)


async def stand_in_for(rig, ended):
    """A stand-in takes a `send`, but the prompt comes only from the agent that it starts."""
    rig.own = getattr(rig, "own", rig.agent)
    if rig.summary["attached"]:
        await rig.vanish()
    rig.agent, rig.obeys = replace(rig.own, can=stand_in.CAN, stand_in=True), False
    await rig.attach(again=not ended.unstarted, ended=ended)


async def reopen(rig):
    rig.agent = rig.own
    await rig.attach()
    await rig.prompt(text=rig.having(Send)[-1].text)


async def sent_after(rig):
    began, count = trio.current_time(), len(rig.nudges)
    await rig.next_nudge()
    assert len(rig.nudges) == count + 1
    return round(trio.current_time() - began)


@pytest.fixture(autouse=True)
def no_prompt_follows_a_send(monkeypatch):
    async def carry_out(rig, order):
        rig.sent_at.append(trio.current_time())

    monkeypatch.setattr("tests.harness.rig.Rig.carry_out", carry_out)


async def test_a_dead_agent_is_revived_three_times_with_back_off(start, autojump_clock):
    rig, pauses = await kept(start, unstall={"max_consecutive": 10}), []
    for _ in range(3):
        await stand_in_for(rig, KILLED)
        pauses.append(await sent_after(rig))
        await reopen(rig)
    await stand_in_for(rig, KILLED)
    assert (pauses, rig.phase.need, rig.view.settled) == ([1, 5, 25], Need.GAVE_UP, True)
    assert all(texts.CRASHED in nudge for nudge in rig.nudges)
    assert rig.noted("prompt") == ["the request"]


async def test_progress_earns_more_revivals_but_not_past_the_ceiling(start, autojump_clock):
    rig = await kept(start, unstall={"max_per_prompt": 6})
    for number in range(6):
        await stand_in_for(rig, KILLED)
        assert await sent_after(rig) == 1
        await reopen(rig)
        await rig.tool(f"step {number}", f"result {number}")
    await stand_in_for(rig, KILLED)
    assert rig.phase.need is Need.GAVE_UP


@pytest.mark.parametrize(
    ("before", "ended"),
    [
        (None, ev.Ended(killed=True)),
        (None, ev.Ended(revive=True)),
        (None, replace(KILLED, obstacle="its folder has gone")),
        (ev.Stop("s", "aborted"), KILLED),
        (ev.Stop("s", text="May I drop the table?"), KILLED),
        (ev.Leaving("SIGINT"), KILLED),
        (ev.Prompt("human", "Stop. Do nothing more."), KILLED),
        (ev.Command("pause"), KILLED),
        (ev.Command("cancel"), KILLED),
    ],
)
async def test_nothing_is_revived_against_the_humans_will(start, autojump_clock, before, ended):
    rig = await kept(start)
    if before:
        await rig.send(before)
    await stand_in_for(rig, ended)
    await trio.sleep(3600)
    assert (rig.having(Send), rig.view.settled) == ([], True)


async def test_a_wait_goes_on_through_the_death_of_everything(start, autojump_clock):
    rig = await kept(start, recovery={"headless_wait_seconds": 86400})
    await rig.error(TWO_HOURS)
    await trio.sleep(3600)
    for _ in range(2):
        await rig.daemon.kill()
        await rig.daemon.start()
        await stand_in_for(rig, KILLED)
    assert (await sent_after(rig), texts.CRASHED in rig.nudges[0]) == (3660, False)


async def test_an_agent_that_exits_at_a_limit_is_reopened_at_the_reset(start, autojump_clock):
    rig = await kept(start, can={Can.RUN_CHECK}, recovery={"headless_wait_seconds": 86400})
    await rig.error(TWO_HOURS, open=False)
    assert not rig.in_inbox
    await rig.leave()
    await stand_in_for(rig, ev.Ended())
    assert await sent_after(rig) == 7260


async def test_a_stand_in_never_displaces_an_agent(start):
    rig = await kept(start)
    agent, rig.agent = rig.session, replace(rig.agent, stand_in=True)
    with pytest.raises(AssertionError, match="the session has an agent"):
        await rig.attach(again=True, ended=KILLED)
    assert (agent.summary()["state"], agent.summary()["stand_in"]) == ("working", False)


async def submit(start, count):
    rigs = []
    for number in range(count):
        options = {"kept_run": f"r{number}", "submitted": float(number), "headless": True}
        options["recovery"] = {"headless_wait_seconds": 86400}
        rigs.append(await start(prompt=False, attach=False, **options))
        rigs[-1].own, rigs[-1].agent = rigs[-1].agent, replace(rigs[-1].agent, stand_in=True)
        await rigs[-1].attach(ended=ev.Ended(unstarted=True))
        if rigs[-1].nudges:
            await reopen(rigs[-1])
    return rigs


def states(rigs):
    return [rig.summary["state"] for rig in rigs]


async def test_a_run_that_waits_frees_its_place_and_needs_one_to_go_on(start, autojump_clock):
    first, second, third, fourth = rigs = await submit(start, 4)
    assert states(rigs) == ["working", "working", "queued", "queued"]
    for rig in rigs:
        rig.settings = replace(rig.settings, watchdog=type(rig.settings.watchdog)(0, 0))
    await first.error(TWO_HOURS)
    await reopen(third)
    await trio.sleep(7300)
    assert states(rigs) == ["queued", "working", "working", "queued"]
    await second.stop("Which cache?")
    assert (len(first.nudges), fourth.nudges) == (2, [])


@pytest.mark.parametrize(("away", "state"), [(1, "working"), (RETURN_SECONDS + 1, "queued")])
async def test_a_crashed_run_keeps_its_place_only_if_it_is_soon_back(
    start, autojump_clock, away, state
):
    first, _, third = await submit(start, 3)
    await first.vanish()
    await trio.sleep(away)
    await stand_in_for(first, KILLED)
    await trio.sleep(2)
    assert set(states([first, third])) == {"working", "queued"}
    assert first.summary["state"] == state


async def test_the_humans_answer_needs_no_place(start):
    first, *_ = rigs = await submit(start, 3)
    await first.stop("Which cache?")
    await first.order("reply", "Redis")
    assert (first.words, states(rigs)) == (["Redis"], ["working"] * 3)


async def test_a_restart_of_the_daemon_admits_nobody_in_a_working_runs_place(start, autojump_clock):
    first, second, third = await submit(start, 3)
    await first.daemon.kill()
    await first.daemon.start()
    await third.attach(ended=ev.Ended(unstarted=True))
    await first.attach(again=True, busy=True)
    assert third.nudges == []
    assert (await sent_after(third), second.summary["state"]) == (RETURN_SECONDS, "lost")


async def test_the_queue_outlasts_a_crash_of_its_actor(start, autojump_clock, monkeypatch):
    first, _, third = await submit(start, 3)
    admit = Queue.admit

    def fail_once(*_):
        monkeypatch.setattr(Queue, "admit", admit)
        raise RuntimeError("a bug")

    monkeypatch.setattr(Queue, "admit", fail_once)
    await first.stop("Which cache?")
    assert (Queue.admit, await sent_after(third), third.nudges) == (admit, 0, [""])


BY_HAND = ev.Ended(killed=True, by_hand=True)


async def test_a_nudge_that_was_due_does_not_overtake_the_humans_reply(start, autojump_clock):
    rig = await kept(start, can={Can.RUN_CHECK})
    await rig.error("529 Overloaded", open=False)
    await rig.vanish()
    await stand_in_for(rig, ev.Ended())
    await rig.vanish()
    await trio.sleep(60)
    await stand_in_for(rig, BY_HAND)
    await rig.order("reply", "Stop, do not deploy")
    assert (rig.nudges, rig.words) == ([], ["Stop, do not deploy"])


async def test_an_answer_to_an_earlier_question_does_not_reopen_a_lost_session(start):
    rig = await kept(start)
    await rig.stop("May I drop the table?")
    about = rig.summary["about"]
    await rig.prompt(text="no")
    await stand_in_for(rig, BY_HAND)
    assert ((await rig.order("reply", "yes", about)).refused, rig.words) == (True, [])


@pytest.mark.parametrize(("answer", "blocked"), [("approve", False), ("reject", True)])
async def test_a_late_answer_to_a_plan_is_the_humans_word_and_no_nudge(start, answer, blocked):
    options = {"gate": {"approval": "ask"}, "unstall": {"enabled": False}}
    rig = await start(headless=True, kept_run="r1", **options)
    await rig.plan("drop it")
    await rig.vanish()
    assert (await rig.order(answer)).refused
    await stand_in_for(rig, BY_HAND)
    assert "drop it" in (await rig.order(answer)).text
    await reopen(rig)
    assert (len(rig.words), bool(await rig.tool())) == (1, blocked)


async def test_a_run_with_an_undelivered_message_still_gets_a_place(start, autojump_clock):
    [rig] = await submit(start, 1)
    await rig.order("reply", "and add a test")
    await stand_in_for(rig, KILLED)
    assert (await sent_after(rig), rig.summary["need"]) == (1, "undelivered")
