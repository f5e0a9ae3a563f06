"""Claude Code at a terminal."""

import pytest

from actors.unstall.watchdog import AFTER_RESET_SECONDS
from tests.harness.claude import ASKS, DONE, NUDGE, STALLS, usage_limit
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

VAGUE = say("The parser has three parts.")


def reply(home, session, text):
    home.call("order", {"session": session["id"], "command": {"name": "reply", "text": text}})


def test_an_error_is_retried_after_the_draft_has_gone_and_a_reply_is_the_humans(
    claude, model, home
):
    error = fail(500, "Please try again in 1s.")
    error.held = True
    model.script(call(plan()), error, ASKS, call(update(1)), DONE)
    terminal = claude.tui()
    terminal.submit("go")
    model.wait_for(2)
    terminal.type("half a thought")
    terminal.wait_for("half a thought")
    error.release.set()
    home.wait_for_session(need="draft")
    assert len(model.requests) == 2
    terminal.press("C-u")
    assert NUDGE in model.wait_for(3).text

    session = home.wait_for_session(need="question")
    reply(home, session, "keep them")
    home.wait_for_note("outcome", "claimed")
    assert home.notes("prompt") == ["go", "keep them"]


def test_a_pending_nudge_is_dropped_by_a_prompt_escape_clear_and_quit(claude, model, home):
    home.configure("[judge]\nidle_seconds = 0")
    terminal = claude.tui()
    model.script(call(plan()))

    def pending(prompt):
        judging = verdict("stalled", held=True)
        model.script(VAGUE)
        model.judge(judging)
        terminal.submit(prompt)
        assert judging.arrived.wait(60), terminal.screen()
        return judging

    first = pending("first task")
    second = pending("second task")
    assert first.hung_up.wait(60)
    terminal.press("Escape")
    assert second.hung_up.wait(60)
    terminal.wait_for("⏸ ·")
    third = pending("third task")
    terminal.submit("/clear")
    assert third.hung_up.wait(60)
    model.script(call(plan()))
    fourth = pending("fourth task")
    terminal.submit("/exit")
    assert fourth.hung_up.wait(60)
    wait_until(terminal.has_exited)
    wait_until(lambda: sum("exited" in note for note in home.notes("state")) == 2, home.story)
    assert (len(model.requests), home.notes("nudge")) == (6, [])


def test_a_reply_is_not_delivered_after_escape_and_otherwise_waits_for_the_turn(
    claude, model, home
):
    home.run("mkfifo", "pipe")
    working = say(STALLS.text, held=True)
    model.script(call(plan(), bash("cat pipe")), working, ASKS)
    terminal = claude.tui("--allowedTools", "Bash")
    terminal.submit("go")
    with (home.project / "pipe").open("w"):
        terminal.press("Escape")
        home.wait_for_note("quiet", "pressed Escape")
    session = home.wait_for_session()
    reply(home, session, "too soon")
    assert home.wait_for_session(need="undelivered")["detail"] == (
        "your message “too soon” was not delivered: "
        "after Escape, Claude Code takes a prompt only in its own window"
    )
    terminal.submit("go on")
    model.wait_for(2)
    reply(home, session, "and then this")
    home.wait_for_note("reply", "and then this")
    working.release.set()
    home.wait_for_note("hold", "waiting for an answer")
    assert ["and then this" in request.text for request in model.requests] == [False, False, True]
    assert "too soon" not in model.requests[-1].text
    assert NUDGE not in model.requests[-1].text


def test_background_work_gets_no_nudge_and_its_report_is_not_the_human(claude, model, home):
    job = ("Bash", {"command": "cat pipe", "run_in_background": True})
    home.run("mkfifo", "pipe")
    model.script(call(plan(), job), STALLS, ASKS)
    terminal = claude.tui("--allowedTools", "Bash")
    terminal.submit("go")
    home.wait_for_note("quiet", "background work")
    (home.project / "pipe").write_text("over")
    home.wait_for_note("hold", "waiting for an answer")
    assert "task-notification" in model.requests[2].text
    assert (home.notes("prompt"), home.notes("nudge")) == (["go"], [])


def test_queued_text_counts_when_it_reaches_the_model(claude, model, home):
    closing, done = call(update(1), held=True), say(DONE.text, held=True)
    model.script(call(plan()), closing, call(bash("touch gated")), call(plan(), update(1)), done)
    model.script(ASKS)
    terminal = claude.tui()
    terminal.submit("go")
    for count, step, text in ((2, closing, "into this turn"), (5, done, "as the next turn")):
        model.wait_for(count)
        claude.queue(terminal, text)
        assert text not in home.notes("prompt")
        step.release.set()
        assert text in model.wait_for(count + 1).text
    home.wait_for_session(need="question")
    assert [r.text.count("[plan first]") for r in model.requests] == [1, 1, 2, 2, 2, 3]
    assert not (home.project / "gated").exists()


def test_a_plan_is_approved_in_the_agent_and_a_declined_call_gets_no_nudge(claude, model, home):
    model.script(call(plan("apples"), bash("mkdir made")))
    terminal = claude.tui(options=["--approval", "ask"])
    terminal.submit("go")
    terminal.wait_for("#1 [in_progress] apples")
    approve = f"/heeler approve {home.wait_for_session(need='approval')['about']}"
    terminal.wait_for(approve)
    terminal.submit(approve)
    terminal.wait_for("Do you want to proceed?")
    home.wait_for_session(need="dialog")
    terminal.press("Escape")
    wait_until(lambda: home.notes("hold") or home.notes("quiet"), home.story)
    terminal.submit("/heeler nonsense")
    terminal.wait_for("Usage: /heeler")
    assert (len(model.requests), home.notes("nudge")) == (1, [])
    assert not (home.project / "made").exists()


def test_a_usage_limit_is_left_to_claude_unless_the_run_is_headless(claude, model, home):
    claude.subscribe()
    model.script(limit := usage_limit(3600))
    terminal = claude.tui()
    terminal.submit("go")
    home.wait_for_note("quiet", "usage-limit resume")
    reset = limit.headers["anthropic-ratelimit-unified-reset"]
    assert home.wait_for_session(state="waiting")["until"] == reset + AFTER_RESET_SECONDS

    home.configure("[recovery]\nreset_margin_seconds = 1")
    model.script(lambda _: usage_limit(4), ASKS)
    claude.print("go")
    assert NUDGE in model.requests[2].text
    assert "usage limit" in home.notes("wait")[0]
