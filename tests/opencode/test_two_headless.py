"""`opencode run` in the real OpenCode 2, with a private server and with the background service."""

import json
import os

import pytest

from tests.harness.home import HEELER, finish
from tests.harness.opencode import question
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
UNCLEAR = say("The parser has two branches.")
EMPTY = say("")
NUDGE = "This message is automatic"
BUSY = fail(503, "Overloaded", {"retry-after-ms": "1"})
LIMIT = fail(
    429, "You exceeded your current quota. Try again in 2 hours.", code="insufficient_quota"
)


def subagent(**options):
    return "subagent", {"agent": "general", "description": "look", "prompt": "look", **options}


def nudges(model):
    return [request.text.count(NUDGE) for request in model.requests]


def test_work_may_share_a_message_with_its_plan_and_a_long_skill_arrives_whole(two, model, home):
    two.skill("long", "A line of a long skill.\n" * 4000 + "The last line.")
    first = call(bash("touch early"), plan(skills=["long"]), bash("touch late"))
    model.script(first, call(("task_todo", {"action": "finish"})), call(update(1)), DONE)
    assert two.headless().returncode == 0
    assert [path.name for path in home.project.iterdir()] == ["late"]
    assert model.requests[1].text.count("A line of a long skill.") == 4000
    assert "task_todo was refused" in model.requests[2].text
    schemas = {t["function"]["name"]: t["function"] for t in model.requests[0].body["tools"]}
    assert schemas["task_todo"]["parameters"]["required"] == ["action"]


def test_code_in_the_execute_tool_is_gated_as_one_call(two, model, home):
    code = "execute", {"code": "return await tools.opencode.session_rename({title: 'named'})"}
    model.script(call(code), call(plan(), code), call(update(1)), DONE)
    assert two.headless().returncode == 0
    assert "execute did not run" in model.requests[1].texts[-1]
    assert '"named"' in model.requests[2].texts[-1]


def test_the_gate_stays_open_for_an_agent_that_is_denied_the_plan_tool(two, model, home):
    narrow = {"mode": "primary", "permission": {"*": "deny", "bash": "allow"}}
    two.settings(default_agent="narrow", agent={"narrow": narrow, "title": {"disable": True}})
    model.script(call(bash("touch narrow")), ASKS)
    two.headless()
    assert "plan" not in model.requests[0].tools
    assert (home.project / "narrow").exists()


def test_a_judged_stall_is_nudged_in_the_same_agent_and_model(two, model, home):
    model.script(call(plan()), UNCLEAR, call(update(1)), DONE)
    model.judge(verdict("stalled"))
    result = home.heeler("run", "opencode", "run", "--agent", "plan", "-m", "mock/m2", "go")
    assert (result.returncode, nudges(model)) == (0, [0, 0, 1, 1])
    assert result.stdout.splitlines() == [UNCLEAR.text, DONE.text]
    assert {request.body["model"] for request in model.requests + model.judged} == {"m2"}
    assert "You watch a coding agent" in model.judged[0].text
    assert (model.judged[0].tools, UNCLEAR.text in model.judged[0].text) == ([], True)
    assert ("> plan" in result.stderr, "> build" in result.stderr) == (True, False)


@pytest.mark.parametrize("command", ["rm nothing", "sudo true"])
def test_a_refused_permission_gets_no_nudge(two, model, home, command):
    model.script(call(plan(), bash(command), bash("ls")), EMPTY)
    assert (two.headless().returncode, nudges(model)) == (10, [0, 0])
    assert command in home.wait_for_session(need="permission")["detail"]


def test_a_question_that_nobody_could_answer_gets_no_nudge(two, model, home):
    model.script(call(plan(), question("Drop them?", "yes", "no")), EMPTY)
    assert (two.headless().returncode, nudges(model)) == (10, [0, 0])


def test_a_refusal_that_the_model_has_worked_past_holds_nothing_up(two, model):
    model.script(call(plan(), bash("sudo true")), call(bash("ls"), update(1)), DONE)
    assert two.headless().returncode == 0


