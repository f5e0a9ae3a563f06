import pytest
import trio

from actors.messages import events as ev
from actors.messages.actions import Nudge, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.chain import Chain
from actors.messages.effects import Abort, Notice, Reply
from actors.messages.finding import Finding, Verdict
from actors.unstall.detectors import DETECTORS
from actors.unstall.judge import read_answer
from actors.unstall.recoveries import RECOVERIES
from actors.unstall.state import Holding, Idle, Need, Outcome
from tests.harness.rig import NOON

ANNOUNCES = "Now I'll fix the parser:"
UNCLEAR = "The cache is in two layers."
NO_GATE = {"enabled": False}


async def test_progress_resets_the_streak_but_only_the_human_resets_the_ceiling(start):
    rig = await start(gate=NO_GATE)
    for n in range(30):
        await rig.tool(f"step {n}")
        await rig.stop()
    assert (len(rig.nudges), rig.phase.need) == (25, Need.GAVE_UP)
    await rig.prompt("agent")
    await rig.stop()
    assert len(rig.nudges) == 25
    await rig.prompt("human")
    await rig.stop()
    assert len(rig.nudges) == 26


async def test_a_repeated_call_or_reworded_text_is_no_progress(start):
    rig = await start(gate=NO_GATE)
    for n in range(4):
        await rig.tool("ls")
        await rig.stop(f"Attempt {n}", "length")
    assert (len(rig.nudges), rig.phase.need, rig.view.footer) == (3, Need.GAVE_UP, "♻ 3/3")


@pytest.mark.parametrize("suppress", [True, False])
async def test_after_escape_a_run_that_the_agent_starts_is_left_alone_too(start, suppress):
    rig = await start(unstall={"suppress_after_abort": suppress})
    await rig.stop(reason="aborted")
    assert rig.nudges == []
    await rig.prompt("agent")
    await rig.stop()
    assert len(rig.nudges) == (not suppress)


@pytest.mark.parametrize(
    "stop", [{"text": "Shall I push?"}, {"text": "确认后我再执行。"}, {"refused": True}]
)
async def test_no_plug_in_and_no_later_stall_gets_round_an_unanswered_question(start, stop):
    eager = Chain((lambda _: Finding(Verdict.STALLED),), (lambda _: Nudge(),))
    rig = await start(chain=eager)
    await rig.stop(**stop)
    await rig.send(ev.Command("resume"))
    await rig.prompt("agent")
    await rig.stop()
    await rig.send(ev.Command("resume"))
    assert rig.nudges == []
    await rig.prompt("human")
    await rig.stop()
    assert len(rig.nudges) == 1


@pytest.mark.parametrize("fact", [{"queued": True}, {"background": True}, {"handled_by": "goal"}])
async def test_heeler_stands_down_while_the_agent_will_go_on_by_itself(start, fact):
    rig = await start()
    await rig.stop(**fact)
    assert (rig.nudges, len(rig.noted("quiet"))) == ([], 1)


async def test_an_unclear_stop_waits_for_a_minute_without_a_key_unless_headless(
    start, autojump_clock
):
    rig, headless = await start(), await start(headless=True)
    await rig.stop(UNCLEAR)
    await headless.stop(UNCLEAR)
    assert len(headless.questions) == 1
    await trio.sleep(50)
    await rig.send(ev.Presence())
    await trio.sleep(59)
    assert rig.questions == []
    rig.verdicts.append("stalled")
    assert await rig.next_nudge() == pytest.approx(1, abs=0.1)


async def test_a_judge_timeout_is_a_failure_but_a_cancellation_is_not(start, autojump_clock):
    rig = await start(unstall={"on_judge_failure": "recover"})
    await rig.stop(ANNOUNCES)
    await rig.send(ev.Input())
    await trio.sleep(3600)
    assert (rig.cancelled, rig.nudges) == (1, [])
    await rig.prompt()
    await rig.stop(ANNOUNCES)
    assert await rig.next_nudge() == pytest.approx(60)


