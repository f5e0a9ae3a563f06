"""A headless agent that has exited, crashed or been killed goes on, in every real agent."""

import importlib
import json
import signal

import psutil
import pytest

from tests.harness.home import HEELER, finish
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long
DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
NUDGE, UNKNOWN = "This message is automatic", "result of your last tool call is unknown"
OTHERS = [("claude", None), ("codex", None), ("opencode", None), ("opencode", "2.2.5")]
EVERY_AGENT = [("pi", None), *OTHERS]
every_agent = pytest.mark.parametrize(
    "agent", EVERY_AGENT, indirect=True, ids=lambda agent: "".join(filter(None, agent))
)


@pytest.fixture
def agent(request, home, model, open_terminal):
    name, version = getattr(request, "param", ("pi", None))
    driver = getattr(importlib.import_module(f"tests.harness.{name}"), name.capitalize())
    return driver(home, model, open_terminal, version)


def kill_agent(run, number=signal.SIGKILL):
    """Past a launcher, to the process that does the work."""
    [process] = psutil.Process(run.pid).children()
    launched = [child for child in process.children() if child.name() == "codex"]
    (launched or [process])[0].send_signal(number)


def wait_for_the_end(home, **fields):
    summary = home.wait_for_session(attached=False, **fields)
    wait_until(lambda: not home.strays(), lambda: [p.cmdline() for p in home.strays()])
    return summary


@every_agent
def test_a_killed_agent_is_revived_once_its_tool_has_been_ended(agent, model, home):
    home.run("mkfifo", "pipe")
    model.script(call(plan()), call(bash("cat pipe")), call(update(1)), DONE)
    run = agent.start_headless(options=["--revive", "--check", "true"])
    with (home.project / "pipe").open("wb", buffering=0) as pipe:
        agent.wait_until_saved("cat pipe")
        kill_agent(run)
        model.wait_for(3)
        with pytest.raises(BrokenPipeError):
            pipe.write(b"to a tool that ran on")
    result = finish(run)
    assert (result.returncode, len(model.requests)) == (0, 4), result.stderr + home.story()
    assert UNKNOWN in model.requests[2].text
    assert "cat pipe" in json.dumps(model.requests[2].body)
    assert ([s["state"] for s in home.sessions()], home.notes("prompt")) == (["verified"], ["go"])


@every_agent
def test_a_reply_reopens_a_session_that_exited_on_a_question(agent, model, home):
    model.script(call(plan()), ASKS, call(bash("touch answered"), update(1)), DONE)
    assert agent.headless(options=["--name", "db", "--check", "ls answered"]).returncode == 10
    [entry] = json.loads(home.heeler("inbox", "--json").stdout)["entries"]
    assert entry["remedy"].startswith("heeler reply")
    words = "-y $HOME; `id` no"
    result = home.heeler("reply", "db", "--about", entry["about"], words, cwd="/")
    assert (result.returncode, "in answer to" in result.stdout) == (0, True), result.stderr
    wait_for_the_end(home, state="verified", name="db")
    assert (words in model.requests[2].text, NUDGE in model.requests[2].text) == (True, False)
    assert "All tests pass" in home.heeler("log", "--output", "db").stdout


@pytest.mark.parametrize("agent", [("codex", None)], indirect=True)
def test_codex_exec_is_reopened_after_an_outage_without_revive(agent, model, home):
    model.script(call(plan()), fail(400, "Provider returned error"), call(update(1)), DONE)
    result = agent.headless()
    assert (result.returncode, len(model.requests)) == (0, 4), result.stderr + home.story()
    assert (NUDGE in model.requests[2].text, UNKNOWN in model.requests[2].text) == (True, False)


@pytest.mark.parametrize(
    ("options", "victim", "number", "code"),
    [
        ([], "agent", signal.SIGKILL, 137),
        (["--revive"], "agent", signal.SIGINT, 130),
        (["--revive"], "heeler", signal.SIGINT, 130),
        (["--revive"], "heeler", signal.SIGTERM, 143),
    ],
)
def test_what_the_human_ended_stays_ended(agent, model, home, options, victim, number, code):
    model.script(call(plan()), held := say("", held=True))
    run = agent.start_headless(options=options)
    held.arrived.wait()
    kill_agent(run, number) if victim == "agent" else run.send_signal(number)
    assert (finish(run).returncode, len(model.requests)) == (code, 2)


def test_resume_reopens_a_lost_session_and_says_that_the_last_result_is_unknown(agent, model, home):
    model.script(call(plan()), held := say("", held=True), call(update(1)), DONE)
    terminal = agent.tui()
    terminal.submit("go")
    held.arrived.wait()
    id = home.wait_for_session(state="working")["id"]
    [pid] = home.journal.parent.glob("runs/*/agent")
    psutil.Process(int(pid.read_text())).kill()
    home.wait_for_session(state="lost")
    assert home.heeler("resume", id).returncode == 0
    home.wait_for_session(state="claimed", id=id, headless=True)
    assert UNKNOWN in model.requests[2].text


def test_a_session_that_was_opened_by_hand_is_not_opened_twice(agent, model, home):
    model.script(call(plan()), ASKS)
    agent.headless()
    id = home.wait_for_session(need="question")["id"]
    agent.open_terminal("pi", "--session", id).wait_for("old tables")
    result = home.heeler("reply", id, "no")
    assert (result.returncode, len(model.requests)) == (1, 2)
    assert "may have the session open" in result.stderr


@every_agent
@pytest.mark.parametrize("answer", ["approve", "reject"])
def test_a_plan_whose_agent_was_killed_can_still_be_answered(agent, model, home, answer):
    model.script(call(plan("drop it")), call(bash("touch made")), ASKS)
    run = agent.start_headless(options=["--approval", "ask", "--revive"])
    about = home.wait_for_session(need="approval")["about"]
    agent.wait_until_saved("drop it")
    kill_agent(run)
    finish(run)
    assert len(model.requests) == 1
    home.wait_for_session(need="approval", about=about, attached=False)
    reason = ["too risky"] * (answer == "reject")
    result = home.heeler(answer, "my project", "--about", about, *reason)
    assert result.returncode == 0, result.stderr
    wait_for_the_end(home, need="question")
    assert (home.project / "made").exists() == (answer == "approve")
    assert (reason or ["The user approved the plan"])[0] in model.requests[1].text


def test_a_key_on_the_command_line_is_not_stored_so_nothing_is_reopened(agent, model, home):
    model.script(call(plan()), ASKS)
    home.run(HEELER, "run", "pi", "--model", "mock/m1", "--api-key", "hunter2key", "-p", "go")
    stored = [path for path in home.journal.parent.rglob("*") if path.is_file()]
    assert [path for path in stored if b"hunter2key" in path.read_bytes()] == []
    result = home.heeler("reply", "my project", "no")
    assert (result.returncode, "key on its command line" in result.stderr) == (1, True)
    home.wait_for_session(need="question", attached=False)
