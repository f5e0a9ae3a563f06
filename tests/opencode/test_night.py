"""What the morning shows after things have happened to the real OpenCode, or to its daemon."""

import json
import os
import signal
import time

import pytest

from tests.harness.home import finish
from tests.harness.opencode import ONE, TWO, Opencode, question
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
NUDGE = "This message is automatic"
THREE_HOURS = fail(429, "Rate limit reached", {"retry-after": "10800"})


def inbox(home):
    return json.loads(home.heeler("inbox", "--json").stdout)["entries"]


@pytest.mark.parametrize(
    ("doing", "end"),
    [
        ("work", "tmux dies"),
        ("work", "/exit"),
        ("wait", "SIGTERM"),
        ("wait", "C-c"),
        ("retry", "SIGKILL"),
    ],
)
def test_a_tui_that_ends_with_something_pending_is_lost_unless_the_human_quit(
    either, model, home, doing, end
):
    pending = {"work": [say("", held=True)], "wait": either.limit(), "retry": [THREE_HOURS]}[doing]
    model.script(call(plan("what was left")), *pending)
    terminal = either.tui()
    terminal.submit("first")
    model.wait_for(2)
    if doing == "wait":
        home.wait_for_note("wait", "heeler will wait")
    assert home.wait_for_session(state="working" if doing == "work" else "waiting")["pane"] == "%0"
    if end == "/exit":
        terminal.submit(end)
    elif end == "C-c":
        terminal.press(end)
    elif end == "tmux dies":
        terminal.hang_up()
    else:
        os.kill(terminal.pid(), getattr(signal, end))
    home.wait_for_session(attached=False)
    lost = [] if end in ("/exit", "C-c") else [("lost", ["what was left"])]
    assert [(entry["kind"], entry["left"]) for entry in inbox(home)] == lost, home.story()
    assert "Escape" not in home.story()


# Version 2 doesn't always tell its server of Ctrl-C, so test_two_headless sends what it would.
@pytest.mark.parametrize(
    ("either", "number", "kinds"),
    [(None, signal.SIGINT, []), (None, signal.SIGTERM, ["lost"]), (TWO, signal.SIGTERM, ["lost"])],
    indirect=["either"],
)
def test_a_plain_headless_run_is_lost_to_sigterm_but_not_to_ctrl_c(
    either, model, home, number, kinds
):
    assert home.heeler("install", "opencode").returncode == 0
    model.script(call(plan()), say("", held=True))
    run = home.start("opencode", "run", *["--standalone"] * either.is_two, "go")
    model.wait_for(2)
    run.send_signal(number)
    assert finish(run).returncode != 0
    home.wait_for_session(attached=False)
    assert [entry["kind"] for entry in inbox(home)] == kinds, home.story()
    assert not kinds or "Escape" not in home.story()


def test_its_own_retry_wait_is_bounded_in_a_headless_run(either, model):
    model.script(THREE_HOURS)
    assert (either.headless(options=["--wait", "10m"]).returncode, len(model.requests)) == (12, 1)


def test_version_two_waits_a_quarter_of_an_hour_at_a_time(two, model, home):
    model.script(THREE_HOURS)
    began = time.time()
    two.start_headless(options=["--wait", "8h"])
    assert began <= home.wait_for_session(state="waiting")["until"] - 900 <= time.time()


def test_a_headless_wait_goes_on_through_a_restart_of_the_daemon(either, model, home):
    daemon = home.serve()
    model.script(*either.limit(), DONE)
    run = either.start_headless(options=["--wait", "8h"])
    home.wait_for_note("wait", "heeler will wait")
    until = home.wait_for_session(state="waiting")["until"]
    daemon.terminate()
    daemon.wait()
    home.serve()
    assert home.wait_for_session(state="waiting", attached=True)["until"] == until
    home.heeler("resume", "--all")
    assert (finish(run).returncode, len(model.requests)) == (0, len(either.limit()) + 1)


def test_version_twos_dialogs_need_you_and_take_no_reply(two, model, home):
    model.script(call(plan(), question("Drop them?", "yes", "no")), call(bash("rm nothing")), ASKS)
    terminal = two.tui()
    terminal.submit("first")
    for shown, detail, options in [
        ("Type your own answer", "Drop them?", ["yes", "no"]),
        ("Allow once", "shell needs permission: rm nothing", ["once", "always", "reject"]),
    ]:
        assert home.wait_for_session(need="dialog", detail=detail)["options"] == options
        assert home.heeler("reply", "my project", "yes, please").returncode == 1
        terminal.wait_for(shown)
        terminal.press("Enter")
    home.wait_for_session(need="question")
    assert not any("yes, please" in request.text for request in model.requests)


def test_a_reply_to_version_two_joins_its_run_but_answers_no_later_question(two, model, home):
    works = call(("read", {"path": "missing"}), held=True)
    asks = call(bash("ls"), text="Shall I force-push?", held=True)
    model.script(call(plan()), works, asks, ASKS)
    two.tui().submit("first")
    for step, words in [(works, "use tabs"), (asks, "yes, please")]:
        assert step.arrived.wait(60)
        assert "Queued" in home.heeler("reply", "my project", words).stdout
        step.release.set()
    assert "taken for an answer" in home.wait_for_session(need="question")["undelivered"]
    assert "use tabs" in model.requests[2].texts[-1]
    assert ("yes, please" in model.requests[3].text, len(model.requests)) == (False, 4)


def test_a_dev_server_hides_neither_a_stall_nor_the_check(either, model, home):
    serve = "tail -f /dev/null --pid=$PPID"
    server = bash(f"{serve} > /dev/null 2>&1 &")
    if either.is_two:
        server = "shell", {"command": serve, "background": True}
    home.configure("watchdog.silence_seconds = 10")
    model.script(call(plan(), server), say(""), call(update(1)), DONE)
    either.tui(options=["--check", "true"]).submit("first")
    home.wait_for_session(state="verified")
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 1, 1]


def test_a_run_that_goes_on_in_the_service_is_not_lost_and_has_its_tuis_pane(two, model, home):
    assert home.heeler("install", "opencode").returncode == 0
    two.start_service(env={"TMUX_PANE": "%99", "HEELER_CHECK": "true"})
    model.script(call(plan(), bash("ls"), update(1)), done := say(DONE.text, held=True))
    terminal = two.ready(two.open_terminal("opencode"))
    terminal.submit("first")
    assert done.arrived.wait(60)
    os.kill(terminal.pid(), signal.SIGTERM)
    wait_until(terminal.has_exited)
    assert (home.wait_for_session(state="working")["pane"], inbox(home)) == ("%0", [])
    done.release.set()
    home.wait_for_session(state="verified")
    assert inbox(home) == []


@pytest.mark.parametrize("version", [ONE, TWO])
def test_a_prompt_run_in_another_server_is_no_success(home, model, version):
    opencode = Opencode(home, model, version=version)
    home.env["OPENCODE_SERVER_PASSWORD"] = "dummy"
    url = opencode.serve("opencode")
    model.script(DONE)
    flag = "--server" if opencode.is_two else "--attach"
    result = home.heeler("run", "opencode", "run", flag, url, "go")
    assert (result.returncode, len(model.requests)) == (15, 1)
    assert "a server that heeler didn't start" in result.stderr