async def test_a_headless_stop_is_held_until_the_judge_has_spoken(start, autojump_clock):
    rig = await start(headless=True)
    await rig.stop(ANNOUNCES)
    assert id(rig.last_stop) not in rig.replies
    await trio.sleep(61)
    assert rig.replies[id(rig.last_stop)] == Reply()


@pytest.mark.parametrize("planned", [False, True])
async def test_with_no_judge_a_suspect_stop_is_nudged_only_if_a_todo_is_open(start, planned):
    rig = await start(can=set(Can) - {Can.CALL_MODEL})
    if planned:
        await rig.plan()
    await rig.stop(ANNOUNCES)
    assert len(rig.nudges) == planned


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ('Sure!\n```json\n{"verdict": "Stalled", "reason": "a {brace}"}\n```', "stalled"),
        ('<think>{"verdict": "stalled"}? No.</think>{"verdict": "waiting"}', "waiting"),
        ('{"verdict": "ok"}', "finished"),
        ('<think>maybe {"verdict": "stalled"}', None),
        ('{"verdict": "stalled | finished"}', None),
        ("It is not stalled.", None),
    ],
)
def test_the_judges_answer_is_found_after_its_thinking(answer, verdict):
    finding = read_answer(answer)
    assert (finding and finding.verdict) == verdict


async def test_a_dialog_defers_a_nudge_which_is_guarded_again_when_it_closes(start):
    rig = await start()
    await rig.send(ev.Presence(dialog=True))
    await rig.stop()
    await rig.send(ev.Command("pause"))
    await rig.send(ev.Presence())
    assert rig.nudges == []
    await rig.send(ev.Command("resume"))
    assert len(rig.nudges) == 1


async def test_a_plug_in_that_raises_or_oversteps_is_skipped(start):
    def broken(_):
        raise RuntimeError("oops")

    recoveries = (
        broken,
        lambda _: "nonsense",
        lambda _: SwitchModel("not/listed"),
        lambda _: Wait(float("inf")),
        lambda _: Notice("hello"),
        *RECOVERIES,
    )
    rig = await start(chain=Chain((broken, lambda _: 42, *DETECTORS), recoveries))
    await rig.stop()
    assert (len(rig.noted("plugin")), len(rig.nudges)) == (6, 1)
    assert Notice("hello") in rig.effects


async def test_the_label_stays_on_agents_that_cannot_tell_a_prompts_origin(start):
    rig = await start(unstall={"label": False}, can=set(Can) - {Can.TELL_ORIGIN})
    await rig.stop()
    assert "automatic" in rig.nudges[0]


async def test_only_model_silence_is_a_hang(start, autojump_clock):
    rig = await start(gate=NO_GATE)
    for _ in range(3):
        await rig.send(ev.Output())
        await trio.sleep(300)
    for untimed in (ev.Turn(ok=False), ev.ToolCall("bash"), ev.Presence(dialog=True), ev.Output()):
        await rig.send(untimed)
        await trio.sleep(7200)
    assert rig.having(Abort) == []
    assert rig.noted("slow_tool") == ["bash has been running for 1800 s"]
    await rig.send(ev.Presence())
    await trio.sleep(361)
    assert len(rig.having(Abort)) == 1
    await rig.stop(reason="interrupted")
    assert len(rig.nudges) == 1


async def test_past_the_token_budget_nothing_is_started(start):
    rig = await start(unstall={"max_tokens_per_day": 100})
    rig.daemon.services.spending.add(NOON, 100)
    await rig.stop(ANNOUNCES)
    await rig.prompt()
    await rig.stop()
    assert (rig.questions, rig.nudges, rig.phase.need) == ([], [], Need.BUDGET)


