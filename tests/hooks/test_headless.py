"""Copilot CLI and Qwen Code, headless. Whatever takes time is done by reopening them."""

import json

import psutil
import pytest

from tests.harness.home import HEELER, finish
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long
DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
STALLS = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>')
NUDGE = "This message is automatic"


def starts(home):
    """How often an agent or its stand-in has attached."""
    return home.daemon_log().count('"event": "attached"')


def adapter(home):
    (found,) = [p for p in home.strays() if p.cmdline()[1:3] == [HEELER, "adapter"]]
    return found


def test_a_sure_stall_is_nudged_in_the_same_process_and_each_request_extends_the_last(
    agent, model, home
):
    model.script(call(plan(), bash("touch made")), STALLS, call(update(1)), DONE)
    assert agent.headless().returncode == 0
    assert (home.project / "made").exists()
    assert ([NUDGE in request.text for request in model.requests], starts(home)) == (
        [False, False, True, True],
        2,
    )
    for before, after in zip(model.requests, model.requests[1:], strict=False):
        assert after.messages[: len(before.messages)] == before.messages
    assert home.sessions()[0]["usage"]["input"] == 400


def test_an_empty_reply_is_nudged(agent, model, home):
    def empty_until_nudged(request):
        if NUDGE not in request.text:
            model.script(empty_until_nudged)
            return say("")
        model.script(DONE)
        return call(update(1))

    model.script(call(plan()), empty_until_nudged)
    assert (agent.headless().returncode, home.notes("stall")) == (0, ["the reply was empty"])


def test_a_limit_is_waited_out_and_the_same_session_is_reopened(agent, model, home):
    home.configure("recovery.reset_margin_seconds = 0")
    limit = fail(400, "You've hit your usage limit. Try again in 2 seconds.")
    model.script(call(plan()), limit, call(bash("touch made"), update(1)), DONE)
    assert agent.headless("the task").returncode == 0
    assert (len(home.notes("wait")), home.notes("prompt")) == (1, ["the task"])
    assert (model.requests[2].text.count("the task\n"), NUDGE in model.requests[2].text) == (
        1,
        True,
    )
    assert (len(home.sessions()), (home.project / "made").exists()) == (1, True)


def test_an_error_that_only_the_human_can_cure_is_in_the_inbox_and_never_nudged(agent, model, home):
    model.script(call(plan()), fail(402, "Your credit balance is too low."))
    assert agent.headless().returncode == 10
    assert ("credit balance" in home.sessions()[0]["last_words"], len(model.requests)) == (True, 2)


def test_the_judge_is_asked_as_soon_as_the_agent_has_exited(agent, model, home):
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"\nidle_seconds = 3600')
    model.script(call(plan()), say("The parser has three stages."), call(update(1)), DONE)
    model.judge(verdict("stalled"))
    assert agent.headless().returncode == 0
    assert (len(model.judged), NUDGE in model.requests[2].text) == (1, True)


def test_a_refused_call_is_never_nudged_and_a_reply_reopens_it_with_no_more_rights(
    agent, model, home
):
    model.script(call(plan()), call(bash("mkdir first")), STALLS, call(bash("mkdir again")), ASKS)
    assert home.heeler("run", agent.name, "-p", "go").returncode == 10
    session = home.wait_for_session(need="permission")
    assert ("mkdir first" in session["detail"], len(model.requests)) == (True, 3)
    assert home.heeler("reply", session["id"], "/clear it, then try again").returncode == 0
    wait_until(lambda: "mkdir again" in home.sessions()[0]["detail"], home.story)
    assert "/clear it, then try again" in model.requests[3].text
    assert list(home.project.glob("[!.]*")) == []


def test_a_subagent_is_neither_gated_nor_nudged_and_its_tokens_count(agent, model, home):
    delegates = call(("subagent", {"prompt": "a part of it", "description": "a part"}))
    model.script(call(plan()), delegates, call(plan("of the subagent")), call(bash("touch part")))
    model.script(say("Now I'll write the file:"), call(update(1)), DONE)
    assert agent.headless().returncode == 0
    (session,) = home.sessions()
    assert ([todo["title"] for todo in session["todos"]], session["nudges"]) == (["do the work"], 0)
    assert ((home.project / "part").exists(), session["usage"]["input"]) == (True, 700)
    assert "[checkpoint]" not in model.requests[4].text


def test_a_killed_agent_is_revived(agent, model, home):
    hangs = say("never", held=True)
    model.script(call(plan()), hangs, call(update(1)), DONE)
    run = agent.start_headless(options=["--revive"])
    model.wait_for(2)
    agent.wait_until_saved("Plan accepted")
    psutil.Process(int(adapter(home).cmdline()[-1])).kill()
    assert finish(run).returncode == 0
    assert "Your process was ended" in model.requests[2].text
    wait_until(lambda: not home.strays(), lambda: [p.cmdline() for p in home.strays()])


