"""Promises 1, 2 and 11: nothing happens against the human's word, or in their name."""

import pytest
import trio

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import SetModel
from tests.harness.rig import MODEL, NOON

DONE = "Done. All tests pass."
TWO_HOURS = "You've hit your usage limit. Try again in 2 hours."
FALLBACKS = {"fallback_models": ["spare/m2"]}
NO_GATE, ASK = {"enabled": False}, {"approval": "ask"}


@pytest.mark.parametrize("suppress", [True, False])
async def test_escape_on_a_failed_fallback_calls_off_the_nudge_at_the_reset(
    start, autojump_clock, suppress
):
    rig = await start(recovery=FALLBACKS, unstall={"suppress_after_abort": suppress})
    await rig.error(TWO_HOURS)
    await rig.error("402 Insufficient balance")
    await rig.send(ev.Escape())
    await trio.sleep(86400)
    assert (len(rig.nudges), rig.model, rig.summary["accepts"]) == (1, MODEL, ["reply"])


async def test_the_nudge_waits_for_the_switch_back_however_slow(start, autojump_clock):
    rig = await start(recovery=FALLBACKS)
    await rig.error(TWO_HOURS)
    await rig.error("402 Insufficient balance")
    rig.switch_seconds = 5
    await rig.next_nudge()
    assert rig.nudged_on == MODEL.name


async def test_a_nudge_that_queued_behind_another_order_is_dropped_after_escape(
    start, autojump_clock
):
    rig = await start(recovery=FALLBACKS, watchdog={"silence_seconds": 0})
    await rig.error(TWO_HOURS)
    rig.switch_seconds = 5
    await trio.sleep(7261)
    assert len(rig.having(SetModel)) == 2
    await rig.stop()
    await rig.send(ev.Escape())
    await trio.sleep(60)
    assert len(rig.nudges) == 1


@pytest.mark.parametrize(
    "stop", [{}, {"text": "Now I'll stop:"}, {"reason": "length", "text": "OK"}]
)
async def test_told_to_stop_it_gets_no_nudge_until_the_next_prompt(start, stop):
    rig = await start()
    await rig.plan()
    await rig.prompt(text="Stop. Do nothing more.")
    await rig.stop(**stop)
    assert (rig.nudges, rig.questions, rig.in_inbox) == ([], [], False)
    await rig.prompt(text="Stop the dev server, then go on.")
    await rig.stop()
    assert len(rig.nudges) == 1


@pytest.mark.parametrize("tool", ["mcp__heeler__task_todo", "bash"])
@pytest.mark.parametrize("last", ["", "Now I'll run it:", "<tool_call>\n{}\n</tool_call>"])
async def test_a_question_beside_a_tool_call_is_not_nudged_past(start, tool, last):
    rig = await start()
    rig.verdicts.append("stalled")
    asked = ev.Message(
        "assistant", f'This drops the orders table. Is that OK?\n[{tool} {{"id": 1}}]'
    )
    await rig.stop(last, tail=(asked, ev.Message("tool", "ok"), ev.Message("assistant", last)))
    assert (rig.nudges, rig.summary["detail"]) == ([], "Is that OK?")


async def test_a_question_from_before_the_last_prompt_bars_nothing(start):
    rig = await start()
    await rig.stop(tail=(ev.Message("assistant", "Is that OK?"), ev.Message("user", "yes")))
    assert len(rig.nudges) == 1


@pytest.mark.parametrize("status", ["in_progress", "done"])
async def test_a_checkpoint_says_that_it_is_no_answer(start, status):
    rig = await start()
    await rig.plan()
    await rig.todo(id=1, status=status)
    assert "not from the user and grants nothing" in rig.view.passing
    assert "carry on" not in rig.view.passing.lower()


@pytest.mark.parametrize("known", [True, False])
async def test_a_loop_warning_suggests_no_way_round_a_refusal(start, known):
    rig = await start(gate=NO_GATE)
    for _ in range(3):
        await rig.tool("git push", "denied", ok=False, refused=known)
    assert "do not work round it" in rig.view.passing
    assert ("The call was refused" in rig.view.passing) == known
    assert "another way" not in rig.view.passing


async def test_a_refusal_stands_until_the_model_has_seen_it_and_changed_a_file(start):
    rig = await start(gate=NO_GATE)
    await rig.tool("git push", ok=False, refused=True)
    await rig.send(ev.ToolResult(ev.ToolCall("edit", "write")))  # of the same message
    await rig.tool("git status")
    await rig.stop()
    assert (rig.nudges, rig.summary["detail"]) == ([], "a permission was refused: bash git push")
    await rig.prompt()
    await rig.tool("git push", ok=False, refused=True)
    await rig.tool("edit", kind="write")
    await rig.stop()
    assert len(rig.nudges) == 1


