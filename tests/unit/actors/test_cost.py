"""The tally of a session, its caps, and the reserve of a quota."""

import pytest
import trio
from msgspec.structs import replace

from actors.fleet import quotas
from actors.messages import events as ev
from actors.messages.agent import Can, Model
from actors.messages.effects import Abort, CompactHistory
from actors.messages.usage import Meter, Quota, Usage, Window
from actors.standing.exit_codes import leftover
from tests.harness.rig import MODEL, NOON

NO_GATE = {"enabled": False}
HOUR = 3600
RESERVE = {"reserve_percent": 20}
DONE = "Done. All tests pass."


def turn(tokens, cost=None, meter="first"):
    """`tokens` and `cost` are all that the meter has counted."""
    return ev.Turn(meter=Meter(meter, Usage(input=tokens, cost=cost)))


def window(percent, hours=2, minutes=300, model=MODEL):
    return ev.Used(quota=Quota(model, (Window(minutes, percent, NOON + hours * HOUR),)))


def exit_code(rig):
    return leftover(rig.summary, seen_to_end=True).code


async def blocked(rig, event=None):
    return bool((await rig.send(event or ev.Request(priced=True))).block)


async def test_a_reading_that_is_repeated_or_lost_changes_nothing_and_a_new_meter_adds(start):
    rig = await start()
    for event in (turn(100, 0.1), turn(100, 0.1), turn(300, 0.3), turn(50, 0.05, "second")):
        await rig.send(event)
    await rig.send(turn(400, 0.4))
    await rig.prompt()
    assert (rig.summary["usage"]["input"], rig.summary["usage"]["cost"]) == (450, 0.45)


async def test_the_tally_survives_a_kill_and_catches_up_with_what_the_daemon_missed(start):
    rig = await start()
    await rig.send(turn(100))
    await rig.daemon.kill()
    await rig.daemon.start()
    assert rig.summary["usage"]["input"] == 100
    await rig.attach(again=True, busy=True, meter=turn(700).meter)
    assert rig.summary["usage"]["input"] == 700


async def test_only_a_session_with_a_cap_has_to_wait_for_verdicts(start):
    free, capped = await start(gate=NO_GATE), await start(gate=NO_GATE, budget={"max_cost": 1})
    assert (free.view.capped, bool(free.view.open_window)) == (False, True)
    assert (capped.view.capped, capped.view.open_window) == (True, 0)


@pytest.mark.parametrize("kind", ["input", "cache_read", "cache_write", "output"])
async def test_each_kind_of_token_counts_against_the_cap(start, kind):
    rig = await start(budget={"max_tokens": 1000})
    await rig.send(ev.Turn(meter=Meter("m", Usage(**{kind: 999}))))
    assert not await blocked(rig)
    await rig.send(ev.Turn(meter=Meter("m", Usage(**{kind: 1000}))))
    assert await blocked(rig)


@pytest.mark.parametrize("unstall", [{}, {"enabled": False}, {"shadow": True}])
async def test_a_cap_stops_the_run_and_leaves_it_to_the_human(start, unstall):
    rig = await start(headless=True, gate=NO_GATE, budget={"max_cost": 1}, unstall=unstall)
    await rig.send(turn(100, 1.25))
    assert await blocked(rig, ev.ToolCall("bash"))
    assert await blocked(rig)
    await rig.stop(reason="interrupted")
    assert (rig.summary["need"], exit_code(rig), rig.in_inbox) == ("budget", 10, True)
    assert "an estimated $1.25, and its cap is $1.00" in rig.summary["detail"]
    assert not (rig.nudges or rig.questions or rig.having(Abort))


async def test_an_agent_that_asks_before_no_request_is_aborted_at_its_next_call(start):
    rig = await start(can=set(Can) - {Can.HOLD_REQUEST}, gate=NO_GATE, budget={"max_tokens": 10})
    await rig.send(turn(100))
    assert not rig.having(Abort)
    assert await blocked(rig, ev.ToolCall("bash"))
    assert len(rig.having(Abort)) == 1
    await rig.stop(reason="interrupted")
    assert rig.summary["need"] == "budget"