@pytest.mark.parametrize(
    ("status", "codes", "outcome"),
    [
        ("done", [1, 0], "verified"),
        ("done", [1, None, 1, 1], "failed_check"),
        ("done", [], "claimed"),
        ("cancelled", [], "abandoned"),
    ],
)
async def test_a_task_ends_with_an_outcome(start, status, codes, outcome):
    rig = await start(check={"command": "pytest" if codes else ""})
    rig.exit_codes += codes
    await rig.plan()
    await rig.todo(id=1, status=status)
    for _ in codes or [None]:
        await rig.stop("Done. All tests pass.")
    assert rig.summary["state"] == outcome
    assert ["the check's output" in nudge for nudge in rig.nudges] == [True] * (len(codes) - 1)


async def test_a_courtesy_offer_is_no_question_but_still_bars_a_nudge(start):
    rig = await start(check={"command": "pytest"})
    rig.exit_codes.append(1)
    await rig.plan()
    await rig.todo(id=1, status="done")
    await rig.stop("Done. Let me know if you want anything else!")
    assert (rig.summary["state"], rig.nudges) == ("failed_check", [])


async def test_a_chat_that_ran_no_tool_is_no_task_to_check(start):
    rig = await start(check={"command": "pytest"}, judge={"idle_seconds": 0})
    rig.verdicts.append("finished")
    await rig.stop(UNCLEAR)
    assert (rig.summary["state"], rig.noted("check")) == ("idle", [])


@pytest.mark.parametrize("opted_in", [False, True])
async def test_an_agent_that_hides_escape_is_woken_later_only_by_choice(
    start, autojump_clock, opted_in
):
    rig = await start(can=set(Can) - {Can.SEE_ESCAPE}, recovery={"wake_unseen": opted_in})
    await rig.stop(open=True)
    assert len(rig.nudges) == 1
    await rig.error("529 Overloaded")
    await trio.sleep(60)
    assert len(rig.nudges) == 1 + opted_in
    assert isinstance(rig.phase, Holding) != opted_in


async def test_an_empty_reply_with_only_blocked_items_left_waits_for_the_human(start):
    rig = await start()
    await rig.plan()
    await rig.todo(id=1, status="blocked")
    await rig.stop()
    assert (rig.nudges, rig.phase.need) == ([], Need.QUESTION)


async def test_nothing_is_claimed_after_a_blocked_call_or_a_suspicion_left_standing(
    start, autojump_clock
):
    gated, suspect = await start(headless=True), await start(headless=True)
    await gated.tool()
    await gated.stop("Done. All tests pass.")
    await suspect.stop(ANNOUNCES)
    await trio.sleep(61)
    assert (gated.phase.need, suspect.phase.need) == (Need.OPEN_TODOS, Need.STALL)


async def test_a_hang_that_began_during_a_pause_is_ended_after_it(start, autojump_clock):
    rig = await start()
    await rig.send(ev.Command("pause"))
    await rig.send(ev.Output())
    await trio.sleep(1000)
    assert rig.having(Abort) == []
    await rig.send(ev.Command("resume"))
    await trio.sleep(361)
    assert len(rig.having(Abort)) == 1


async def test_a_nudge_that_begins_no_run_is_held_for_the_human(start, autojump_clock):
    rig = await start()
    rig.obeys = False
    await rig.stop()
    await trio.sleep(121)
    assert rig.phase.need is Need.STALL


async def test_a_plug_ins_text_is_made_valid_unicode(start):
    rig = await start(
        chain=Chain((lambda _: Finding(Verdict.STALLED, "odd", "\udcff"),), RECOVERIES)
    )
    await rig.stop()
    assert rig.noted("stall") == ["?"]


@pytest.mark.parametrize("stop", [{}, {"reason": "error", "error": "529 Overloaded"}])
async def test_where_a_guard_is_blind_a_stall_goes_to_the_human(start, autojump_clock, stop):
    rig = await start()
    await rig.stop(blind="this version hides Escape", **stop)
    await trio.sleep(3600)
    assert rig.nudges == []
    assert "this version hides Escape" in rig.phase.reason


