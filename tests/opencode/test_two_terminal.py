"""The real OpenCode 2's TUI."""

import os
import signal

import pytest

from tests.harness.steps import bash, call, fail, plan, say, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

ASKS = say("Shall I drop the old tables?")
NUDGE = "This message is automatic"


def open_plain(opencode, *words):
    return opencode.ready(opencode.open_terminal(*words or ["opencode"]))


def test_a_run_goes_on_in_the_service_when_its_tui_is_killed_and_gets_no_nudge(
    service, model, home
):
    stall = say("", held=True)
    model.script(call(plan()), stall)
    terminal = open_plain(service, "sh", "-c", "echo $$ > pid; exec opencode")
    terminal.submit("first task")
    assert stall.arrived.wait(60)
    os.kill(int((home.project / "pid").read_text()), signal.SIGKILL)
    wait_until(terminal.has_exited)
    # By the time the service has answered this, it has seen the connection break.
    home.run("opencode", "api", "GET", "/api/session/active")
    stall.release.set()
    assert "has closed" in home.wait_for_session(state="needs_you")["detail"]
    assert len(model.requests) == 2


def test_a_dialog_defers_a_nudge_and_the_escape_that_closes_it_is_no_brake(two, model, home):
    stall = say("", held=True)
    model.script(stall, ASKS)
    terminal = two.tui()
    terminal.submit("first task")
    assert stall.arrived.wait(60)
    terminal.press("C-p")
    terminal.wait_for("Commands")
    stall.release.set()
    home.wait_for_note("stall")
    assert len(model.requests) == 1
    terminal.press("Escape")
    assert NUDGE in model.wait_for(2).text


def test_escape_overrules_the_judge_and_a_rejected_permission_gets_no_nudge(two, model, home):
    home.configure("[judge]\nidle_seconds = 0")
    thinking = verdict("stalled", held=True)
    model.script(call(plan()), say("The parser has two branches."), call(bash("rm nothing")))
    model.judge(thinking)
    terminal = two.tui()
    terminal.submit("first task")
    assert thinking.arrived.wait(60)
    terminal.press("Escape")
    home.wait_for_note("quiet", "Escape")
    thinking.release.set()
    terminal.submit("second task")
    terminal.wait_for("Allow once")
    terminal.press("Escape")
    wait_until(lambda: sum("Escape" in note for note in home.notes("quiet")) == 2, home.story)
    assert (len(model.requests), home.notes("nudge")) == (3, [])


def test_an_undo_ends_a_wait(two, model, home):
    model.script(
        fail(429, "You exceeded your quota. Try again in 2 hours.", code="insufficient_quota")
    )
    terminal = two.tui()
    terminal.submit("first task")
    home.wait_for_session(state="waiting")
    terminal.submit("/undo")
    assert home.wait_for_session(state="idle")["nudges"] == 0


def test_the_gate_a_draft_and_the_keys_outlast_a_reload_during_a_run(service, model, home):
    early, stall = call(bash("touch early"), held=True), say("", held=True)
    model.script(early, stall, ASKS)
    terminal = open_plain(service)
    terminal.submit("first task")
    assert early.arrived.wait(60)
    terminal.type("xyz")
    terminal.wait_for("xyz")
    loader = home.path / ".config/opencode/plugins/heeler.js"
    loader.write_text(loader.read_text() + "// edited\n")
    home.wait_for_session(exited=True)
    early.release.set()
    assert stall.arrived.wait(60)
    stall.release.set()
    home.wait_for_session(need="draft")
    assert len(model.requests) == 2
    terminal.press("BSpace", "BSpace", "BSpace")
    assert NUDGE in model.wait_for(3).text
    assert not (home.project / "early").exists()


def test_a_tui_with_heeler_off_is_left_alone_by_a_supervised_service(service, model, home):
    model.script(call(bash("touch ran")), ASKS)
    terminal = open_plain(service, "env", "HEELER=off", "opencode")
    terminal.submit("first task")
    terminal.wait_for(ASKS.text)
    assert "plan" not in model.requests[0].tools
    assert ((home.project / "ran").exists(), home.sessions()) == (True, [])


def test_a_tui_says_so_if_the_service_runs_without_heeler(two, home):
    assert home.heeler("install", "opencode").returncode == 0
    two.start_service(env={"HEELER": "off"})
    open_plain(two).wait_for("has not loaded heeler")
