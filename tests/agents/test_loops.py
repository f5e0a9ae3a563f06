"""In every real agent: the loops that must be stopped, and the work that must be left alone."""

import sys

import pytest

from tests.agents.test_scenarios import DONE, agent  # noqa: F401
from tests.harness.steps import bash, call, plan, say, update

pytestmark = pytest.mark.long


@pytest.fixture
def run(agent, model, home):  # noqa: F811
    """Runs a task of these steps. Returns the exit code, and what the session needs and why."""
    if agent.name == "claude":
        agent.settings(permissions={"defaultMode": "default", "allow": ["Bash"]})

    def run(*steps):
        model.script(call(plan()), *steps, call(update(1)), DONE)
        process = agent.start_headless()
        process.communicate(timeout=600)
        session = home.wait_for_session(exited=True)
        return process.returncode, session["need"], session["detail"]

    return run


def counted(home, command):
    """The call, and a function that says how often it has run. The count is outside the tree."""
    count = home.write("count", "")
    return call(bash(f"echo >> {count}; {command}")), lambda: len(count.read_text())


def assert_left_alone(ending, model):
    assert ending[:2] == (0, "")
    assert not any("[loop]" in request.text for request in model.requests)


def assert_stopped(ending, why):
    assert ending[:2] == (10, "loop")
    assert why in ending[2]


def test_150_polls_that_change_nothing_are_stopped(run, home):
    poll, ran = counted(home, "sleep 0; echo running")
    assert_stopped(run(*[poll] * 150), "polled 120 times")
    assert ran() == 119


@pytest.mark.parametrize("agent", [("pi", None)], indirect=True)
def test_so_are_150_calls_to_a_tool_named_poll(run, model, home):
    tool = """{name: "poll", label: "poll", description: "Polls", parameters: {type: "object"},
        execute: async () => ({content: [{type: "text", text: "running"}], details: {}})}"""
    home.write(".pi/agent/extensions/poll.ts", f"export default (pi) => pi.registerTool({tool});")
    assert run(*[call(("poll", {}))] * 150) == (
        *(10, "loop"),
        "the model polled 120 times, and nothing changed",
    )
    assert model.requests[-1].text.count("running") >= 119


def test_a_failing_test_run_40_times_is_stopped(run, home):
    test = (
        "import random, time\ndef test_it():\n    time.sleep(random.random() / 5)\n    assert 0\n"
    )
    home.write(home.project / "test_it.py", test)
    failing, ran = counted(home, f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest")
    assert_stopped(run(*[failing] * 40), "repeated itself")
    # It is 4 if the first two took equally long, and up to 25 if each run takes ten seconds.
    assert 4 <= ran() <= 25


def test_one_word_streamed_50000_times_is_stopped(run, agent):  # noqa: F811
    seen = not (agent.name == "codex" or agent.has_command_hooks)
    endless = say("again ", streams=50_000) if seen else say("again " * 50_000)
    code, need, detail = run(endless)
    assert (code, need) == (10, "loop")
    assert "repeated the same words" in detail
    assert not seen or endless.hung_up.wait(60)


def test_polling_by_timeout_for_a_job_that_then_ends_is_left_alone(run, model, home):
    log = home.write("job.log", "building\n")
    poll = call(bash(f"timeout 1 tail -f {log}"))

    def last(_request):
        log.write_text("all built\n")
        return poll

    assert_left_alone(run(*[poll] * 12, last), model)
    assert "all built" in model.requests[-1].text


@pytest.mark.parametrize("repository", [False, True])
def test_one_command_that_moves_a_file_each_time_is_left_alone(run, model, home, repository):
    for n in range(10):
        home.write(home.project / f"queue/{n}", "")
    home.write(home.project / "next-job", 'mv "queue/$(ls queue | head -1)" done && echo ok')
    (home.project / "done").mkdir()
    if repository:
        assert home.run("sh", "-c", "git init -q && git add .").returncode == 0
    assert_left_alone(run(*[call(bash("sh next-job"))] * 10), model)
    assert len(list((home.project / "done").iterdir())) == 10
