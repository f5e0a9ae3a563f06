"""Older versions of pi, and a session that an older heeler wrote."""

import json
from pathlib import Path

import pytest

from supervisor import hosts
from tests.harness.pi import Pi
from tests.harness.shapes import passing
from tests.harness.steps import bash, call, fail, plan, say
from tests.harness.waiting import wait_until

OLDEST = hosts.load("pi").series[0].oldest
ASKS = say("Shall I go on?")
NUDGE = "This message is automatic"
RELEASED = Path(__file__).with_name("session-0.1.0.jsonl")


@pytest.fixture
def installed(home, model, open_terminal):
    """Installs the adapter with the newest pi, and then puts this version first on PATH."""

    def installed(version):
        Pi(home, model)
        assert home.heeler("install", "pi").returncode == 0
        return Pi(home, model, open_terminal, version)

    return installed


def escape_during_a_tool(pi):
    pi.model.script(call(plan(), bash("touch began; tail -f /dev/null")))
    terminal = pi.open_terminal("pi")
    terminal.wait_for("♻")
    terminal.submit("go")
    wait_until((pi.home.project / "began").exists, terminal.screen)
    terminal.press("Escape")
    terminal.wait_for("♻ ⏸")
    pi.home.wait_for_note("quiet", "Escape")
    assert not pi.home.notes("nudge")
    return terminal


@pytest.mark.long
@pytest.mark.parametrize("version", [OLDEST, "0.87.1", None])
def test_escape_during_a_tool_brakes_until_the_next_prompt(installed, model, version):
    terminal = escape_during_a_tool(installed(version))
    model.script(say(""), ASKS)
    terminal.submit("carry on")
    assert NUDGE not in model.wait_for(2).text
    assert NUDGE in model.wait_for(3).text


@pytest.mark.long
def test_an_adapter_in_a_pi_that_is_too_old_gates_but_sends_nothing_and_says_why(
    installed, model, home
):
    model.script(call(bash("touch gated")), call(plan()), say(""))
    result = installed("0.86.1").plain()
    assert (len(model.requests), list(home.project.iterdir())) == (3, [])
    assert "too old" in home.wait_for_note("hold")
    assert "too old" in result.stderr


@pytest.mark.long
def test_an_adapter_that_cannot_start_says_so_and_lets_nothing_run_unapproved(
    installed, model, home
):
    model.script(call(bash("touch unapproved")), ASKS)
    result = installed("0.74.0").plain(env={"HEELER_APPROVAL": "ask"})
    assert (len(model.requests), list(home.project.iterdir())) == (2, [])
    assert "can't supervise this pi" in result.stderr


def test_a_session_that_the_release_wrote_opens_whole(pi, model, home):
    text = RELEASED.read_text().replace("/home/user", str(home.path))
    session = home.write("released.jsonl", text)
    pi.skill("review", "SKILL BODY")
    load = ("task_todo", {"action": "load_skill", "skills": ["review"]})
    add = ("task_todo", {"action": "add", "title": "one more"})
    model.script(call(load, add, ("write", {"path": "ran", "content": ""})), ASKS)
    pi.print("--session", str(session), "carry on")
    assert (home.project / "ran").exists()
    assert home.wait_for_session()["todos"] == [
        {"id": 1, "title": "wash the pears", "status": "done"},
        {"id": 2, "title": "peel the pears", "status": "in_progress"},
        {"id": 3, "title": "buy cream", "status": "blocked"},
        {"id": 4, "title": "one more", "status": "pending"},
    ]
    last = model.requests[-1]
    assert "update the worklog" in passing(last)
    assert last.text.count("SKILL BODY") == 1
    entries = [json.loads(line) for line in text.splitlines()]
    stored = [entry["content"] for entry in entries if entry["type"] == "custom_message"]
    assert stored
    assert all(content in last.texts for content in stored)
    assert session.read_text().startswith(text)


@pytest.mark.long
@pytest.mark.parametrize("version", [OLDEST, None])
def test_with_pis_compaction_off_an_overflow_is_held(installed, model, version):
    pi = installed(version)
    pi.settings(compaction={"enabled": False, "keepRecentTokens": 1})
    model.script(call(plan()), call(bash("ls")), fail(400, "prompt is too long: 9 > 8 tokens"))
    result = pi.print()
    assert (result.returncode, len(model.requests), model.asides) == (10, 3, [])
    assert "may not compact" in result.stderr
