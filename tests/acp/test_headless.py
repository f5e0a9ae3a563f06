"""`heeler run acp` with real agents."""

import signal

import pytest

from tests.harness.acp import OpencodeAcp
from tests.harness.home import finish
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

LONG = pytest.mark.long
DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
STALLS = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>')


def nothing_is_left(home):
    wait_until(lambda: not home.strays(), lambda: [p.cmdline() for p in home.strays()])


def once_the_watchdog_is_short(home, tool):
    """Not from the start, or a slow start would count as silence."""

    def step(_):
        home.configure("watchdog.silence_seconds = 2")
        return call(tool)

    return step


def test_a_stall_and_a_failed_check_are_put_right_and_the_reply_is_printed(gemini, model, home):
    model.script(call(plan()), STALLS, call(update(1)), DONE, call(bash("touch made")), DONE)
    result = gemini.headless(options=["--check", "ls made"])
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, DONE.text)
    assert (home.sessions()[0]["state"], len(home.notes("nudge"))) == ("verified", 2)
    nothing_is_left(home)


@LONG
def test_no_permission_is_granted_and_the_request_is_in_the_inbox(agent, model, home):
    home.write("my project/old", "")
    model.script(call(plan()), call(bash("rm old")), call(update(1)), DONE)
    result = home.heeler("run", "acp", "--prompt", "go", "--", *agent.command)
    (session,) = home.sessions()
    assert (result.returncode, session["need"], "rm old" in session["detail"]) == (
        10,
        "permission",
        True,
    )
    assert ((home.project / "old").exists(), session["nudges"]) == (True, 0)


@LONG
def test_a_reply_reopens_a_detached_run_whose_replay_is_not_taken_for_work(agent, model, home):
    home.log_in_with_these_variables()
    model.script(call(plan()), call(bash("echo once >> log")), ASKS, call(update(1)), DONE)
    agent.headless("the task", options=["--detach", "--name", "tables", "--check", "true"])
    home.wait_for_session(need="question", attached=False)
    nothing_is_left(home)
    assert home.heeler("reply", "tables", "No, keep them.").returncode == 0
    assert len(home.wait_for_session(state="verified", attached=False)["todos"]) == 1
    assert home.notes("prompt") == ["the task", "No, keep them."]
    assert (model.requests[3].text.count("the task\n"), len(model.requests)) == (1, 5)


@LONG
def test_a_killed_agent_is_revived_with_its_history(agent, model, home):
    model.script(call(plan()), say("never", held=True), call(update(1)), DONE)
    run = agent.start_headless("the task", options=["--revive"])
    model.wait_for(2)
    for process in home.strays():
        if not any("heeler" in word.rpartition("/")[2] for word in process.cmdline()):
            process.kill()
    assert finish(run).returncode == 0
    assert ("the task" in model.requests[2].text, len(home.sessions())) == (True, 1)
    assert "Your process was ended" in model.requests[2].text


@LONG
def test_a_silent_stream_is_cancelled_and_continued_with_its_task(agent, model, home):
    def goes_on(_):
        home.configure("")
        return call(update(1))

    model.script(once_the_watchdog_is_short(home, plan()), silent := say("never", held=True))
    model.script(goes_on, DONE)
    assert agent.headless("the only task").returncode == 0
    assert (silent.hung_up.is_set(), len(home.notes("nudge"))) == (True, 1)
    assert model.requests[2].text.count("the only task") == 1


@LONG
def test_gemini_is_not_cancelled_once_it_has_work_to_forget(gemini, model, home):
    model.script(once_the_watchdog_is_short(home, bash("true")), say("never", held=True))
    gemini.start_headless()
    assert "forget the work" in home.wait_for_session(need="stuck")["detail"]
    assert len(model.requests) == 2


@LONG
def test_a_limit_beyond_the_wait_exits_12(agent, model, home):
    model.script(fail(400, "You've hit your usage limit. It resets in 2 hours."))
    assert agent.headless(options=["--wait", "1m"]).returncode == 12


@LONG
def test_a_signal_ends_the_agent_and_nothing_is_sent(gemini, model, home):
    model.script(say("never", held=True))
    run = gemini.start_headless(options=["--revive"])
    model.wait_for(1)
    run.send_signal(signal.SIGINT)
    assert (finish(run).returncode, len(model.requests)) == (130, 1)
    nothing_is_left(home)


@LONG
def test_a_looping_run_is_stopped(home, model):
    model.script(call(plan()), *[call(bash("ls nothing"))] * 30)
    agent = OpencodeAcp(home, model)
    agent.opencode.settings(permission={"doom_loop": "allow"})
    assert agent.headless().returncode == 10
    assert (home.sessions()[0]["need"], len(model.requests) < 30) == ("loop", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--prompt", "go"], "give a prompt and the agent's command"),
        (["--", "cat"], "give a prompt and the agent's command"),
        (["--prompt", "go", "gemini", "--acp"], "give a prompt and the agent's command"),
        (["--prompt", "go", "--", "no-such-agent"], "no-such-agent is not on PATH"),
        (["--prompt", "go", "--", "true"], "true exited before it had answered"),
        (["--prompt", "go", "--", "cat"], "cat refused initialize"),
    ],
)
def test_a_command_that_can_not_work_is_named(home, arguments, cause):
    result = home.heeler("run", "acp", *arguments)
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )


def test_a_key_in_the_command_is_not_stored(home):
    home.heeler("run", "acp", "--prompt", "go", "--", "env", "MY_API_KEY=hunter2", "true")
    (recipe,) = home.path.rglob("recipe.json")
    assert "hunter2" not in recipe.read_text()