def test_a_silent_stream_is_ended_and_reopened(agent, model, home):
    silent = say("never", held=True)

    def goes_silent(_):
        home.configure("watchdog.silence_seconds = 2")
        return call(bash("true"))

    def goes_on(_):
        home.configure("")
        return call(update(1))

    model.script(call(plan()), goes_silent, silent, goes_on, DONE)
    assert agent.headless().returncode == 0
    assert (silent.hung_up.is_set(), len(home.notes("nudge"))) == (True, 1)


def test_a_looping_run_is_stopped(agent, model, home):
    cycle = [call(bash("ls nothing")), call(bash("echo same"))]
    model.script(call(plan()), *cycle * 20)
    assert agent.headless().returncode == 10
    assert (home.sessions()[0]["need"], home.notes("nudge")) == ("loop", [])
    assert len(model.requests) < 40


def test_under_approval_a_dead_adapter_lets_no_tool_through(agent, model, home):
    command = home.path / "heeler"
    command.symlink_to(HEELER)
    first = call(bash("touch unapproved"), held=True)
    model.script(first, ASKS)
    run = agent.start_headless(options=["--approval", "ask"], env={"HEELER_COMMAND": str(command)})
    model.wait_for(1)
    command.unlink()
    next(p for p in home.strays() if p.cmdline()[1:3] == [str(command), "adapter"]).kill()
    first.release.set()
    assert finish(run).returncode
    assert "must approve a plan first" in model.requests[1].text
    assert not (home.project / "unapproved").exists()


def test_an_adapter_that_dies_before_the_plan_leaves_the_gate_open_and_the_run_kept(
    agent, model, home
):
    first = call(bash("touch ran"), held=True)
    model.script(first, DONE)
    run = agent.start_headless(options=["--name", "kept", "--check", "ls ran"])
    model.wait_for(1)
    adapter(home).kill()
    home.wait_for_session(attached=False)
    first.release.set()
    assert (finish(run).returncode, (home.project / "ran").exists()) == (0, True)
    assert [(one["name"], one["state"]) for one in home.sessions()] == [("kept", "verified")]


def test_a_skill_that_the_settings_speak_of_is_left_to_the_agents_own_tool(agent, model, home):
    agent.skill("review", "Read every line twice.")
    agent.settings(disabledSkills=["review"], skills={"disabled": ["review"]})
    model.script(call(plan(skills=["review"])), ASKS)
    agent.headless()
    assert "Load the skill review now with the skill tool" in model.requests[1].text
    assert "Read every line twice." not in model.requests[1].text


def test_the_gate_stays_open_if_the_command_line_hides_plan(agent, model, home):
    hiding = {"copilot": "--available-tools=bash", "qwen": "--allowed-mcp-server-names=other"}
    model.script(call(bash("touch ran")), DONE)
    result = home.heeler("run", agent.name, agent.allow_all, hiding[agent.name], "-p", "go")
    assert (result.returncode, (home.project / "ran").exists()) == (0, True)


def test_an_installed_agents_check_is_run_after_it_has_exited(agent, model, home):
    home.configure('check.command = "ls made"')
    assert home.heeler("install", agent.name).returncode == 0
    model.script(call(plan()), call(bash("touch made"), update(1)), DONE)
    assert agent.plain().returncode == 0
    home.wait_for_session(state="verified", attached=False)


@pytest.mark.parametrize("headless", [True, False])
def test_a_run_that_qwens_own_loop_guard_ends_is_in_the_inbox_and_stays_ended(
    qwen, model, home, headless
):
    model.script(call(plan()), *[call(bash("sleep 0; echo running"))] * 9)
    if headless:
        assert qwen.headless(options=["--revive"]).returncode == 10
    else:
        qwen.tui("--yolo").submit("the task")
    assert "has stopped a loop" in home.wait_for_session(state="needs_you")["detail"]
    assert home.notes("nudge") == []


def test_qwens_own_budget_is_not_renewed_by_a_revival(qwen, model, home):
    model.script(call(plan()), *[call(bash(f"echo {number}")) for number in range(9)])
    result = home.heeler("run", "--revive", "qwen", "--yolo", "--max-tool-calls", "2", "-p", "go")
    assert (result.returncode, len(model.requests), home.notes("nudge")) == (10, 3, [])
    assert "--max-tool-calls" in home.sessions()[0]["detail"]


def test_under_copilots_autopilot_nothing_is_blocked_or_sent(copilot, model, home):
    complete = call(("task_complete", {"summary": "Done. All tests pass."}))
    model.script(call(bash("touch ran")), STALLS, complete)
    result = home.heeler("run", "copilot", "--allow-all", "--autopilot", "-p", "go")
    assert ((home.project / "ran").exists(), home.notes("prompt")) == (True, ["go"])
    assert "[heeler]" not in json.dumps(model.requests[-1].body)
    assert (result.returncode, len(model.requests)) == (0, 3)
