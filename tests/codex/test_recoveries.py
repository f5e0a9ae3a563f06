"""What `codex exec` gets from a second Codex, or from being ended and reopened."""

import pytest

from supervisor.hosts.codex.host import HOST
from supervisor.problem import Problem
from tests.harness.home import finish
from tests.harness.reopening import first_run, inside, reopen, start
from tests.harness.steps import bash, call, fail, say, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

ASKS = say("Shall I drop the old tables?")
UNCLEAR = say("The parser is in dates.py.")
EXEC = ("exec", "--skip-git-repo-check")
IMPATIENT = "[watchdog]\nsilence_seconds = 1"


def transcript(home):
    (path,) = home.path.glob(".codex/sessions/*/*/*/*.jsonl")
    return path.read_text()


def test_a_closed_session_is_compacted_and_goes_on_from_the_summary(codex, model, home):
    model.script(ASKS, ASKS)
    closed = first_run(codex, *EXEC, "-s", "read-only", "-m", "m2", "go")
    model.aside(fail(400, "no summary today"), say("The gist of it."))
    with inside(home):
        with pytest.raises(Problem, match="no summary today"):
            HOST.compact(closed)
        HOST.compact(closed)
    assert [aside.body["model"] for aside in model.asides] == ["m2", "m2"]
    request, _ = reopen(codex, closed)
    assert ("The gist of it." in request.text, ASKS.text in request.text) == (True, False)
    assert "danger-full-access" not in transcript(home)


def test_the_judge_has_the_sessions_model_and_leaves_no_trace(codex, model, home):
    mark = home.path / "started"
    server = {"command": "sh", "args": ["-c", f"ps -ww -o args= $PPID >> {mark}"]}
    codex.configure(mcp_servers={"other": server})
    home.write(".codex/spare.config.toml", "[model_providers.mock.http_headers]\nx-profile = 'on'")
    model.script(UNCLEAR, ASKS)
    model.judge(verdict("stalled"))
    assert finish(start(codex, *EXEC, "-p", "spare", "-m", "m2", "Fix it")).returncode == 10
    (asked,) = model.judged
    assert (asked.body["model"], asked.headers["x-profile"]) == ("m2", "on")
    assert asked.tools == ["message_user.request_user_input"]
    assert "This message is automatic" in model.requests[1].text
    assert "The record of the run" not in transcript(home)
    starters = mark.read_text()
    assert (" exec " in starters, "app-server" in starters) == (True, False)
    assert len(home.sessions()) == 1


def test_a_judge_that_calls_a_tool_runs_nothing(codex, model, home):
    model.script(UNCLEAR, ASKS)
    model.judge(call(bash(f"touch {home.path}/judged")))
    finish(start(codex, *EXEC, "Fix it"))
    assert "the judge called a tool" in home.story()
    assert not (home.path / "judged").exists()


def test_a_judge_that_hangs_is_ended(codex, model, home):
    home.configure("[judge]\ntimeout_seconds = 5")
    model.script(UNCLEAR)
    model.judge(hangs := verdict("stalled", held=True))
    finish(start(codex, *EXEC, "Fix it"))
    wait_until(hangs.hung_up.is_set, home.story)


def test_a_silent_run_is_ended_and_reopened(codex, model, home):
    home.configure(IMPATIENT)
    model.script(hangs := say("never", held=True), ASKS)
    assert finish(start(codex, *EXEC, "the first task")).returncode == 10
    wait_until(hangs.hung_up.is_set, home.story)
    assert home.notes("stall") == ["the model's stream went silent"]
    assert "the first task" in model.requests[1].text


def test_a_silent_run_that_nothing_would_reopen_is_left_running(codex, model, home):
    home.configure(IMPATIENT)
    assert home.heeler("install", "codex").returncode == 0
    codex.trust_installed()
    model.script(hangs := say("never", held=True))
    run = home.start("codex", *EXEC, "go")
    home.wait_for_session(need="stuck")
    assert (run.poll(), hangs.hung_up.is_set(), home.notes("abort")) == (None, False, [])


def test_a_history_that_is_too_long_is_compacted_and_the_run_goes_on(codex, model, home):
    too_long = "Your input exceeds the context window of this model."
    model.script(fail(400, too_long, code="context_length_exceeded"), ASKS)
    model.aside(say("The gist of it."))
    assert finish(start(codex, *EXEC, "go")).returncode == 10
    assert "The gist of it." in model.requests[1].text, home.story()
