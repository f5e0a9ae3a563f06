import itertools

import msgspec
import pytest
import trio

from actors.fleet.accounts import LEASE_SECONDS, STAGGER_SECONDS, Incidents
from actors.messages import events as ev
from actors.messages.actions import Compact
from actors.messages.agent import Can
from actors.messages.chain import Chain
from actors.messages.effects import CompactHistory, SetModel
from actors.unstall.detectors import DETECTORS
from actors.unstall.recoveries import RECOVERIES
from actors.unstall.state import Need
from tests.harness.rig import MODEL

OVERLOADED = "529 Overloaded"
NO_TIME = "You have reached your weekly usage limit."
TWO_HOURS = "You've hit your usage limit. Try again in 2 hours."
# The clock starts at noon.
AT_THREE = "You've hit your limit · resets 3pm"
TOO_LONG = "400 prompt is too long"
FALLBACKS = {"fallback_models": ["spare/m2"]}


async def test_a_transient_error_backs_off_for_about_an_hour_then_gives_up(start, autojump_clock):
    rig = await start()
    delays = []
    await rig.error(OVERLOADED)
    while rig.view.footer.startswith("♻ until"):
        delays.append(await rig.next_nudge())
        await rig.error(OVERLOADED)
    assert 3.75 <= delays[0] <= 6.25
    assert delays[:6] == sorted(delays[:6])
    assert 2800 < sum(delays) <= 3600
    assert (rig.phase.need, rig.state.unstall.counts.counted) == (Need.ERROR, 0)


async def test_a_quota_waits_for_the_reset_and_the_margin(start, autojump_clock):
    rig = await start()
    await rig.error(TWO_HOURS)
    assert rig.view.footer == "♻ until 14:01"
    assert await rig.next_nudge() == pytest.approx(7260)


async def test_with_no_reset_time_it_probes_ever_more_slowly_until_the_budget_is_spent(
    start, autojump_clock
):
    rig = await start(recovery={"max_wait_seconds": 3 * 3600})
    delays = []
    for _ in range(4):
        await rig.error(NO_TIME)
        delays.append(round(await rig.next_nudge() / 60))
    assert delays == [15, 30, 60, 60]
    await rig.error(NO_TIME)
    assert rig.phase.need is Need.QUOTA


@pytest.mark.parametrize("event", [ev.Input(), ev.Escape(), ev.Command("off"), ev.Leaving()])
@pytest.mark.parametrize("error", [TWO_HOURS, OVERLOADED])
async def test_the_human_cancels_a_wait(start, autojump_clock, event, error):
    rig = await start()
    await rig.error(error)
    await rig.send(event)
    await trio.sleep(86400)
    assert (len(rig.noted("wait")), rig.nudges) == (1, [])


@pytest.mark.parametrize("missed", [False, True])
async def test_a_wait_survives_a_restart_unless_something_was_missed(start, autojump_clock, missed):
    rig = await start()
    await rig.error(TWO_HOURS)
    await rig.daemon.kill()
    await trio.sleep(3600)
    await rig.daemon.start()
    await rig.attach(stop=rig.last_stop, again=True, missed=missed)
    await trio.sleep(3661)
    assert (len(rig.nudges), rig.summary["need"]) == ((0, "stall") if missed else (1, ""))


async def test_lost_counts_mean_no_nudge_until_the_human_speaks(start):
    rig = await start(prompt=False, attach=False)
    await rig.attach(again=True, stop=ev.Stop("s"))
    assert rig.nudges == []
    await rig.prompt()
    await rig.stop()
    assert len(rig.nudges) == 1


async def test_only_the_same_error_twice_is_held(start, autojump_clock):
    rig = await start()
    for error in ("401 invalid api key req_111", "401 the token has expired req_222"):
        await rig.error(error)
        assert await rig.next_nudge() == pytest.approx(2)
    await rig.error("401 the token has expired req_333")
    assert rig.phase.need is Need.ERROR


