"""Promise 9: a session has ended, shows signs of life, has a deadline, or is in the inbox."""

import pytest
import trio
from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Abort
from tests.harness.rig import MODEL, NOON

DONE = "Done. All tests pass."
TWO_HOURS = "You've hit your usage limit. Try again in 2 hours."
NO_GATE = {"enabled": False}
BLIND = set(Can) - {Can.SEE_OUTPUT}


async def working(rig):
    await rig.plan("what was left")


async def waiting(rig):
    await rig.plan("what was left")
    await rig.error(TWO_HOURS)


async def aborted(rig):
    await rig.plan("what was left")
    await rig.stop(reason="aborted")


async def killed(rig):
    await rig.vanish()


async def hung_up(rig):
    await rig.leave("SIGHUP")


async def rebooted(rig):
    await rig.daemon.kill()
    await rig.daemon.start()


@pytest.mark.parametrize("doing", [working, waiting])
@pytest.mark.parametrize("end", [killed, hung_up, rebooted])
async def test_an_agent_that_goes_with_work_pending_is_lost(start, autojump_clock, doing, end):
    rig = await start()
    await doing(rig)
    await end(rig)
    for _ in ("at once", "after the wait"):
        assert (rig.summary["state"], rig.in_inbox) == ("lost", True)
        assert rig.summary["todos"][0]["title"] == "what was left"
        await trio.sleep(86400)
    assert (rig.nudges, rig.daemon.registry.sessions) == ([], {})


@pytest.mark.parametrize(("headless", "signal"), [(False, "SIGTERM"), (True, "")])
async def test_the_abort_that_a_signal_causes_is_not_called_escape(start, headless, signal):
    rig = await start(headless=headless)
    await aborted(rig)
    await rig.leave(signal)
    assert rig.summary["state"] == "lost"
    assert "Escape" not in str(rig.summary)


@pytest.mark.parametrize("doing", [working, waiting, aborted])
@pytest.mark.parametrize(("headless", "signal"), [(False, ""), (True, "SIGINT")])
async def test_a_deliberate_quit_stays_out_of_the_inbox(start, doing, headless, signal):
    rig = await start(headless=headless, recovery={"headless_wait_seconds": 9000})
    await doing(rig)
    await rig.leave(signal)
    assert (rig.summary["state"], rig.in_inbox) == ("idle", False)


async def test_a_question_outlasts_a_closed_terminal_until_it_is_dismissed(start):
    rig = await start()
    await rig.stop("Which cache?")
    await rig.leave("SIGHUP")
    assert (rig.summary["need"], rig.in_inbox) == ("question", True)
    await rig.order("dismiss")
    assert (rig.in_inbox, rig.daemon.registry.sessions) == (False, {})
    await rig.attach()
    await rig.prompt()
    await rig.stop("Which cache?")
    assert rig.in_inbox


async def test_a_wait_that_ends_while_the_agent_is_away_is_taken_up_on_its_return(
    start, autojump_clock
):
    rig = await start()
    await waiting(rig)
    await rig.vanish()
    await trio.sleep(86400)
    await rig.attach(again=True, stop=rig.last_stop)
    assert (len(rig.nudges), rig.in_inbox) == (1, False)


@pytest.mark.parametrize(("answer", "seconds"), [("it broke", 0), ("", 30), ("silence", 30)])
async def test_an_abort_that_fails_or_changes_nothing_is_in_the_inbox(
    start, autojump_clock, answer, seconds
):
    rig = await start()
    rig.problems.append(answer)
    await rig.send(ev.Output())
    await trio.sleep(361)
    assert (len(rig.having(Abort)), rig.in_inbox) == (1, not seconds)
    await trio.sleep(seconds)
    assert (rig.summary["need"], "the abort" in rig.summary["detail"]) == ("stuck", True)


async def test_a_loop_that_cannot_be_stopped_stays_in_the_inbox_while_it_goes_on(start):
    rig = await start(gate=NO_GATE, can=set(Can) - {Can.ABORT})
    needs = [(await rig.tool(), rig.summary["need"])[1] for _ in range(10)]
    assert needs == [""] * 7 + ["stuck"] * 3


async def test_a_long_tool_is_in_the_inbox_until_it_returns(start, autojump_clock):
    rig = await start(gate=NO_GATE)
    slow, quick = ev.ToolCall("bash", summary="make world"), ev.ToolCall("read")
    for event in (slow, quick, ev.ToolResult(quick), ev.Turn()):
        await rig.send(event)
    await trio.sleep(1799)
    assert not rig.in_inbox
    await trio.sleep(2)
    assert "has been running for 1800 s" in rig.summary["detail"]
    await rig.send(ev.ToolResult(slow))
    assert (rig.summary["state"], rig.having(Abort)) == ("working", [])


async def test_where_the_stream_is_unseen_three_silences_put_it_in_the_inbox(start, autojump_clock):
    rig = await start(can=BLIND)
    await trio.sleep(3 * 360 - 1)
    assert not rig.in_inbox
    await trio.sleep(2)
    assert (rig.summary["detail"], rig.having(Abort)) == ("no sign of life for 1080 s", [])


