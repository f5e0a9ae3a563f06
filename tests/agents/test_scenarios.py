"""One table of scenarios, run in every real agent."""

import importlib

import pytest

from supervisor import hosts
from tests.harness.home import HEELER, finish
from tests.harness.steps import bash, call, plan, say, update

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
PRINTED_CALL = '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>'
NUDGE = "This message is automatic"


def agents(quick):
    """The newest version of each series. All but the first of those in `quick` are for `--long`."""
    long = pytest.mark.long
    return [
        *(
            pytest.param((name, None), id=name, marks=[long] * (name not in quick))
            for name in hosts.NAMES
        ),
        *(
            pytest.param((name, series.newest), id=f"{name}-{series.newest}", marks=long)
            for name in hosts.NAMES
            for series in hosts.load(name).series[1:]
        ),
    ]


@pytest.fixture(params=agents(quick=["pi"]))
def agent(request, home, model, open_terminal):
    name, version = request.param
    driver = getattr(importlib.import_module(f"tests.harness.{name}"), name.capitalize())
    if reason := driver.cannot.get(request.node.originalname.removeprefix("test_")):
        pytest.skip(reason)
    return driver(home, model, open_terminal, version)


def made(home):
    return sorted(path.name for path in home.project.iterdir() if not path.name.startswith("."))


@pytest.mark.parametrize("agent", agents(quick=hosts.NAMES), indirect=True)
def test_the_gate_skills_checkpoints_and_a_check_work_together(agent, model, home):
    agent.skill("review", "Read every line twice.")
    model.script(call(bash("touch early")), call(plan(skills=["review"])), call(bash("touch late")))
    model.script(call(update(1)), DONE, call(bash("touch fixed")), DONE)
    result = agent.headless(options=["--check", "ls fixed"])
    assert made(home) == ["fixed", "late"]
    assert "[plan first]" in model.requests[0].text
    assert model.requests[3].text.count("Read every line twice.") == 1
    assert '[checkpoint] Done: 0 · In progress: #1 "do the work"' in model.requests[3].text
    assert "the check `ls fixed` exited with" in model.requests[5].text
    assert home.wait_for_session(agent=agent.name)["state"] == "verified"
    assert result.returncode == 0


def test_stalls_get_three_nudges_that_never_count_as_the_human(agent, model, home):
    model.script(call(plan()), *[say(PRINTED_CALL)] * 5)
    result = agent.headless()
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 1, 2, 3]
    assert len(home.notes("prompt")) == 1
    assert result.returncode == 11


def test_a_question_gets_no_nudge_and_the_list_survives_a_resume(agent, model, home):
    model.script(call(plan("first", "second")), ASKS, call(bash("touch resumed")), ASKS)
    assert agent.headless().returncode == 10
    assert (len(model.requests), model.judged) == (2, [])
    reopen = home.wait_for_session()["resume"]
    assert reopen.startswith(f"cd '{home.project}' && heeler run {agent.name} ")
    agent.headless("no", resume=True)
    assert made(home) == ["resumed"]
    assert "[continue]" in model.requests[2].text


def test_two_sessions_in_one_folder_keep_their_own_lists(agent, model, home):
    first_waits = say(ASKS.text, held=True)
    model.script(
        call(plan("apples")), first_waits, call(bash("touch gated")), call(plan("pears")), ASKS
    )
    first = agent.start_headless()
    model.wait_for(2)
    agent.headless()
    first_waits.release.set()
    finish(first)
    assert made(home) == []
    assert "apples" not in model.requests[-1].text
    assert sorted(s["todos"][0]["title"] for s in home.sessions()) == ["apples", "pears"]


def test_tools_wait_for_the_humans_approval(agent, model, home):
    model.script(call(plan()), call(bash("touch approved")), call(update(1)), DONE)
    run = agent.start_headless(options=["--approval", "ask"])
    session = home.wait_for_session(need="approval")
    assert len(model.requests) == 1
    assert home.call("order", {"session": session["id"], "command": {"name": "approve"}})
    assert finish(run).returncode == 0
    assert made(home) == ["approved"]


def test_in_the_tui_a_stall_is_nudged_escape_is_not_and_clear_starts_afresh(agent, model, home):
    interrupted = say("never sent", held=True)
    model.script(
        call(plan("apples")), say(PRINTED_CALL), interrupted, call(bash("touch gated")), ASKS
    )
    terminal = agent.tui()
    terminal.submit("first task")
    assert NUDGE in model.wait_for(3).text
    agent.escape(terminal)
    assert interrupted.hung_up.wait(60)
    agent.start_afresh(terminal)
    terminal.submit("second task")
    last = model.wait_for(5)
    assert "second task" in model.requests[3].text
    assert NUDGE not in last.text
    assert "apples" not in last.text
    assert made(home) == []


def test_an_installed_agent_is_supervised_and_outlives_heelers_deletion(agent, model, home):
    # An installation of its own, so that it can be deleted.
    command = home.path / "bin" / "heeler"
    command.parent.mkdir()
    command.symlink_to(HEELER)
    installed = home.heeler("install", agent.name, env={"HEELER_COMMAND": str(command)})
    assert installed.returncode == 0, installed.stderr
    agent.trust_installed()
    model.script(call(bash("touch gated")), ASKS)
    agent.plain()
    assert home.notes("block")

    assert home.heeler("stop").returncode == 0
    command.unlink()
    model.script(call(bash("touch ran")), DONE)
    result = agent.plain()
    assert (result.returncode, made(home)) == (0, ["ran"])
    assert DONE.text in result.stdout


def test_with_the_daemon_down_the_agent_works_as_before(agent, model, home):
    model.script(call(bash("touch ran")), call(plan()), DONE)
    result = agent.headless(env={"HEELER_AUTOSTART": "0"})
    assert (result.returncode, made(home)) == (15, ["ran"])
    assert DONE.text in result.stdout
    assert "never reached heeler's daemon" in result.stderr
    assert "Carry on" in model.requests[2].text