NO_JUDGE = set(Can) - {Can.CALL_MODEL}


@pytest.mark.parametrize("check", ["", "pytest"])
@pytest.mark.parametrize(
    ("can", "reply"),
    [
        (set(Can), UNCLEAR),
        (NO_JUDGE, "You've hit your usage limit. Resets at 3am."),
        (NO_JUDGE, "Your credit balance is too low."),
        (NO_JUDGE, "本月额度已用完。"),
    ],
)
async def test_a_reply_that_nobody_vouches_for_earns_no_success(start, can, reply, check):
    rig = await start(headless=True, can=can, check={"command": check})
    rig.verdicts.append("gibberish")
    await rig.stop(reply)
    assert isinstance(rig.phase, Holding)
    assert (rig.nudges, rig.noted("check")) == ([], [])


async def test_with_no_judge_a_plain_answer_is_still_claimed(start):
    rig = await start(headless=True, can=NO_JUDGE)
    await rig.stop(UNCLEAR)
    assert rig.phase.outcome is Outcome.CLAIMED


@pytest.mark.parametrize("verdict", ["stalled", "waiting", "gibberish", "finished"])
async def test_headless_the_judge_says_whether_an_offer_leaves_the_task_done(start, verdict):
    rig = await start(headless=True, gate=NO_GATE, unstall={"on_unparsable": "recover"})
    rig.verdicts.append(verdict)
    await rig.tool()
    await rig.stop("I edited the parser. If you like, I can write the tests next.")
    assert (len(rig.questions), rig.nudges) == (1, [])
    assert isinstance(rig.phase, Idle if verdict == "finished" else Holding)


@pytest.mark.parametrize("code", [126, 127])
async def test_a_check_that_cannot_start_is_the_humans_to_fix_and_resume_runs_it_again(start, code):
    rig = await start(check={"command": "pytst"})
    rig.exit_codes += [code, 0]
    await rig.plan()
    await rig.todo(id=1, status="done")
    await rig.stop("Done. All tests pass.")
    assert rig.phase.need is Need.CHECK
    await rig.send(ev.Command("resume"))
    assert (rig.summary["state"], rig.nudges) == ("verified", [])


async def test_a_new_plan_drops_only_what_it_leaves_out_until_a_later_one_takes_it_up(start):
    rig = await start()
    await rig.plan("parse", "test", "document")
    await rig.todo(id=1, status="done")
    await rig.plan("Test", "tidy")
    assert rig.state.todo.dropped == ("document",)
    await rig.plan("document", "test")
    assert rig.state.todo.dropped == ("tidy",)


@pytest.mark.parametrize(
    ("stop", "code"),
    [
        ({"text": UNCLEAR}, "skipped"),
        ({"text": "Next I'll write the tests."}, "skipped"),
        ({"text": "If you like, I can write the tests next."}, "skipped"),
        ({"text": "Now the tests:", "reason": "toolUse"}, "skipped"),
        ({"text": "You have reached your usage limit for this period."}, 0),
    ],
)
async def test_a_check_that_was_skipped_or_follows_a_limit_vouches_for_nothing(start, stop, code):
    rig = await start(headless=True, gate=NO_GATE, check={"command": "pytest"})
    rig.verdicts, rig.exit_codes = ["gibberish"], [code]
    await rig.tool()
    await rig.stop(**stop)
    assert (rig.summary["state"], rig.nudges) == ("needs_you", [])


@pytest.mark.parametrize(
    "reply", ["I was unable to fix the parser.", "If you like, I can edit the parser."]
)
async def test_with_no_judge_neither_a_failure_nor_an_offer_is_claimed(start, reply):
    rig = await start(headless=True, can=NO_JUDGE)
    await rig.stop(reply)
    assert rig.summary["state"] == "needs_you"
