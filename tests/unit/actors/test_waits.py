import itertools

import msgspec
import pytest
import trio

from actors.fleet.accounts import LEASE_SECONDS, STAGGER_SECONDS
from actors.messages import events as ev
from actors.messages.effects import SetModel
from actors.unstall.state import Need
from tests.harness.rig import MODEL

OVERLOADED = "529 Overloaded"
NO_TIME = "You have reached your weekly usage limit."
TWO_HOURS = "You've hit your usage limit. Try again in 2 hours."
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
    for error in ("400 bad widget req_111", "400 the sprocket is upside down req_222"):
        await rig.error(error)
        assert await rig.next_nudge() == pytest.approx(2)
    await rig.error("400 the sprocket is upside down req_333")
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