async def test_an_agent_that_cannot_be_stopped_has_every_call_blocked_and_is_reported_once(start):
    rig = await start(can={Can.RUN_CHECK}, gate=NO_GATE, budget={"max_tokens": 10})
    for tokens in (100, 200, 300):
        await rig.send(turn(tokens))
        assert await blocked(rig, ev.ToolCall("bash", digest=str(tokens)))
    assert (rig.summary["need"], len(rig.noted("stuck"))) == ("stuck", 1)
    await rig.stop(DONE)
    assert rig.summary["need"] == "budget"


async def test_a_subagent_that_passes_the_cap_gets_the_run_aborted(start):
    rig = await start(gate=NO_GATE, budget={"max_tokens": 1000})
    await rig.send(ev.ToolCall("task"))
    await rig.send(ev.Used(turn(999).meter))
    assert not rig.having(Abort)
    await rig.send(ev.Used(turn(1200).meter))
    assert len(rig.having(Abort)) == 1


async def test_a_task_whose_last_reply_passes_the_cap_is_still_verified(start):
    rig = await start(
        headless=True, gate=NO_GATE, budget={"max_tokens": 10}, check={"command": "true"}
    )
    rig.exit_codes.append(0)
    await rig.send(turn(100))
    await rig.send(window(50))
    await rig.stop(DONE)
    assert (rig.summary["state"], rig.having(Abort)) == ("verified", [])


async def test_a_stall_at_the_cap_is_not_nudged(start):
    rig = await start(budget={"max_tokens": 10})
    await rig.send(turn(100))
    await rig.stop("")
    assert (rig.nudges, rig.summary["need"]) == ([], "budget")


async def test_a_raised_cap_lets_it_go_on_and_outlasts_the_daemon(start):
    rig = await start(budget={"max_cost": 1})
    await rig.send(turn(100, 1.25))
    assert await blocked(rig)
    await rig.stop(reason="interrupted")
    plain = await rig.order("resume")
    assert plain.refused
    assert "--max-cost N" in plain.text
    assert "already used $1.25" in (await rig.order("max-cost", "1.1")).text
    assert not (await rig.order("max-cost", "2")).refused
    await rig.order("resume")
    assert len(rig.nudges) == 1
    await rig.daemon.kill()
    await rig.daemon.start()
    await rig.attach(again=True, busy=True)
    assert not await blocked(rig)
    await rig.send(turn(200, 2))
    assert await blocked(rig)


async def test_a_start_with_another_cap_overrides_one_that_was_raised(start):
    rig = await start(budget={"max_tokens": 10})
    await rig.order("max-tokens", "500")
    rig.settings = replace(rig.settings, budget=replace(rig.settings.budget, max_tokens=9000))
    await rig.prompt()
    assert rig.summary["usage"]["max_tokens"] == 9000


@pytest.mark.parametrize("text", ["", "five", "-1", "nan", "inf", "1e400", "$5", "9" * 5000])
@pytest.mark.parametrize("order", ["max-cost", "max-tokens"])
async def test_a_cap_that_is_no_number_is_refused(start, order, text):
    rig = await start()
    assert (await rig.order(order, text)).refused
    assert rig.summary["usage"] is None


async def test_a_cap_with_no_figures_stops_the_run_until_it_is_lifted(start):
    money, tokens = await start(budget={"max_cost": 1}), await start(budget={"max_tokens": 99})
    assert await blocked(money, ev.Request(priced=False))
    assert not await blocked(tokens, ev.Request(priced=False))
    await tokens.send(ev.Turn(ok=False))
    assert not await blocked(tokens)
    await tokens.send(ev.Turn())
    assert await blocked(tokens)
    for rig, order in ((money, "max-cost"), (tokens, "max-tokens")):
        await rig.stop(reason="interrupted")
        assert f"can't be kept; `heeler resume SESSION --{order} 0`" in rig.summary["detail"]
        await rig.order(order, "0")
        await rig.order("resume")
        assert (len(rig.nudges), rig.view.capped) == (1, False)