def test_a_subagent_is_not_gated_nudged_or_given_the_list(two, model, home):
    model.script(call(plan("apples"), subagent()), call(bash("touch sub")), EMPTY, ASKS)
    two.headless()
    assert (home.project / "sub").exists()
    assert not {"plan", "task_todo"} & {*model.requests[2].tools}
    assert "apples" not in model.requests[2].text
    assert (nudges(model), len(home.sessions())) == ([0, 0, 0, 0], 1)


def test_an_error_is_waited_out_and_the_answer_is_printed(two, model):
    model.script(call(plan(), update(1)), fail(400, "something odd"), DONE)
    result = two.headless()
    assert (result.returncode, result.stdout.strip()) == (0, DONE.text)


def test_heeler_steps_in_only_for_the_last_of_opencodes_own_retries(two, model, home):
    home.write(
        ".config/opencode/plugins/hasty.js",
        """export default {id: "hasty", setup: (ctx) => void ctx.session.hook("retry", (event) => {
            if (event.decision.retry) event.decision = {retry: true, delay: 0};
        })};""",
    )

    def tenth(_):
        assert not home.notes("stall")
        return BUSY

    model.script(call(plan(), update(1)), *[BUSY] * 9, tenth, DONE)
    result = two.headless()
    assert (result.returncode, result.stdout.strip()) == (0, DONE.text)
    assert len(home.notes("stall")) == 1
    model.script(*[BUSY] * 11)
    assert two.headless().returncode == 10


def test_a_limit_that_lasts_too_long_ends_the_run_as_a_quota(two, model):
    model.script(call(plan()), LIMIT)
    assert (two.headless().returncode, len(model.requests)) == (12, 2)


def test_a_fallback_model_takes_over(two, model, home):
    home.configure('[recovery]\nfallback_models = ["mock/no", "mock/m2"]')
    model.script(fail(401, "Incorrect API key provided"), ASKS)
    assert two.headless().returncode == 10
    assert [request.body["model"] for request in model.requests] == ["m1", "m2"]


def test_an_unknown_model_is_an_error_and_no_success(two, home):
    result = home.heeler("run", "opencode", "run", "-m", "mock/no", "go")
    assert (result.returncode, home.notes("prompt")) == (10, ["go"])
    assert "Check the model's name" in home.wait_for_session(need="error")["detail"]


def test_a_loop_is_stopped(two, model, home):
    model.script(call(plan()), *[call(("read", {"path": "missing"}))] * 30)
    two.headless()
    home.wait_for_session(need="loop")
    assert len(model.requests) < 30


def test_compaction_keeps_the_list_out_of_the_summary_and_brings_it_back_after(two, model):
    overflow = fail(400, "prompt is too long: 215003 tokens > 200000 maximum")
    reload = "task_todo", {"action": "load_skill", "skills": ["review"]}
    two.skill("review", "Read every line twice.")
    two.expect_compactions()
    model.script(call(plan("one", "two", "three", skills=["review"])), overflow, call(reload), ASKS)
    assert two.headless().returncode == 10
    assert "[checkpoint]" not in model.asides[0].text
    assert "#3 [pending] three" in model.requests[2].texts[-1].partition("[checkpoint]")[2]
    assert "Read every line twice." in model.requests[3].texts[-1]


def test_an_interrupt_ends_a_waiting_stop_for_good(service, model, home):
    thinking = verdict("stalled", held=True)
    model.script(call(plan()), UNCLEAR)
    model.judge(thinking)
    run = home.start("opencode", "run", "go")
    assert thinking.arrived.wait(60)
    # What Ctrl-C sends, unless `opencode run` exits first, as it now and then does.
    post(home, f"session/{home.sessions()[0]['id']}/interrupt")
    home.wait_for_note("quiet", "Escape")
    thinking.release.set()
    home.wait_for_session(exited=True)
    finish(run)
    assert (home.notes("nudge"), nudges(model)) == ([], [0, 0])


def test_a_run_that_the_human_interrupts_stays_out_of_the_inbox(service, model, home):
    model.script(call(plan()), say("", held=True))
    run = home.start("opencode", "run", "go")
    model.wait_for(2)
    post(home, f"session/{home.sessions()[0]['id']}/interrupt")
    home.wait_for_session(exited=True)
    finish(run)
    assert json.loads(home.heeler("inbox", "--json").stdout)["entries"] == [], home.story()


