"""A judge that is wrong must leave a session no worse off than no judge would."""

import pytest

from actors.messages.agent import Can
from actors.standing.exit_codes import FAILED_CHECK, NEEDS_YOU, leftover
from actors.unstall.state import Need

SURE_FORMS = ["Now I'll fix the parser:", "I changed the parser and then,"]
SUSPECT = "Next I'll write the tests."
DONE = "Done. All tests pass."
NO_GATE = {"enabled": False}
RULES = "the rules suspect a stall (announced a step and stopped)"
WITH_CHECK = {"headless": True, "check": {"command": "pytest"}, "check_always": True}
LEFT = "stopped with 1 open, such as “docs” (pending)"


async def work(rig, *, closing):
    await rig.plan("code", "docs")
    await rig.tool(kind="write")
    for id in closing:
        await rig.todo(id=id, status="done")


@pytest.mark.parametrize("text", SURE_FORMS)
async def test_a_sure_form_with_a_todo_open_is_nudged_without_asking_the_judge(start, text):
    rig = await start()
    rig.verdicts.append("finished")
    await rig.plan()
    await rig.stop(text)
    assert (len(rig.nudges), rig.questions) == (1, [])


@pytest.mark.parametrize(
    ("text", "status"), [(SUSPECT, "pending"), (SURE_FORMS[0], "done"), (SURE_FORMS[0], "blocked")]
)
async def test_any_other_suspicion_is_for_the_judge(start, text, status):
    rig = await start()
    await rig.plan()
    await rig.todo(id=1, status=status)
    await rig.stop(text)
    assert (rig.nudges, len(rig.questions)) == ([], 1)


async def test_a_sure_form_gets_round_neither_a_pause_nor_a_question(start):
    paused, asked = await start(), await start()
    await paused.order("pause")
    await asked.stop("Shall I drop the table?")
    await asked.prompt("agent")
    for rig in (paused, asked):
        await rig.plan()
        await rig.stop(SURE_FORMS[0])
        assert (rig.nudges, rig.in_inbox) == ([], True)


@pytest.mark.parametrize("verdict", ["finished", "waiting"])
@pytest.mark.parametrize("headless", [False, True])
@pytest.mark.parametrize("closing", [None, [1], [1, 2]], ids=["no list", "open", "finished"])
async def test_an_overruled_suspicion_is_in_the_inbox_with_both_opinions(
    start, verdict, headless, closing
):
    rig = await start(headless=headless, gate=NO_GATE)
    rig.verdicts.append(verdict)
    await (work(rig, closing=closing) if closing else rig.tool())
    await rig.stop(SUSPECT)
    assert (rig.in_inbox, rig.nudges) == (True, [])
    assert f"{RULES}, but the judge says it is {verdict}" in rig.summary["detail"]
    assert leftover(rig.summary, seen_to_end=True).code == NEEDS_YOU


@pytest.mark.parametrize(("code", "state"), [(0, "verified"), ("skipped", "needs_you")])
@pytest.mark.parametrize("listed", [False, True])
async def test_only_a_check_that_passes_settles_the_dispute(start, listed, code, state):
    rig = await start(gate=NO_GATE, check={"command": "pytest"})
    rig.verdicts, rig.exit_codes = ["finished"], [code]
    await (work(rig, closing=[1, 2]) if listed else rig.tool())
    await rig.stop(SUSPECT)
    assert (rig.summary["state"], RULES in rig.summary["detail"]) == (state, code == "skipped")


async def test_the_human_can_side_with_the_rules_even_after_a_restart(start):
    rig = await start(gate=NO_GATE)
    await rig.tool()
    await rig.stop(SUSPECT)
    await rig.daemon.kill()
    await rig.daemon.start()
    rig.verdicts.append("finished")
    await rig.attach(again=True, stop=rig.last_stop)
    assert RULES in rig.summary["detail"]
    await rig.order("resume")
    assert len(rig.nudges) == 1


async def test_a_finished_list_does_not_end_a_suspicion_where_there_is_no_judge(start):
    rig = await start(can=set(Can) - {Can.CALL_MODEL})
    await work(rig, closing=[1, 2])
    await rig.stop(SUSPECT)
    assert rig.phase.need is Need.STALL


async def test_the_judge_still_clears_a_stop_that_the_rules_did_not_suspect(start):
    rig = await start(headless=True, gate=NO_GATE)
    rig.verdicts.append("finished")
    await rig.tool()
    await rig.stop("The cache is in two layers.")
    assert (len(rig.questions), rig.summary["state"]) == (1, "claimed")


@pytest.mark.parametrize("verdict", ["finished", "gibberish"])
async def test_under_check_a_stale_list_is_checked_and_the_human_is_told_both(start, verdict):
    rig = await start(**WITH_CHECK)
    rig.verdicts, rig.exit_codes = [verdict], [0]
    await work(rig, closing=[1])
    await rig.stop(DONE)
    ending = leftover(rig.summary, seen_to_end=True)
    assert (ending.code, ending.reason) == (NEEDS_YOU, f"`pytest` passed, but it {LEFT}")


async def test_a_check_that_fails_beside_a_stale_list_goes_back_and_then_says_both(start):
    rig = await start(**WITH_CHECK, unstall={"max_consecutive": 1})
    rig.verdicts, rig.exit_codes = ["finished"] * 2, [1, 1]
    await work(rig, closing=[1])
    await rig.stop(DONE)
    assert "the check's output" in rig.nudges[0]
    await rig.stop(DONE)
    ending = leftover(rig.summary, seen_to_end=True)
    assert ending.code == FAILED_CHECK
    assert ending.reason.endswith(f"`pytest` exited with 1, and it {LEFT}")


@pytest.mark.parametrize(
    ("always", "status", "text"),
    [
        (False, "pending", DONE),
        (True, "blocked", DONE),
        (True, "pending", "You have reached your usage limit for this period."),
    ],
)
async def test_a_list_that_is_open_for_a_reason_is_not_checked(start, always, status, text):
    rig = await start(**WITH_CHECK | {"check_always": always})
    rig.verdicts.append("finished")
    await work(rig, closing=[1])
    await rig.todo(id=2, status=status)
    await rig.stop(text)
    assert (rig.checks, rig.phase.need) == ([], Need.OPEN_TODOS)