@pytest.mark.parametrize(("can", "events"), [(BLIND, []), (set(Can), [ev.Output(hidden=True)])])
async def test_headless_an_unseen_stream_is_aborted_and_continued_after_three_silences(
    start, autojump_clock, can, events
):
    rig = await start(headless=True, can=can)
    for event in (ev.Output(), *events):
        await rig.send(event)
    await trio.sleep(3 * 360 - 1)
    assert rig.having(Abort) == []
    await trio.sleep(2)
    assert [order.reason for order in rig.having(Abort)] == ["no sign of life for 1080 s"]
    await rig.stop(reason="interrupted")
    assert (len(rig.nudges), rig.in_inbox) == (1, False)


async def test_output_after_hidden_output_is_timed_as_usual(start, autojump_clock):
    rig = await start()
    await rig.send(ev.Output(hidden=True))
    await trio.sleep(2 * 360)
    await rig.send(ev.Output())
    await trio.sleep(361)
    assert [order.reason for order in rig.having(Abort)] == ["no output from the model for 360 s"]


async def in_a_tool(rig):
    await rig.send(ev.ToolCall("bash", summary="make world"))


async def in_a_tool_through_a_restart(rig):
    await in_a_tool(rig)
    await rebooted(rig)
    await rig.attach(again=True, busy=True)


async def paused(rig):
    await rig.order("pause")


@pytest.mark.parametrize("doing", [in_a_tool, in_a_tool_through_a_restart, paused])
async def test_headless_an_unseen_run_is_left_going_in_a_tool_or_behind_a_guard(
    start, autojump_clock, doing
):
    rig = await start(headless=True, can=BLIND, gate=NO_GATE)
    await doing(rig)
    await trio.sleep(86400)
    assert (rig.in_inbox, rig.having(Abort)) == (True, [])


async def test_a_dialog_shows_its_text_and_options_and_is_never_timed(start, autojump_clock):
    rig = await start(can=BLIND)
    await rig.send(ev.Presence(dialog=True, text="Run git push?", options=("Yes", "No")))
    await trio.sleep(86400)
    assert [rig.summary[key] for key in ("need", "detail", "options")] == [
        "dialog",
        "Run git push?",
        ["Yes", "No"],
    ]


@pytest.mark.parametrize("headless", [False, True])
async def test_the_agents_own_retry_shows_as_a_wait_and_is_bounded_like_one(
    start, autojump_clock, headless
):
    rig = await start(headless=headless, can=BLIND)
    await rig.send(ev.Retrying(NOON + 3 * 3600, "429 Rate limit reached"))
    if headless:
        assert len(rig.having(Abort)) == 1
        await rig.stop(reason="interrupted")
        assert (rig.summary["need"], rig.nudges) == ("quota", [])
    else:
        await trio.sleep(3 * 3600 - 1)
        assert (rig.summary["state"], rig.summary["until"]) == ("waiting", NOON + 3 * 3600)
        await trio.sleep(1082)
        assert rig.summary["need"] == "stuck"


async def test_a_wait_for_a_job_that_nothing_ends_has_a_deadline(start, autojump_clock):
    rig, headless = await start(), await start(headless=True)
    for one in (rig, headless):
        await one.stop("I'm waiting for the build to finish in the background.")
    assert (rig.summary["until"], headless.in_inbox) == (NOON + 1800, True)
    await trio.sleep(1801)
    assert (rig.in_inbox, rig.nudges, rig.summary["accepts"]) == (True, [], ["resume", "reply"])


@pytest.mark.parametrize("headless", [False, True])
async def test_a_server_left_running_hides_neither_a_stall_nor_the_check(
    start, autojump_clock, headless
):
    rig = await start(headless=headless, check={"command": "pytest"})
    rig.exit_codes.append(0)
    await rig.plan()
    await rig.stop(background=True)
    assert len(rig.nudges) == headless
    await trio.sleep(361)
    assert len(rig.nudges) == 1
    await rig.todo(id=1, status="done")
    await rig.stop(DONE, background=True)
    assert rig.summary["state"] == "verified"


@pytest.mark.parametrize("punctual", [False, True])
async def test_when_the_agents_own_mechanism_fails_it_is_overruled_only_if_it_was_due(
    start, autojump_clock, punctual
):
    rig = await start()
    await rig.error("429 usage limit", handled_by="resume", punctual=punctual, resets_at=NOON + 100)
    await trio.sleep(279)
    assert (rig.nudges, rig.summary["state"]) == ([], "waiting")
    await trio.sleep(120)
    assert (len(rig.nudges), rig.in_inbox) == (punctual, not punctual)


@pytest.mark.parametrize(
    ("error", "in_inbox"),
    [
        (TWO_HOURS, False),
        ("You've hit your usage limit. Try again in 13 hours.", True),
    ],
)
async def test_a_long_wait_is_in_the_inbox_while_it_waits(start, error, in_inbox):
    rig = await start()
    await rig.error(error)
    assert (rig.summary["state"], rig.in_inbox) == ("waiting", in_inbox)


