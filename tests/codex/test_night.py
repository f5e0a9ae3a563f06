"""What the morning shows after things have happened to the real Codex, or to its daemon."""

import base64
import json
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from supervisor import hosts
from tests.harness import installs
from tests.harness.codex import ESCALATION, NUDGE, Codex, script
from tests.harness.home import HEELER, finish
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

OLDEST = hosts.load("codex").series[0].oldest
DONE = say("Done. All tests pass.")
QUOTA = fail(429, "limit", type="usage_limit_reached")
WAKING = "[recovery]\nwake_unseen = true\n"
SERVER = script("exec_command", cmd="tail -f /dev/null", login=False, yield_time_ms=250)
PUSH = script("exec_command", cmd="git push", login=False, **ESCALATION)


def inbox(home):
    return json.loads(home.heeler("inbox", "--json").stdout)["entries"]


@pytest.mark.parametrize(
    ("doing", "end", "version"),
    [
        *((doing, end, None) for doing in ("work", "wait") for end in ("SIGKILL", "SIGTERM")),
        *((doing, end, None) for doing in ("work", "wait") for end in ("tmux dies", "/quit")),
        ("wait", "shutdown", None),
        ("wait", "SIGTERM", OLDEST),
    ],
)
def test_a_tui_that_ends_with_something_pending_is_lost_unless_the_human_quit(
    model, home, open_terminal, doing, end, version
):
    home.configure(WAKING)
    terminal = Codex(home, model, open_terminal, version).tui()
    model.script(call(plan("what was left")), QUOTA if doing == "wait" else say("", held=True))
    terminal.submit("first")
    model.wait_for(2)
    assert home.wait_for_session(state="waiting" if doing == "wait" else "working")["pane"] == "%0"
    if end == "/quit":
        terminal.submit("/quit")
    elif end == "tmux dies":
        terminal.hang_up()
    elif end == "shutdown":
        pid = terminal.pid()
        home.run("sh", "-c", f"kill -TERM {pid} $(pgrep -P {pid})")
    else:
        os.kill(terminal.pid(), getattr(signal, end))
    home.wait_for_session(attached=False)
    if end == "/quit":
        assert inbox(home) == []
    else:
        assert [(e["kind"], e["left"]) for e in inbox(home)] == [("lost", ["what was left"])]
        assert "Escape" not in home.story()


@pytest.mark.parametrize(("number", "kinds"), [(signal.SIGINT, []), (signal.SIGTERM, ["lost"])])
def test_a_headless_run_is_lost_to_sigterm_but_not_to_ctrl_c(codex, model, home, number, kinds):
    model.script(call(plan()), say("", held=True))
    run = codex.start_headless()
    model.wait_for(2)
    run.send_signal(number)
    assert finish(run).returncode != 0
    home.wait_for_session(attached=False)
    assert [entry["kind"] for entry in inbox(home)] == kinds
    assert "Escape" not in home.story()


def test_the_advice_for_a_stall_and_for_a_lost_session_works(codex, model, home):
    home.add_to_path(Path(HEELER).parent)
    model.script(call(plan("apples")), fail(400, "something odd"), say("", held=True))
    terminal = codex.tui()
    terminal.submit("first")
    id = home.wait_for_session(need="stall")["id"]
    assert home.run("sh", "-c", inbox(home)[0]["remedy"].replace("TEXT", "onward")).returncode == 0
    assert "onward" in model.wait_for(3).text

    os.kill(terminal.pid(), signal.SIGKILL)
    home.wait_for_session(state="lost")
    reopened = codex.open_terminal("sh", "-c", inbox(home)[0]["remedy"].split("   or   ")[0])
    codex.wait_until_ready(reopened)
    model.script(call(update(1)), DONE)
    reopened.submit("finish it")
    home.wait_for_session(id=id, state="claimed")
    assert inbox(home) == []


