"""The public Python client and the extension points, against a real daemon."""

import os
import queue
import signal
import sys
from pathlib import Path

import pytest

from supervisor.client import Agent, Can, Session, Skill
from tests.harness.rig import plan_arguments
from tests.harness.waiting import wait_until

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "leftover_todo.py"


@pytest.fixture(autouse=True)
def no_autostart(monkeypatch):
    monkeypatch.setenv("HEELER_AUTOSTART", "0")


def session(home, headless=True, can=(), **options):
    agent = Agent("mine", str(home.project), frozenset(can), headless)
    return Session("s1", agent, socket=home.socket, **options)


def test_an_agent_is_gated_given_its_skill_and_judged_by_its_own_model(home):
    home.serve()
    skill = Skill("review", str(home.write("SKILL.md", "---\nname: review\n---\nLook twice.")))
    with session(home, complete=lambda system, text: '{"verdict": "stalled"}') as agent:
        assert "[plan first]" in agent.prompt("odd \ud83d text " * 10_000)
        assert agent.blocks("bash", {"command": "ls"})
        assert "Look twice." in agent.use("plan", plan_arguments(skills=["review"]), [skill]).text
        assert not agent.blocks("bash", {"command": "ls"})
        assert agent.stop("Now I'll fix it.").origin == "heeler"
    assert home.wait_for_session(exited=True)["nudges"] == 1


def test_an_idle_agent_is_woken_after_a_wait_that_spans_a_restart(home):
    daemon, woken = home.serve(), queue.Queue()
    with session(home, False, [Can.SEE_ESCAPE, Can.SEE_QUIT], wake=woken.put) as agent:
        agent.prompt("go")
        assert (
            agent.stop(reason="error", error="Usage limit reached. Try again in 2 hours.") is None
        )
        until = home.wait_for_session(state="waiting")["until"]
        daemon.kill()
        daemon.wait()
        home.serve()
        assert home.wait_for_session(attached=True)["until"] == until
        home.call("order", {"session": "s1", "command": {"name": "resume"}})
        assert woken.get(timeout=60).origin == "heeler"


@pytest.mark.parametrize("approval", ["none", "ask"])
def test_a_frozen_daemon_lets_everything_through_but_an_unapproved_plan(home, approval):
    home.configure(f'[gate]\napproval = "{approval}"')
    daemon = home.serve()
    with session(home) as agent:
        agent.prompt("go")
        daemon.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.pid, os.WUNTRACED)
        assert agent.use("plan", plan_arguments()).refused == (approval == "ask")
        assert bool(agent.blocks("bash", {})) == (approval == "ask")
        daemon.send_signal(signal.SIGCONT)
        wait_until(lambda: agent.attached)
        assert bool(agent.blocks("bash", {})) == (approval == "ask")


def test_the_worked_example_runs_as_a_script(home):
    home.serve(sys.executable, str(EXAMPLE))
    with session(home) as agent:
        agent.prompt("go")
        assert "TODO" in agent.stop("Done. I left a TODO in the parser.").text


def test_entry_points_add_parts_and_a_broken_one_is_skipped(home):
    points = """
[heeler.detectors]
todo = leftover_todo:leftover_todo
broken = no_such_module:detector
[heeler.recoveries]
todo = leftover_todo:name_the_todo
[heeler.judge]
mine = my_judge:judge
"""
    judge = "from supervisor.api import *\nasync def judge(e): return Finding(Verdict.STALLED)"
    home.write("site/my_judge.py", judge)
    home.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1")
    home.write("site/mine-1.dist-info/entry_points.txt", points)
    home.serve(env={"PYTHONPATH": f"{home.path / 'site'}:{EXAMPLE.parent}"})
    with session(home) as agent:
        agent.prompt("go")
        assert "TODO" in agent.stop("Done. I left a TODO in the parser.").text
        assert agent.stop("It has two layers.")
    assert "no_such_module" in home.daemon_log()
