"""Copilot CLI and Qwen Code in their own windows, where heeler can't wake them."""

import pytest

from tests.harness.steps import bash, call, fail, plan, say
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long
ASKS = say("Shall I drop the old tables?")
STALLS = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>')


def test_a_permission_prompt_and_an_error_are_in_the_inbox_and_a_quit_takes_them_out(
    agent, model, home
):
    model.script(call(plan()), call(bash("rm -r old")), fail(400, "no such model"))
    terminal = agent.tui()
    terminal.submit("the task")
    assert "rm -r old" in home.wait_for_session(need="dialog")["detail"]
    terminal.wait_for("1. Yes")
    terminal.press("Escape")
    home.wait_for_note("quiet", "Escape")
    terminal.submit("once more")
    wait_until(lambda: "no such model" in home.sessions()[0]["last_words"], home.story)
    assert (home.sessions()[0]["state"], len(model.requests)) == ("needs_you", 3)
    agent.quit(terminal)
    home.wait_for_session(exited=True, dismissed=True)


def test_an_agent_whose_terminal_dies_is_lost(agent, model, home):
    model.script(call(plan()), say("never", held=True))
    terminal = agent.tui()
    terminal.submit("the task")
    model.wait_for(2)
    terminal.hang_up()
    home.wait_for_session(state="lost", dismissed=False)
    wait_until(lambda: not home.strays(), lambda: [p.cmdline() for p in home.strays()])


def test_a_window_is_not_reopened_since_its_permissions_may_have_changed(agent, model, home):
    model.script(ASKS)
    terminal = agent.tui(agent.allow_all)
    terminal.submit("the task")
    session = home.wait_for_session(need="question")
    terminal.close()
    home.wait_for_session(need="question", attached=False)
    assert "which permissions" in home.heeler("reply", session["id"], "No.").stderr
    assert len(model.requests) == 1


def test_the_list_is_shown_again_after_a_compaction(agent, model, home):
    # Qwen Code takes only a summary in this form, and only of a history that was much longer.
    summary = say("<state_snapshot>A summary.</state_snapshot>")
    model.script(call(plan("feed the cat")), say(ASKS.text, cached=(50_000, 0)), summary, ASKS)
    terminal = agent.tui(agent.allow_all)
    terminal.submit("the task")
    home.wait_for_session(need="question")
    agent.compact(terminal)
    terminal.submit("no")
    request = model.wait_for(4)
    assert ("Plan accepted" in request.text, "feed the cat" in request.text) == (False, True)


def test_a_stop_that_is_typed_in_mid_run_is_obeyed(agent, model, home):
    working = call(bash("ls"), held=True)
    model.script(call(plan()), working, STALLS)
    terminal = agent.tui(agent.allow_all)
    terminal.submit("the task")
    model.wait_for(2)
    terminal.submit("Stop. Do nothing more.")
    agent.wait_until_queued(terminal)
    working.release.set()
    home.wait_for_note("stall")
    wait_until(lambda: home.sessions()[0]["state"] != "working", home.story)
    assert ("Do nothing more" in model.requests[2].text, home.notes("nudge")) == (True, [])