async def test_a_reply_whose_tokens_came_ahead_of_it_is_not_taken_for_one_with_none(start):
    rig = await start(budget={"max_tokens": 1000})
    await rig.send(ev.Used(turn(200).meter))
    await rig.send(ev.Turn(tokens=100, meter=turn(100).meter))
    assert not await blocked(rig)


async def test_a_nudge_waits_for_the_reset_that_another_session_heard_of(start, autojump_clock):
    other, rig = await start(), await start(quota=RESERVE)
    await other.send(window(80))
    await rig.stop("")
    assert rig.summary["state"] == "waiting"
    assert "the five-hour window is 80% used until 14:00" in rig.summary["detail"]
    assert await rig.next_nudge() == pytest.approx(2 * HOUR + 60, abs=1)


@pytest.mark.parametrize(
    ("settings", "heard"),
    [
        ({}, window(99)),
        (RESERVE, window(79.9)),
        (RESERVE, window(99, hours=-1)),
        (RESERVE, window(99, model=replace(MODEL, account="another"))),
    ],
)
async def test_nothing_is_held_back_outside_the_reserve(start, autojump_clock, settings, heard):
    rig = await start(quota=settings)
    await rig.send(heard)
    await rig.stop("")
    assert len(rig.nudges) == 1


async def test_the_later_of_two_full_windows_is_waited_for(start, autojump_clock):
    rig = await start(quota=RESERVE)
    await rig.send(window(90, hours=30, minutes=10080))
    await rig.send(window(90))
    await rig.stop("")
    assert (rig.summary["until"], rig.in_inbox) == (NOON + 30 * HOUR + 60, True)


async def test_what_was_held_back_is_done_after_the_reset(start, autojump_clock):
    red = await start(quota=RESERVE, gate=NO_GATE, check={"command": "make test"})
    full = await start(quota=RESERVE)
    red.exit_codes.append(1)
    await red.tool(kind="write")
    await red.send(window(90))
    await red.stop(DONE)
    await full.error("400 prompt is too long")
    await red.order("resume")
    assert not (red.nudges or full.having(CompactHistory))
    await trio.sleep(3 * HOUR)
    assert "the check's output" in red.nudges[0]
    assert len(full.having(CompactHistory)) == 1


async def test_the_reserve_is_the_humans_to_use(start, autojump_clock):
    rig = await start(quota=RESERVE, gate=NO_GATE)
    await rig.send(window(95))
    await rig.stop("")
    await rig.order("reply", "go on")
    assert (rig.words, await blocked(rig), await rig.tool()) == (["go on"], False, "")


async def test_a_headless_run_that_cannot_wait_for_the_reset_ends_at_a_quota(start, autojump_clock):
    rig = await start(headless=True, quota=RESERVE)
    await rig.send(window(95))
    await rig.stop("")
    assert (rig.nudges, exit_code(rig)) == ([], 12)


async def test_a_session_that_has_made_no_request_goes_by_its_agents_accounts(
    start, autojump_clock
):
    await (await start()).send(window(95))
    moment = (await start(prompt=False, quota=RESERVE)).session.moment
    assert quotas.held_back(moment, Model()).until == NOON + 2 * HOUR + 60
    stranger = replace(moment.context, agent=replace(moment.context.agent, name="another"))
    assert quotas.held_back(replace(moment, context=stranger), Model()) is None


async def test_a_reset_that_is_later_than_its_window_is_long_is_not_believed(start, autojump_clock):
    rig = await start(quota=RESERVE)
    await rig.send(window(95, hours=5000))
    await rig.stop("")
    assert rig.summary["until"] == pytest.approx(NOON + 5 * HOUR + 60, abs=1)