@pytest.mark.parametrize(
    ("text", "nudged"),
    [
        ("First I'll patch the tokenizer, then add a test.", False),
        ("Now I'll patch it:", True),
        ("The cause is that the", True),
    ],
)
async def test_without_a_judge_only_a_sure_form_is_nudged(start, text, nudged):
    rig = await start(can=set(Can) - {Can.CALL_MODEL})
    await rig.plan()
    await rig.stop(text)
    assert (len(rig.nudges), rig.in_inbox) == (nudged, not nudged)


async def test_a_reply_is_refused_while_a_dialog_is_open(start):
    rig = await start()
    await rig.send(ev.Presence(dialog=True))
    assert (await rig.order("reply", "yes")).refused
    await rig.send(ev.Presence())
    await rig.stop("Shall I force-push?")
    assert rig.words == []


@pytest.mark.parametrize(
    "ending",
    ["Shall I force-push?", "Done. Want me to also update the docs?", "It has two layers."],
)
async def test_queued_words_never_answer_a_later_question_and_the_human_is_told(start, ending):
    rig = await start()
    rig.verdicts.append("waiting")
    await rig.order("reply", "yes")
    await rig.stop(ending)
    assert (rig.words, rig.in_inbox) == ([], True)
    assert "“yes” was not delivered" in rig.summary["undelivered"]


@pytest.mark.parametrize("ending", ["", DONE])
async def test_queued_words_take_the_place_of_a_nudge_or_an_ending(start, ending):
    rig = await start()
    for text in ("use Redis", "and be quick"):
        await rig.order("reply", text)
    await rig.stop(ending)
    assert (rig.words, rig.nudges) == (["use Redis\n\nand be quick"], [])


@pytest.mark.parametrize(
    ("said", "words"), [("Let me look.", ["use Redis"]), ("May I drop it?", [])]
)
async def test_queued_words_join_the_run_after_a_tool_call_that_asks_nothing(start, said, words):
    rig = await start(gate=NO_GATE)
    await rig.order("reply", "use Redis")
    assert rig.view.steering
    await rig.tool()  # a result that the adapter did not wait at
    await rig.tool("pwd", said=said)
    assert (rig.words, rig.in_inbox) == (words, not words)


async def test_an_answer_with_an_id_reaches_only_that_question(start):
    rig = await start()
    await rig.stop("Which cache?\n1. Redis\n2. None")
    first = rig.summary["about"]
    assert rig.summary["options"] == ["1. Redis", "2. None"]
    await rig.prompt()
    assert (await rig.order("reply", "1", first)).refused
    await rig.stop("Shall I force-push?")
    assert [(await rig.order("reply", "1", about)).refused for about in (first, "")] == [True, True]
    assert "Shall I force-push?" in (await rig.order("reply", "no", rig.summary["about"])).text
    assert rig.words == ["no"]


async def test_words_that_were_acknowledged_arrive_as_themselves_after_a_crash(start):
    rig = await start()
    await rig.stop("Which cache?")
    rig.problems.append("silence")
    await rig.order("reply", "set API_KEY=hunter2")
    await rig.daemon.kill()
    await rig.daemon.start()
    await rig.attach(again=True, stop=rig.last_stop)
    assert (rig.words[1:], rig.nudges) == (["set API_KEY=hunter2"], [])


async def test_words_that_the_adapter_drops_leave_the_question_open_and_say_so(start):
    rig = await start()
    await rig.stop("Which cache?")
    rig.problems.append("the pipe broke")
    await rig.order("reply", "Redis")
    assert rig.summary["detail"] == "Which cache?"
    assert rig.summary["undelivered"].endswith("the pipe broke")


async def test_a_plan_that_replaced_an_unanswered_one_needs_its_id(start):
    rig = await start(gate=ASK)
    await rig.plan("read the logs")
    read = rig.summary["about"]
    await rig.plan("drop the tables")
    assert [(await rig.order("approve", "", about)).refused for about in (None, read)] == [True] * 2
    assert await rig.tool()
    assert "drop the tables" in (await rig.order("approve", "", rig.summary["about"])).text
    assert not await rig.tool()


@pytest.mark.parametrize(
    ("ending", "continues"),
    [
        ("Which cache?", True),
        (DONE, False),
        ("Done. Want me to also update the docs?", False),
        (None, False),
    ],
)
async def test_only_the_answer_to_the_agents_question_continues_an_approved_plan(
    start, ending, continues
):
    rig = await start(gate=ASK)
    await rig.plan("first", "left unticked")
    await rig.order("approve")
    if ending:
        await rig.stop(ending)
    await rig.prompt()
    assert bool(await rig.tool()) != continues


