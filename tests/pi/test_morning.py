"""Answering, approving and checking from outside the real pi."""

import os
import shlex

import pytest

from tests.harness.home import HEELER, finish
from tests.harness.shapes import kept_texts
from tests.harness.steps import bash, call, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long
DONE = say("Done. All tests pass.")
ASKS = say("Which cache do you want?")
ASK = ["--approval", "ask"]


def test_a_reply_reaches_pi_as_the_humans_prompt(pi, model, home):
    model.script(call(plan()), ASKS, say(""), ASKS)
    pi.rpc(options=["--name", "cache"]).prompt("go")
    home.wait_for_session(need="question")
    assert ASKS.text in home.heeler("inbox").stdout
    assert home.heeler("reply", "cache", "use", "Redis").returncode == 0
    assert "use Redis" in kept_texts(model.wait_for(3))
    assert "automatic" in model.wait_for(4).text


def test_top_approves_and_replies(pi, model, home, open_terminal):
    model.script(call(plan("pick a cache"), bash("touch ran")), ASKS)
    pi.rpc(options=ASK).ask("prompt", message="go")
    top = open_terminal(HEELER, "top")
    top.wait_for("pick a cache")
    top.press("a")
    top.wait_for(ASKS.text)
    assert (home.project / "ran").exists()
    top.press("r")
    top.wait_for("reply to my project")
    top.submit("use Redis")
    assert "use Redis" in kept_texts(model.wait_for(3))


def test_a_plan_is_rejected_from_the_cli_then_approved_in_the_dialog(pi, model, home):
    model.script(
        call(plan("drop it"), bash("touch rejected")), call(plan("keep it"), bash("touch ok"))
    )
    terminal = pi.tui(options=ASK)
    terminal.submit("first")
    terminal.wait_for("Approve this plan?")
    home.heeler("reject", "my project", "too risky")
    assert "rejected the plan: too risky" in model.wait_for(2).text
    terminal.wait_for("[in_progress] keep it")
    terminal.press("Enter")
    model.wait_for(3)
    assert [path.name for path in home.project.iterdir()] == ["ok"]


def test_a_crash_or_an_absent_daemon_is_never_a_yes(pi, model, home):
    home.configure('gate.approval = "ask"')
    daemon, no_autostart = home.serve(), {"HEELER_AUTOSTART": "0"}
    model.script(*[call(plan(), bash("touch ran")), call(bash("touch ran")), DONE] * 2)
    run = pi.start("-p", "go", env=no_autostart)
    home.wait_for_session(need="approval")
    daemon.kill()
    assert finish(run).returncode == 10
    assert pi.print(env=no_autostart).returncode == 15
    assert len(model.requests) == 6
    assert not (home.project / "ran").exists()


@pytest.mark.parametrize(
    ("status", "options", "code", "state"),
    [
        ("done", [], 0, "claimed"),
        ("cancelled", [], 14, "abandoned"),
        ("blocked", [], 10, "needs_you"),
        ("done", ["--check", 'test "$MINE" = "$(basename "$PWD")"'], 0, "verified"),
        ("done", ["--check", "seq 5000; false"], 13, "failed_check"),
    ],
)
def test_the_exit_code_says_how_the_task_ended(pi, model, home, status, options, code, state):
    home.serve()
    model.script(call(plan(), update(1, status)), *[DONE] * 4)
    result = pi.print(options=options, env={"MINE": "my project"})
    assert (result.returncode, result.stdout) == (code, f"{DONE.text}\n")
    session = home.wait_for_session(state=state)
    assert session["resume"].endswith(
        shlex.join(["run", *options, "pi", "--session", session["id"]])
    )
    if state == "failed_check":
        assert model.requests[-1].text.count("4999\n5000") == 3


def test_a_check_that_hangs_is_ended_with_its_children(pi, model, home):
    home.configure("check.timeout_seconds = 1\nunstall.max_consecutive = 0")
    model.script(call(plan(), update(1)), DONE)
    assert pi.print(options=["--check", "mkfifo alive; sleep 600 3<>alive & wait"]).returncode == 13
    assert "timed out" in home.notes("check")[-1]

    def has_no_reader():
        try:
            os.close(os.open(home.project / "alive", os.O_WRONLY | os.O_NONBLOCK))
        except OSError:
            return True

    wait_until(has_no_reader)