@pytest.mark.parametrize(
    ("error", "switches"),
    [
        ("402 Insufficient balance", 1),
        ("401 invalid api key", 1),
        ("content_filter", 0),
        (OVERLOADED, 0),
    ],
)
async def test_a_fallback_is_for_some_causes_only(start, error, switches):
    rig = await start(recovery=FALLBACKS)
    await rig.error(error)
    assert len(rig.having(SetModel)) == switches


async def test_a_lasting_transient_error_switches_model(start, autojump_clock):
    rig = await start(recovery=FALLBACKS)
    await rig.error(OVERLOADED)
    while not rig.having(SetModel):
        await rig.next_nudge()
        await rig.error(OVERLOADED)
    assert 300 <= trio.current_time() < 900


async def test_when_the_fallback_runs_out_too_the_first_reset_wins(start, autojump_clock):
    rig = await start(recovery=FALLBACKS)
    await rig.error(TWO_HOURS)
    await rig.error("You've hit your usage limit. Try again in 3 days.")
    assert await rig.next_nudge() == pytest.approx(7260)
    assert [order.model for order in rig.having(SetModel)] == ["spare/m2", MODEL.name]


async def limited(start, count, error=NO_TIME):
    fleet = [await start() for _ in range(count)]
    for rig in fleet:
        await rig.error(error)
    return fleet


async def test_fifty_sessions_send_one_probe_per_interval_then_follow_staggered(
    start, autojump_clock
):
    fleet = await limited(start, 50)
    for _ in range(4):
        await fleet[0].next_nudge()
        await fleet[0].error(NO_TIME)
    assert [round(at / 60) for rig in fleet for at in rig.sent_at] == [15, 45, 105, 165]
    await fleet[0].next_nudge()
    await fleet[0].send(ev.Turn(ok=True))
    await trio.sleep(600)
    times = [rig.sent_at[-1] for rig in fleet]
    assert [b - a for a, b in itertools.pairwise(times)] == pytest.approx(
        [STAGGER_SECONDS] * 49, abs=0.01
    )


async def test_the_lease_passes_on_when_its_holder_leaves_or_takes_too_long(start, autojump_clock):
    first, second, third = await limited(start, 3, TWO_HOURS)
    await first.next_nudge()
    assert await second.next_nudge() == pytest.approx(LEASE_SECONDS)
    assert third.nudges == []
    await second.send(ev.Leaving())
    assert len(third.nudges) == 1


async def test_another_endpoint_is_another_incident(start, autojump_clock):
    [first] = await limited(start, 1, TWO_HOURS)
    other = await start()
    await other.error(TWO_HOURS, model=msgspec.structs.replace(MODEL, endpoint="http://other.test"))
    await trio.sleep(7261)
    assert (len(first.nudges), len(other.nudges)) == (1, 1)


async def test_fallbacks_that_all_fail_do_not_lose_the_first_reset(start, autojump_clock):
    rig = await start(recovery={"fallback_models": [f"spare/m{n}" for n in range(5)]})
    for _ in range(5):
        await rig.error(TWO_HOURS)
    await rig.error("402 Insufficient balance")
    assert rig.phase.need is Need.ERROR
    assert await rig.next_nudge() == pytest.approx(7260)


@pytest.mark.parametrize("errors", [["odd"] * 5, ["odd", "400 odder", "odd", "strange", "weird"]])
async def test_an_unknown_error_is_retried_for_minutes_as_one_nudge_then_held(
    start, autojump_clock, errors
):
    rig = await start()
    delays = []
    for error in errors:
        await rig.error(error)
        delays.append(round(await rig.next_nudge()))
    await rig.error("odd")
    assert delays == [2, 8, 30, 60, 120]
    assert (rig.phase.need, rig.state.unstall.counts.counted) == (Need.ERROR, 1)


async def test_unknown_errors_between_answers_still_use_up_the_streak(start, autojump_clock):
    rig = await start()
    for _ in range(3):
        await rig.error("odd")
        await rig.next_nudge()
        await rig.send(ev.Turn(ok=True))
    await rig.error("odd")
    assert rig.phase.need is Need.GAVE_UP