@pytest.mark.parametrize("version", [None, OLDEST])
def test_a_permission_prompt_needs_you_until_it_is_answered(model, home, open_terminal, version):
    codex = Codex(home, model, open_terminal, version)
    codex.configure(sandbox_mode="read-only")
    touch = script("exec_command", cmd="touch allowed", login=False, **ESCALATION)
    model.script(call(plan()), call(touch), after := call(PUSH, held=True))
    terminal = codex.tui()
    terminal.submit("first")
    assert "touch allowed" in home.wait_for_session(need="dialog")["detail"]
    assert home.heeler("reply", "my project", "yes").returncode == 1
    terminal.wait_for("Would you like to run")
    terminal.press("y")
    assert after.arrived.wait(60)
    assert (inbox(home), (home.project / "allowed").exists()) == ([], True)

    after.release.set()
    assert "git push" in home.wait_for_session(need="dialog")["detail"]
    terminal.wait_for("$ git push")
    terminal.press("Escape")
    home.wait_for_session(state="idle")
    assert inbox(home) == []
    # Codex would hold these words back until the next prompt had been answered.
    home.heeler("reply", "my project", "yes")
    assert "after Escape" in home.wait_for_session(need="undelivered")["detail"]


def test_the_last_releases_hooks_are_enough_and_keep_their_trust(new_codex, model, home):
    home.heeler("install", "codex")
    path = home.path / ".codex/hooks.json"
    hooks = json.loads(path.read_text())
    del hooks["hooks"]["PermissionRequest"]
    path.write_text(json.dumps(hooks))
    new_codex.trust_installed()
    for _ in ("as it was installed", "with the new hook, which is not trusted"):
        model.script(call(plan()), say(""), say("Shall I go on?"))
        assert new_codex.headless().returncode == 10
        assert NUDGE in model.requests[-1].text
        home.heeler("install", "codex")


def test_a_question_in_a_dialog_is_shown_with_its_options(codex, model, home):
    options = [{"label": colour, "description": "a colour"} for colour in ("red", "green")]
    asked = {"id": "c", "header": "Colour", "question": "Red or green?", "options": options}
    model.script(call(plan()), call(("request_user_input", {"questions": [asked]})))
    model.script(say("", held=True))
    terminal = codex.tui()
    terminal.submit("/plan")
    terminal.wait_for("Plan mode")
    terminal.submit("first")
    session = home.wait_for_session(need="dialog")
    assert (session["detail"], session["options"]) == ("Red or green?", ["red", "green"])
    terminal.wait_for("enter to submit")
    terminal.press("Enter")
    model.wait_for(3)
    assert inbox(home) == []


def test_a_question_beside_a_call_gets_no_nudge(codex, model, home):
    asks = call(bash("ls"), text="This drops the orders table. Is that OK?")
    model.script(call(plan()), asks, say(""))
    assert (codex.headless().returncode, len(model.requests)) == (10, 3)
    assert inbox(home)[0]["detail"] == "Is that OK?"


@pytest.mark.parametrize(("then", "nudges"), [(bash("true"), 0), (update(1), 1)])
def test_a_refusal_is_named_and_stands_until_a_todo_is_closed(codex, model, home, then, nudges):
    codex.configure(sandbox_mode="read-only")
    model.script(call(plan("first", "second")), call(PUSH), call(then), say(""))
    assert (codex.headless().returncode, len(home.notes("nudge"))) == (10, nudges)
    assert ("git push" in inbox(home)[0]["detail"]) == (not nudges)


def test_without_a_transcript_nothing_is_sent(codex, model, home):
    model.script(call(plan()), say(""))
    result = home.heeler("run", "codex", "exec", "--skip-git-repo-check", "--ephemeral", "go")
    assert (result.returncode, len(model.requests)) == (10, 2)
    assert "no transcript" in result.stderr