def test_a_run_that_was_killed_goes_on_in_the_service_and_gets_no_nudge(service, model, home):
    stall = say("", held=True)
    model.script(call(plan()), stall)
    run = home.start("opencode", "run", "go")
    assert stall.arrived.wait(60)
    run.terminate()
    run.wait()
    stall.release.set()
    assert "has closed" in home.wait_for_session(exited=True)["detail"]
    assert nudges(model) == [0, 0]


def test_the_service_gives_each_folders_stall_one_nudge(service, model, home):
    folders = [home.write(f"{name}/README", "").parent for name in ("apples", "pears", "plums")]
    stalls = {folder.name: say("", held=True) for folder in folders}

    def answer(request):
        name = request.texts[1].split()[0]
        if NUDGE in request.text:
            return ASKS
        return stalls[name] if len(request.messages) > 2 else call(plan(name))

    model.script(*[answer] * 12)
    runs = [home.start("opencode", "run", folder.name, cwd=folder) for folder in folders]
    assert all(stall.arrived.wait(60) for stall in stalls.values())
    for stall in stalls.values():
        stall.release.set()
    assert [finish(run).stdout.strip() for run in runs] == [ASKS.text] * 3
    assert sorted(nudges(model)) == [0] * 6 + [1] * 3
    wait_until(lambda: all(session["exited"] for session in home.sessions()), home.story)
    lists = {session["cwd"]: session["todos"][0]["title"] for session in home.sessions()}
    assert lists == {str(folder): folder.name for folder in folders}


def test_heeler_run_keeps_its_options_while_a_service_is_running(service, model, home):
    model.script(call(plan(), update(1)), DONE)
    assert service.headless(options=["--check", "true"]).returncode == 0
    assert [session["state"] for session in home.sessions()] == ["verified"]


def post(home, path, **body):
    result = home.run("opencode", "api", "POST", f"/api/{path}", "--data", json.dumps(body))
    return json.loads(result.stdout or "{}").get("data")


def start_through_the_api(home):
    """As the desktop app or an editor would."""
    session = post(home, "session", location={"directory": str(home.project)})
    post(home, f"session/{session['id']}/prompt", text="go")


def test_an_unseen_client_gets_a_nudge_at_once_but_no_wait(service, model, home):
    model.script(EMPTY, fail(400, "something odd"))
    start_through_the_api(home)
    assert "wake_unseen" in home.wait_for_session(state="needs_you")["detail"]
    assert nudges(model) == [0, 1]
    assert "Nobody is watching" not in model.requests[0].text


def test_background_work_gets_no_nudge_and_its_report_is_not_the_human(service, model, home):
    working = say("Found it.", held=True)

    def either(request):
        return EMPTY if "plan" in request.tools else working

    model.script(call(plan(), subagent(background=True)), either, either, EMPTY, ASKS)
    start_through_the_api(home)
    home.wait_for_note("quiet", "background work")
    working.release.set()
    home.wait_for_session(need="question")
    assert (nudges(model), home.notes("prompt")) == ([0, 0, 0, 0, 1], ["go"])


def test_work_that_reports_after_its_run_has_exited_gets_no_nudge(service, model, home):
    job = "shell", {"command": "cat gate", "background": True}
    model.script(call(plan(), job, update(1)), DONE, EMPTY)
    os.mkfifo(home.project / "gate")
    home.run("opencode", "run", "go")
    home.wait_for_session(exited=True)
    (home.project / "gate").write_text("open")
    home.wait_for_note("hold", "has closed")
    assert nudges(model) == [0, 0, 0]


def test_a_run_that_ends_while_its_plan_awaits_approval_is_not_resumed(two, model, home):
    model.script(call(plan()), call(bash("touch unapproved")), DONE)
    run = home.start(HEELER, "run", "--approval", "ask", "opencode", "run", "go")
    home.wait_for_session(need="approval")
    run.terminate()
    finish(run)
    home.wait_for_session(exited=True)
    model.forget()
    model.script(call(bash("touch unapproved")), DONE, DONE)
    two.start_service()
    active = json.loads(home.run("opencode", "api", "GET", "/api/session/active").stdout)
    assert (active["data"], model.requests) == ({}, [])
