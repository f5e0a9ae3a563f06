"""What the morning shows after things have happened to the real pi, or to its daemon."""

import json
import os
import signal
import subprocess

import pytest

from tests.harness.home import finish
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
QUOTA = fail(429, "You've hit your usage limit. Try again in 2 hours.")


def inbox(home):
    return json.loads(home.heeler("inbox", "--json").stdout)["entries"]


@pytest.mark.parametrize("doing", ["work", "wait"])
@pytest.mark.parametrize("end", ["SIGKILL", "SIGTERM", "tmux dies", "/quit"])
def test_a_tui_that_ends_with_something_pending_is_lost_unless_the_human_quit(
    pi, model, home, doing, end
):
    model.script(call(plan("what was left")), QUOTA if doing == "wait" else say("", held=True))
    terminal = pi.tui()
    terminal.submit("first")
    model.wait_for(2)
    assert home.wait_for_session(state="waiting" if doing == "wait" else "working")["pane"] == "%0"
    if end == "/quit":
        terminal.submit("/quit")
    elif end == "tmux dies":
        terminal.hang_up()
    else:
        os.kill(terminal.pid(), getattr(signal, end))
    session = home.wait_for_session(attached=False)
    if end == "/quit":
        assert inbox(home) == []
    else:
        assert [(entry["kind"], entry["left"]) for entry in inbox(home)] == [
            ("lost", ["what was left"])
        ]
        assert "Escape" not in json.dumps(session)


@pytest.mark.parametrize(("number", "kinds"), [(signal.SIGINT, []), (signal.SIGTERM, ["lost"])])
def test_a_headless_run_is_lost_to_sigterm_but_not_to_ctrl_c(pi, model, home, number, kinds):
    model.script(call(plan()), say("", held=True))
    run = pi.start("-p", "go")
    model.wait_for(2)
    run.send_signal(number)
    assert finish(run).returncode != 0
    home.wait_for_session(attached=False)
    assert [entry["kind"] for entry in inbox(home)] == kinds


@pytest.mark.parametrize("outage", ["freezes", "crashes", "restarts"])
def test_a_headless_wait_goes_on_through_an_outage_of_the_daemon(pi, model, home, outage):
    daemon = home.serve()
    model.script(QUOTA, DONE)
    run = pi.start("-p", "go", options=["--wait", "8h"])
    until = home.wait_for_session(state="waiting")["until"]
    assert "heeler will wait" in run.stderr.readline()  # so the wait has been saved and told
    daemon.send_signal(
        {"freezes": signal.SIGSTOP, "crashes": signal.SIGKILL}.get(outage, signal.SIGTERM)
    )
    while "detached" not in run.stderr.readline():
        assert run.poll() is None
    if outage == "freezes":
        daemon.send_signal(signal.SIGCONT)
        home.wait_for_note("state", "lost")
    else:
        daemon.wait()
    if outage == "restarts":  # after a crash, the adapter starts a daemon by itself
        home.serve()
    assert home.wait_for_session(state="waiting", attached=True)["until"] == until
    home.heeler("resume", "--all")
    assert (finish(run).returncode, len(model.requests)) == (0, 2)


def test_told_in_mid_run_to_stop_it_gets_no_nudge(pi, model, home):
    model.script(call(plan()), working := call(bash("ls"), held=True), say(""))
    rpc = pi.rpc()
    rpc.ask("prompt", message="go")
    assert working.arrived.wait(60)
    rpc.ask("steer", message="Stop. Do nothing more.")
    working.release.set()
    home.wait_for_note("quiet", "told it to stop")
    assert len(model.requests) == 3


def test_a_question_beside_a_call_gets_no_nudge_and_the_checkpoint_is_no_answer(pi, model, home):
    model.script(
        call(plan()), call(bash("ls"), text="This drops the orders table. Is that OK?"), say("")
    )
    assert (pi.print().returncode, len(model.requests)) == (10, 3)
    assert "not from the user and grants nothing" in model.requests[2].texts[-1]


def test_a_denied_call_is_named_and_its_loop_warning_offers_no_way_round(pi, model, home):
    guard = """export default (pi) => pi.on("tool_call", ({ toolName }) =>
        toolName === "bash" ? { block: true, reason: "No" } : undefined);"""
    home.write(".pi/agent/extensions/guard.js", guard)
    model.script(call(plan()), *[call(bash("git push"))] * 3, say(""))
    assert pi.print().returncode == 10
    assert "The call was refused, and that stands" in model.requests[4].texts[-1]
    assert "git push" in inbox(home)[0]["detail"]


@pytest.mark.parametrize("next_step", ["works", "asks"])
def test_a_reply_to_a_working_pi_joins_its_run_but_answers_no_later_question(
    pi, model, home, next_step
):
    asks = say("Shall I force-push?", held=True)
    model.script(call(plan()), step := asks if next_step == "asks" else call(bash("ls"), held=True))
    pi.rpc().ask("prompt", message="go")
    assert step.arrived.wait(60)
    assert "Queued" in home.heeler("reply", "my project", "yes, please").stdout
    step.release.set()
    session = home.wait_for_session(need="question")
    assert any("yes, please" in request.text for request in model.requests) == (
        next_step == "works"
    )
    assert ("was not delivered" in session["undelivered"]) == (next_step == "asks")


def test_a_dialog_is_shown_with_its_text_and_takes_no_reply(pi, model, home):
    asks = """export default (pi) => pi.on("tool_call", async ({ toolName }, ctx) => {
        if (toolName === "bash") await ctx.ui.confirm("Allow ls?", ""); });"""
    home.write(".pi/agent/extensions/asks.js", asks)
    model.script(call(plan()), call(bash("ls")))
    pi.tui().submit("first")
    assert home.wait_for_session(need="dialog")["detail"] == "Allow ls?"
    assert home.heeler("reply", "my project", "yes").returncode == 1


@pytest.mark.parametrize(("command", "code"), [("git status", 0), ("touch new", 13)])
def test_a_red_configured_check_is_skipped_when_nothing_changed(pi, model, home, command, code):
    subprocess.run(["git", "init", "-q", home.project], check=True)
    home.configure('check.command = "false"\nunstall.max_consecutive = 0')
    model.script(call(plan(), bash(command), update(1)), DONE)
    assert pi.print("is the tree clean? just look").returncode == code


def test_under_approval_an_unticked_todo_does_not_approve_the_next_task(pi, model, home):
    model.script(call(plan()), DONE, call(bash("touch unapproved")))
    rpc = pi.rpc(options=["--approval", "ask"])
    rpc.ask("prompt", message="go")
    home.wait_for_session(need="approval")
    home.heeler("approve", "my project")
    rpc.wait_for(type="agent_settled")
    rpc.prompt("now something else")
    wait_until(lambda: len(model.requests) == 4)
    assert not (home.project / "unapproved").exists()