def test_a_dev_server_hides_neither_a_stall_nor_the_check(codex, model, home):
    home.configure(f"{WAKING}[watchdog]\nsilence_seconds = 2\n")
    model.script(call(plan(), SERVER), say(""), call(SERVER, update(1)), DONE)
    codex.tui(options=["--check", "true"]).submit("first")
    home.wait_for_session(state="verified")
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 1, 1]


def test_a_dev_server_does_not_hide_a_silent_model(codex, model, home):
    home.configure("[watchdog]\nsilence_seconds = 1\n")
    model.script(call(plan(), SERVER), silent := say("", held=True))
    codex.tui().submit("first")
    assert silent.arrived.wait(60)
    assert "no sign of life" in home.wait_for_session(need="stuck")["detail"]


def test_a_headless_wait_goes_on_through_a_restart_of_the_daemon(codex, model, home):
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "judge"\n')
    daemon = home.serve()
    model.script(call(plan()), say("The parser has three stages."), call(update(1)), DONE)
    model.judge(judging := verdict("stalled", held=True), verdict("stalled"))
    run = codex.start_headless()
    assert judging.arrived.wait(60)
    daemon.terminate()
    daemon.wait()
    home.serve()
    assert (finish(run).returncode, len(home.notes("nudge"))) == (0, 1)


@pytest.mark.parametrize("reopened", [False, True])
def test_a_reply_that_waits_in_the_queue_answers_no_later_question(codex, model, home, reopened):
    real = shlex.quote(str(installs.agent_folder("codex", None) / "codex"))
    slow = f'#!/bin/sh\n[ "$1" = queue ] && printf "%s\\n" "$@" >~/queued || exec {real} "$@"\n'
    home.write("slow/codex", slow).chmod(0o755)
    home.add_to_path(home.path / "slow")
    model.script(say("Shall I run the tests?"), say("Shall I force-push?"))
    terminal = codex.tui()
    terminal.submit("first")
    id = home.wait_for_session(need="question")["id"]
    assert "Sent" in home.heeler("reply", "my project", "yes").stdout
    queued = home.path / "queued"
    wait_until(lambda: queued.exists() and "yes" in queued.read_text())
    if reopened:
        terminal.submit("/quit")
        wait_until(terminal.has_exited)
        terminal = codex.tui("resume", id)
    terminal.submit("yes")  # the same word, when it is typed, is no message of heeler's
    home.wait_for_session(detail="Shall I force-push?")
    home.run(*shlex.split(real), *queued.read_text().split())
    terminal.wait_for("no longer wanted: yes")
    assert (len(model.requests), inbox(home)[0]["detail"]) == (2, "Shall I force-push?")
    assert "“yes” was not delivered" in home.wait_for_note("undelivered")


def test_a_limit_carries_its_reset_and_a_digest_of_the_account(codex, model, home):
    claims = {"chatgpt_account_id": "account-1", "chatgpt_user_id": "user-1"}
    payload = json.dumps({"https://api.openai.com/auth": claims}).encode()
    token = f"e30.{base64.urlsafe_b64encode(payload).decode().rstrip('=')}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy"}
    login = {"tokens": tokens | {"account_id": "account-1"}, "last_refresh": "2100-01-01T00:00:00Z"}
    home.write(".codex/auth.json", login)
    codex.configure(chatgpt_base_url=model.origin)
    home.configure(f"{WAKING}reset_margin_seconds = 0\n")
    reset, headers = int(time.time()) + 5000, {}
    for name, used, minutes, at in (("primary", 100, 300, reset), ("secondary", 40, 10080, 2**32)):
        window = {"used-percent": used, "window-minutes": minutes, "reset-at": at}
        headers |= {f"x-codex-{name}-{key}": value for key, value in window.items()}
    model.script(fail(429, "limit", headers, type="usage_limit_reached"))
    codex.tui().submit("first")
    session = home.wait_for_session(state="waiting")
    assert session["until"] == reset
    assert re.fullmatch("quota at mock [0-9a-f]{8}", session["incident"])