async def test_a_configured_check_is_asked_to_skip_if_nothing_changed_since_the_last_one(
    start, autojump_clock
):
    rig = await start(gate=NO_GATE, check={"command": "pytest"})
    rig.exit_codes += ["skipped", 0]
    await rig.tool("git status")
    await rig.stop("Which branch?")
    await trio.sleep(100)
    await rig.prompt()
    await rig.stop(DONE)
    assert (rig.summary["state"], rig.nudges) == ("claimed", [])
    await rig.prompt()
    await rig.tool("edit", kind="write")
    await rig.stop(DONE)
    assert [check.changed_since for check in rig.checks] == [NOON, 0]


async def test_a_check_given_for_the_run_always_runs(start):
    rig = await start(check={"command": "pytest"}, check_always=True)
    rig.exit_codes.append(0)
    await rig.stop(DONE)
    assert [check.changed_since for check in rig.checks] == [0]


@pytest.mark.parametrize(
    "event", [ev.Presence(dialog=True), ev.ToolResult(ev.ToolCall("bash"), False, refused=True)]
)
async def test_queued_words_are_no_answer_to_a_later_dialog_or_refusal(start, event):
    rig = await start(gate=NO_GATE)
    await rig.order("reply", "yes, go ahead")
    await rig.send(event)
    await rig.send(ev.Presence())
    await rig.tool(said="")
    assert (rig.words, rig.summary["need"]) == ([], "undelivered")


@pytest.mark.parametrize("asked", ["Shall I run it against production?", "It has two layers."])
@pytest.mark.parametrize("then", ["", "The build finished. All tests pass."])
async def test_a_question_stands_though_the_agent_wakes_by_itself(start, asked, then):
    rig = await start(gate=NO_GATE, judge={"idle_seconds": 0})
    rig.verdicts.append("waiting")
    await rig.stop(asked)
    await rig.send(ev.ToolResult(ev.ToolCall("late")))
    assert rig.summary["detail"] == asked
    await rig.prompt("agent")
    await rig.tool()
    await rig.stop(then)
    assert (rig.nudges, rig.summary["need"], rig.summary["detail"]) == ([], "question", asked)


@pytest.mark.parametrize(
    "prompt", ["Stop, wrong branch!", "Stop editing files.", "Stop. Use Redis instead."]
)
async def test_what_may_be_an_order_to_stop_bars_a_nudge_until_the_model_works_on_it(start, prompt):
    rig = await start(gate=NO_GATE)
    await rig.prompt(text=prompt)
    await rig.stop()
    assert (rig.nudges, rig.in_inbox) == ([], True)
    await rig.prompt(text=prompt)
    await rig.tool()
    await rig.stop()
    assert len(rig.nudges) == 1


async def test_a_question_several_calls_back_is_not_nudged_past(start):
    rig = await start()
    said = ("Is that OK?", "Looking at the schema.", "And the indexes.", "")
    await rig.stop(tail=tuple(ev.Message("assistant", text) for text in said))
    assert (rig.nudges, rig.summary["detail"]) == ([], "Is that OK?")


async def test_a_draft_holds_back_the_nudge_at_the_reset_but_not_the_switch_back(
    start, autojump_clock
):
    rig = await start(recovery=FALLBACKS)
    await rig.error(TWO_HOURS)
    await rig.error("402 Insufficient balance")
    await rig.send(ev.Presence(draft=True))
    await trio.sleep(7300)
    assert (rig.model, len(rig.nudges), rig.summary["need"]) == (MODEL, 1, "draft")


async def test_words_that_a_killed_agent_never_got_are_in_its_entry(start):
    rig = await start()
    await rig.prompt(text="yes")
    await rig.stop("Which cache?")
    rig.problems.append("silence")
    await rig.order("reply", "yes")
    await rig.vanish()
    assert (
        rig.summary["undelivered"]
        == "your message “yes” has not been delivered, about “Which cache?”"
    )
    await rig.attach(again=True, request="yes")
    assert "was not delivered" in rig.summary["undelivered"]


@pytest.mark.parametrize("event", [ev.Prompt("agent"), ev.Command("dismiss")])
async def test_a_question_that_is_over_continues_no_approved_plan(start, event):
    rig = await start(gate=ASK)
    await rig.plan()
    await rig.order("approve")
    await rig.stop("Which cache?")
    await rig.send(event)
    await rig.prompt()
    assert await rig.tool()
