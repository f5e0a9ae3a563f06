"""In every real agent, a check ends with its run, and what it prints is not kept."""

import os
import signal

import psutil
import pytest

from tests.agents.test_scenarios import DONE, agent  # noqa: F401
from tests.harness.home import finish
from tests.harness.steps import call, plan, update

pytestmark = pytest.mark.long


@pytest.fixture(autouse=True)
def finished_task(model):
    model.script(call(plan()), call(update(1)), DONE)


@pytest.mark.parametrize("end", ["Ctrl-C", "the agent is killed", "the adapter is killed"])
def test_a_check_dies_with_its_run(agent, endless_check, end):  # noqa: F811
    if agent.has_command_hooks and end == "the agent is killed":
        pytest.skip("the agent has exited by the time that its check runs")
    run = agent.start_headless(options=["--check", endless_check.command])
    endless_check.wait_until_started()
    runner = endless_check.runner()
    if end == "Ctrl-C":
        os.killpg(run.pid, signal.SIGINT)
    elif end == "the adapter is killed":
        runner.kill()
    else:
        # npm puts a launcher in front of some agents, so this is all that `heeler run` started.
        own = [runner, *runner.parents()]
        for process in psutil.Process(run.pid).children(recursive=True):
            if process in own and process.name() != "heeler":
                process.kill()
    endless_check.wait_until_gone()
    assert finish(run).returncode != 0


def test_a_check_dies_at_its_timeout_though_the_daemon_and_the_adapter_are_frozen(
    agent,  # noqa: F811
    home,
    endless_check,
):
    home.configure("check.timeout_seconds = 5")
    agent.start_headless(options=["--check", endless_check.command])
    endless_check.wait_until_started()
    frozen = [endless_check.runner(), psutil.Process(home.daemon_pid())]
    try:
        for process in frozen:
            process.suspend()
        endless_check.wait_until_gone()
    finally:
        for process in frozen:
            process.resume()


def test_the_end_of_200_mb_goes_back_to_the_model(agent, model):  # noqa: F811
    check = "yes | head -c 200000000; [ -f /dev/stdout ] || echo piped-$((6 * 7)); exit 1"
    agent.headless(options=["--check", check])
    assert "y\npiped-42" in model.requests[3].text