async def test_probes_that_add_up_to_twelve_hours_are_a_long_wait_too(start, autojump_clock):
    rig = await start()
    await rig.error("You have reached your weekly usage limit.")
    while not rig.in_inbox:
        await rig.next_nudge()
        await rig.error("You have reached your weekly usage limit.")
    assert 11 < trio.current_time() / 3600 <= 12


async def test_a_failed_check_is_run_again_after_a_reply_with_no_tool_call(start):
    rig = await start(check={"command": "pytest"}, unstall={"max_consecutive": 0})
    rig.exit_codes += [1, 1]
    await rig.plan()
    await rig.todo(id=1, status="done")
    await rig.stop(DONE)
    await rig.order("reply", "fix it")
    await rig.stop("Fixed. All tests pass.")
    assert (rig.summary["state"], rig.checks[-1].changed_since) == ("failed_check", 0)


@pytest.mark.parametrize(
    ("can", "accepts"), [(set(Can), ["resume", "reply"]), ({Can.WAKE}, ["reply"]), (set(), [])]
)
async def test_the_advice_is_only_what_would_work(start, can, accepts):
    rig = await start(can=can)
    await rig.error("402 Insufficient balance")
    assert rig.summary["accepts"] == accepts
    assert (await rig.order("resume")).refused == ("resume" not in accepts)


@pytest.mark.parametrize("account", ["", "other"])
async def test_anothers_weekly_limit_holds_a_session_an_hour_past_its_own_reset_at_most(
    start, autojump_clock, account
):
    weekly, mine = await start(), await start()
    mine.model = replace(MODEL, account=account)
    await weekly.error("You've hit your usage limit. Try again in 16 minutes.")
    await mine.error("You've hit your usage limit. Try again in 20 minutes.")
    await weekly.next_nudge()
    await weekly.error("You've hit your usage limit. Try again in 120 hours.")
    await mine.next_nudge()
    assert mine.sent_at == [pytest.approx(21 * 60 if account else 80 * 60)]


async def test_anothers_limit_does_not_end_a_run_whose_own_reset_is_within_its_wait(
    start, autojump_clock
):
    weekly = await start()
    mine = await start(headless=True, recovery={"headless_wait_seconds": 1800})
    await weekly.error("You've hit your usage limit. Try again in 16 minutes.")
    await mine.error("You've hit your usage limit. Try again in 20 minutes.")
    await weekly.next_nudge()
    await weekly.error("You've hit your usage limit. Try again in 120 hours.")
    await mine.next_nudge()
    assert mine.sent_at == [pytest.approx(21 * 60)]


async def test_input_that_never_becomes_a_run_does_not_leave_a_wait_forgotten(
    start, autojump_clock
):
    rig = await start()
    await waiting(rig)
    await rig.send(ev.Input())
    await trio.sleep(86400)
    assert (rig.nudges, rig.in_inbox) == ([], True)


async def test_input_to_another_conversation_ends_a_wait_and_expects_no_run(start, autojump_clock):
    rig = await start()
    await waiting(rig)
    await rig.send(ev.Input(elsewhere=True))
    await trio.sleep(86400)
    assert (rig.nudges, rig.in_inbox) == ([], False)


async def test_the_agents_own_wait_is_counted_once_and_outlasts_a_restart(start, autojump_clock):
    rig = await start(headless=True)
    for _ in range(2):
        await rig.send(ev.Retrying(NOON + 600, "429 Rate limit reached"))
    await rebooted(rig)
    await rig.attach(again=True, busy=True)
    assert (rig.having(Abort), rig.summary["until"]) == ([], NOON + 600)


async def test_a_lost_session_stays_dismissed_and_is_not_lost_once_reopened(start):
    rig = await start()
    await waiting(rig)
    await rig.vanish()
    await rig.order("dismiss")
    await rebooted(rig)
    assert not rig.in_inbox
    await rig.attach()
    await rig.prompt()
    await hung_up(rig)
    await rig.attach()
    assert rig.summary["state"] == "idle"


async def test_a_crash_of_the_daemon_does_not_lose_the_check_that_work_has_earned(start):
    rig = await start(gate=NO_GATE, check={"command": "pytest"})
    rig.exit_codes.append(0)
    await rig.tool("edit", kind="write")
    await rebooted(rig)
    await rig.attach(again=True, busy=True)
    await rig.stop(DONE)
    assert rig.summary["state"] == "verified"


async def test_a_subagent_is_allowed_as_long_as_a_tool_and_its_dialog_is_shown(
    start, autojump_clock
):
    rig = await start()
    await rig.stop("It is on its way.", background=True, handled_by="subagent")
    await trio.sleep(1799)
    assert not rig.in_inbox
    await rig.send(ev.Presence(dialog=True, text="Run git push?"))
    assert rig.summary["detail"] == "Run git push?"
