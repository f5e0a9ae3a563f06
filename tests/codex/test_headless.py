"""`codex exec`, beyond the shared scenarios."""

import time

import pytest

from tests.harness.codex import ESCALATION, NUDGE, script
from tests.harness.steps import bash, call, fail, plan, say, update, verdict

DONE = say("Done. All tests pass.")


def test_an_empty_stop_and_a_judged_stall_are_nudged_and_a_long_skill_comes_by_path(
    codex, model, home
):
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "judge"\n')
    skill = codex.skill("long", "Read every line twice. " * 1000)
    model.script(call(plan(skills=["long"]), bash("echo $GREETING")), say(""))
    model.script(say("The parser has three stages."), call(update(1)), DONE)
    model.judge(verdict("stalled"))
    result = codex.headless(options=["--check", "test $GREETING"], env={"GREETING": "ahoy"})
    assert {"mcp__heeler.plan", "mcp__heeler.task_todo"} == {
        tool for tool in model.requests[0].tools if "heeler" in tool
    }
    assert f"Read all of {skill}" in model.requests[1].text
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 1, 2, 2]
    assert "ahoy" in model.judged[0].text
    assert home.wait_for_session(state="verified")["judge"] == "judge at judge.url"
    assert "Failed" not in result.stderr  # no hook named a field that its event lacks
    assert result.returncode == 0


def test_codex_retries_alone_and_a_limit_that_ends_the_run_sets_the_exit_code(codex, model, home):
    limit = fail(429, "limit", type="usage_limit_reached", resets_at=int(time.time()) + 7200)
    model.script(fail(500, "oops"), call(plan()), limit)
    result = codex.headless()
    assert len(model.requests) == 3
    assert len(home.notes("stall")) == 1
    assert result.returncode == 12, home.story()


def test_a_permission_refused_by_policy_gets_no_nudge(codex, model, home):
    model.script(call(plan()), call(script("exec_command", cmd="touch x", **ESCALATION)), say(""))
    codex.configure(sandbox_mode="read-only")
    result = codex.headless()
    assert home.wait_for_session(agent="codex")["need"] == "permission"
    assert (len(model.requests), result.returncode) == (3, 10)


@pytest.mark.long
def test_a_goal_that_exec_leaves_behind_does_not_pass_for_an_escape(codex, model, home):
    model.script(call(plan(), script("goals__create_goal", objective="peel")), say(""))
    model.script(call(update(1)), DONE, say("never sent", held=True))
    assert codex.headless().returncode == 0
    assert len(home.notes("nudge")) == 1


@pytest.mark.long
def test_the_gate_stays_open_if_the_user_has_disabled_plan(codex, model, home):
    with codex.config.open("a") as config:
        config.write('[mcp_servers.heeler]\nargs = ["adapter", "codex"]\ncommand = "heeler"\n')
        config.write('disabled_tools = ["plan"]\n')
    model.script(call(bash("touch ran")), DONE)
    codex.headless()
    assert "mcp__heeler.plan" not in model.requests[0].tools
    assert home.notes("gate") == ["open: the model can't reach the plan tool"]
    assert (home.project / "ran").exists()


@pytest.mark.long
def test_codexs_name_for_an_error_settles_its_cause(codex, model, home):
    model.script(fail(400, "Not this one.", code="cyber_policy"))
    codex.headless()
    assert home.notes("stall") == ["the provider's content filter refused it"]
