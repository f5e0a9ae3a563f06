"""Codex's own modes and mechanisms, in the TUI."""

import json

import pytest

from actors.reading.closing import PLAN_MODE
from supervisor import hosts
from tests.harness.codex import ESCALATION, NUDGE, Codex, script
from tests.harness.steps import bash, call, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

OLDEST = hosts.load("codex").series[0].oldest
DONE = say("Done. All tests pass.")
PRINTED_CALL = '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>'


def test_questions_refusals_and_plan_mode_get_no_nudge_and_compaction_keeps_the_list(
    codex, model, home
):
    codex.configure(sandbox_mode="read-only")
    terminal = codex.tui()
    terminal.submit("/plan")
    terminal.wait_for("Plan mode")
    model.script(call(plan("apples", "pears")), say("<proposed_plan>\nPeel.\n</proposed_plan>"))
    terminal.submit("think first")
    terminal.wait_for("Yes, implement this plan")
    assert "Plan accepted" in model.requests[1].text
    home.wait_for_session(need="question", detail=PLAN_MODE)

    model.script(call(script("exec_command", cmd="touch refused", **ESCALATION)))
    terminal.press("Enter")
    terminal.wait_for("Would you like to run")  # heeler approved nothing
    terminal.press("Escape")
    home.wait_for_note("quiet", "the human pressed Escape")

    terminal.wait_for("Conversation interrupted")
    terminal.submit("/compact")
    terminal.wait_for("Context compacted")
    question = {"questions": [{"title": "Pick a colour", "options": ["red", "green"]}]}
    model.script(call(("request_user_input_async", question)), say(""))
    terminal.submit("ask away")
    home.wait_for_session(need="question", detail="Pick a colour", options=["red", "green"])
    assert "Plan accepted" not in model.requests[3].text
    assert "pears" in model.requests[3].text
    assert (len(model.requests), home.notes("nudge")) == (5, [])


@pytest.mark.parametrize("version", [None, OLDEST])
def test_a_subagent_is_left_alone_and_background_work_puts_off_the_nudge(
    model, home, open_terminal, version
):
    codex = Codex(home, model, open_terminal, version)
    child_ends = say("", held=True)
    spawn = {"task_name": "kid", "message": "help", "fork_turns": "none"}
    shell = script(
        "exec_command", cmd="until [ -e go ]; do sleep 0.1; done", login=False, yield_time_ms=250
    )
    parent = [call(plan("apples"), ("collaboration.spawn_agent", spawn)), say("")]
    parent += [call(shell), say("")]
    child = [call(bash("touch child")), call(plan("pears")), call(update(1)), child_ends]

    def route(request):
        about = json.loads(request.headers["x-codex-turn-metadata"])
        return (child if about["thread_source"] == "subagent" else parent).pop(0)

    model.script(*[route] * 8)
    terminal = codex.tui()
    terminal.submit("delegate")
    home.wait_for_note("quiet", "background work is still running")
    assert child_ends.arrived.wait(60)
    child_ends.release.set()
    session = home.wait_for_session(need="stall")
    assert "wake_unseen" in session["detail"]
    assert session["todos"] == [{"id": 1, "title": "apples", "status": "in_progress"}]
    assert (home.project / "child").exists()

    terminal.submit("build")
    wait_until(lambda: sum("background" in n for n in home.notes("quiet")) == 2, home.story)
    (home.project / "go").touch()
    home.wait_for_session(need="stall")
    assert (len(model.requests), len(home.sessions()), home.notes("nudge")) == (8, 1, [])


def test_heeler_stands_down_for_a_goal_and_steps_in_when_it_ends(codex, model, home):
    stands_down = "no nudge: the agent's own /goal is at work"
    complete = script("goals__update_goal", status="complete")
    model.script(say(PRINTED_CALL), say(PRINTED_CALL), call(complete), say(""), DONE)
    terminal = codex.tui()
    terminal.submit("/goal peel apples")
    home.wait_for_note("nudge")
    terminal.wait_for(DONE.text)
    terminal.wait_until_gone("to interrupt")
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 0, 0, 1]
    assert (home.notes("prompt"), home.notes("gate")) == (["peel apples"], ["armed: a new task"])

    last_turn = say(PRINTED_CALL, held=True)
    model.script(last_turn)
    terminal.submit("/goal peel pears")
    assert last_turn.arrived.wait(60)
    terminal.submit("/goal clear")
    terminal.wait_for("Goal cleared")
    last_turn.release.set()
    wait_until(lambda: home.notes("quiet").count(stands_down) == 3, home.story)
    home.wait_for_session(need="stall")
    assert len(model.requests) == 6