async def test_empty_replies_are_nudged_at_once_then_after_two_and_eight_seconds(
    start, autojump_clock
):
    rig = await start()
    await rig.stop()
    for _ in range(2):
        await rig.stop()
        await rig.next_nudge()
    await rig.stop()
    assert [round(at) for at in rig.sent_at] == [0, 2, 10]
    assert rig.phase.need is Need.GAVE_UP


@pytest.mark.parametrize(
    "options",
    [{"can": frozenset(Can) - {Can.WAKE}}, {"recovery": {"max_wait_seconds": 0}}],
    ids=["cannot be woken", "may not wait"],
)
async def test_where_a_pause_would_end_in_a_hold_an_empty_reply_is_nudged_at_once(start, options):
    rig = await start(**options)
    for _ in range(3):
        await rig.stop(open=True)
    assert (len(rig.nudges), rig.noted("wait")) == (3, [])


async def test_escape_in_the_pause_after_an_empty_reply_brakes(start, autojump_clock):
    rig = await start()
    await rig.stop()
    await rig.stop()
    await rig.send(ev.Escape())
    await trio.sleep(60)
    assert len(rig.nudges) == 1


async def test_a_limit_that_outlasts_its_reset_is_probed_and_not_taken_for_tomorrows(
    start, autojump_clock
):
    rig = await start()
    minutes = []
    for _ in range(6):
        await rig.error(AT_THREE)
        minutes.append(round(await rig.next_nudge() / 60))
    assert minutes == [181, 30, 60, 60, 60, 60]


async def test_a_limit_first_met_just_after_its_reset_is_probed(start, autojump_clock):
    rig = await start()
    await rig.error("You've hit your limit · resets 11:43am")
    assert await rig.next_nudge() == pytest.approx(30)


async def test_a_session_that_probes_past_a_reset_is_not_held_until_tomorrow_by_another(
    start, autojump_clock
):
    other, rig = await limited(start, 2, AT_THREE)
    while trio.current_time() < 5 * 3600:
        await other.next_nudge()
        await rig.error(AT_THREE)
        await other.error(AT_THREE)
    await other.next_nudge()
    await other.error("You've hit your usage limit. Try again in 20 hours.")
    assert await rig.next_nudge() == pytest.approx(3600)


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        ("Usage limit reached for 5 hour. It will reset in 13 hours.", 5 * 3600 + 60),
        ("Daily limit reached. Try again in 9 days.", 86400 + 60),
        ("5-hour limit reached ∙ resets 9am", 30),
        ("5-hour and weekly limits reached. Try again in 2 days.", 2 * 86400 + 60),
    ],
)
async def test_no_wait_is_longer_than_the_window_that_the_error_names(
    start, autojump_clock, error, seconds
):
    rig = await start()
    await rig.error(error)
    assert await rig.next_nudge() == pytest.approx(seconds)


async def test_a_spend_cap_is_held_at_once(start):
    rig = await start()
    await rig.error("You have reached your monthly spend limit.")
    assert (rig.phase.need, rig.noted("wait")) == (Need.ERROR, [])


@pytest.mark.parametrize("plug_ins", [(), (lambda _: Compact(),)])
@pytest.mark.parametrize(("off", "compactions"), [(False, 1), (True, 0)])
async def test_nothing_compacts_once_the_user_has_switched_that_off(
    start, plug_ins, off, compactions
):
    rig = await start(chain=Chain(DETECTORS, (*plug_ins, *RECOVERIES)))
    await rig.error(TOO_LONG, compaction_off=off)
    assert (len(rig.having(CompactHistory)), rig.in_inbox) == (compactions, off)


async def test_a_wait_for_a_limit_outlasts_a_crash_of_the_accounts_actor(
    start, autojump_clock, monkeypatch
):
    rig, tick = await start(), Incidents.tick

    def fail_once(incidents, now):
        monkeypatch.setattr(Incidents, "tick", tick)
        raise RuntimeError("a bug")

    monkeypatch.setattr(Incidents, "tick", fail_once)
    await rig.error(TWO_HOURS)
    assert Incidents.tick is tick
    assert 7200 <= await rig.next_nudge() < 7500
