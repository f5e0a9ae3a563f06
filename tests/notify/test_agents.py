"""A phone answers the real agents."""

import importlib
import json

import pytest

from tests.harness.ntfy import code_in, labels
from tests.harness.opencode import TWO, question
from tests.harness.steps import bash, call, plan, say, update

DONE = say("Done. All tests pass.")
ASKS = say("Which cache shall I use?\n\n1. Redis\n2. Memcached")
LONG = pytest.mark.long


@pytest.fixture
def agent(request, home, model, open_terminal):
    name, version = request.param
    driver = getattr(importlib.import_module(f"tests.harness.{name}"), name.capitalize())
    return driver(home, model, open_terminal, version)


def agents(*names):
    cases = [(name, None) if name != "opencode 2" else ("opencode", TWO) for name in names]
    marked = [pytest.param(case, marks=() if case[0] == "pi" else LONG) for case in cases]
    return pytest.mark.parametrize("agent", marked, indirect=True, ids=names)


@agents("pi", "claude", "codex", "opencode", "opencode 2")
def test_a_tap_reopens_a_detached_run_and_a_digest_follows(agent, ntfy, model, home):
    home.log_in_with_these_variables()
    model.script(call(plan()), ASKS, call(bash("touch cache"), update(1)), DONE)
    agent.headless(options=["--detach", "--name", "cache", "--check", "ls cache"])
    ntfy.tap(ntfy.wait_for("cache asks"), "2. Memcached")
    ntfy.wait_for("Reopened with: “2. Memcached”")
    assert ntfy.wait_for("1 verified, nothing needs you")["message"].startswith("cache: verified")
    assert (home.notes("prompt"), len(model.requests)) == (["go", "2. Memcached"], 4)


@agents("pi")
def test_a_key_that_the_login_shell_lacks_is_named_on_the_phone(agent, ntfy, model, home):
    home.log_in_with_these_variables()
    model.script(call(plan()), ASKS)
    agent.headless(options=["--name", "cache"], env={"ACME_API_KEY": "x"})
    ntfy.tap(ntfy.wait_for("cache asks"), "1. Redis")
    assert "ACME_API_KEY" in ntfy.wait_for("Your answer was not delivered")["message"]
    assert len(model.requests) == 2


@agents("pi")
def test_a_tap_approves_a_headless_plan(agent, ntfy, model, home):
    model.script(call(plan()), call(bash("touch made"), update(1)), DONE)
    run = agent.start_headless(options=["--approval", "ask"])
    ntfy.tap(ntfy.wait_for("wants a plan approved"), "Approve")
    assert (run.wait(), (home.project / "made").exists()) == (0, True)


@agents("claude", "opencode", "opencode 2")
def test_the_agents_own_question_is_answered_and_its_permission_prompt_is_not(
    agent, ntfy, model, home
):
    def asking(text):
        name, arguments = question(text, "Postgres", "SQLite")
        arguments["questions"][0] |= {"multiSelect": False} if agent.name == "claude" else {}
        return ("AskUserQuestion" if agent.name == "claude" else name, arguments)

    if agent.name == "opencode":
        agent.settings(permission={"bash": "ask"})
    model.script(call(plan()), call(asking("Which database?")), call(asking("And for tests?")))
    model.script(call(bash("mkdir risky")))
    terminal = agent.tui(*["--permission-mode", "default"] * (agent.name == "claude"))
    terminal.submit("go")
    first = ntfy.wait_for("Which database?")
    assert labels(first) == ["Postgres", "SQLite"]
    assert "it takes --about" in home.heeler("reply", "my project", "Oracle").stderr
    ntfy.tap(first, "SQLite")
    ntfy.wait_for("Delivered: “SQLite”")
    ntfy.type(f"{code_in(ntfy.wait_for('And for tests?'))} in memory")
    prompt = ntfy.wait_for("mkdir risky")
    assert (labels(prompt), "reply topic" in prompt["message"]) == ([], False)
    results = json.dumps(model.requests[3].body).replace("\\", "")
    assert '"Which database?"="SQLite"' in results
    assert '"And for tests?"="in memory"' in results
    terminal.wait_for("mkdir risky")
