"""`claude -p`."""

import json
import os
import signal
import subprocess
from itertools import pairwise

import pytest

from tests.harness import shapes
from tests.harness.claude import ASKS, DONE, NUDGE, STALLS, TOOLS, hook, usage_limit
from tests.harness.home import HEELER, finish
from tests.harness.model import text_of
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

MARK = "Note from the heeler plugin"
VAGUE = say("The parser has three parts.")


def test_an_empty_stop_is_nudged_within_one_result_and_the_daemon_lives_on(claude, model, home):
    # Claude Code asks again once by itself.
    model.script(call(plan()), say(""), say(""), call(update(1)), DONE)
    result = claude.print("go", "--output-format", "json")
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 0, 1, 1]
    assert (result.returncode, json.loads(result.stdout)["result"]) == (0, DONE.text)
    assert home.call("status")["pid"] == home.daemon_pid()


def test_the_sessions_own_model_judges_and_history_only_grows(claude, model, home):
    model.script(call(plan()), VAGUE, call(update(1)), DONE)
    model.judge(verdict("stalled"))
    assert claude.print("explain the parser").returncode == 0
    assert model.judged[0].body["model"] == model.requests[0].body["model"]
    assert "explain the parser" in model.judged[0].text
    assert NUDGE in model.requests[2].text
    assert all(later.text.startswith(earlier.text) for earlier, later in pairwise(model.requests))


def test_an_api_error_is_waited_out_once_claudes_own_retries_have_failed(claude, model, home):
    overloaded = fail(500, "Please try again in 4s.")
    model.script(call(plan()), fail(500, "boom"), overloaded, call(update(1)), DONE)
    result = claude.print("go", env={"CLAUDE_CODE_MAX_RETRIES": "1"})
    assert [NUDGE in request.text for request in model.requests] == [False] * 3 + [True] * 2
    assert len(home.notes("wait")) == 1
    assert "(pending)" not in model.requests[-1].text
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (fail(429, "Number of tokens exceeded", type="rate_limit_error"), "throttling"),
        pytest.param(fail(401, "bad"), "rejected the credentials", marks=pytest.mark.long),
        pytest.param(fail(400, "Your credit balance is too low"), "credit", marks=pytest.mark.long),
        pytest.param(fail(404, "model: x"), "the model's name", marks=pytest.mark.long),
    ],
)
def test_an_errors_kind_shows_in_claudes_words_for_it(claude, model, home, error, reason):
    home.configure("[recovery]\nheadless_wait_seconds = 0")
    model.script(*[error] * 20)
    assert reason in claude.print("go").stderr


def test_an_error_is_known_however_late_the_stop_failure_hook_comes(claude, model, home):
    # Claude Code doesn't wait for that hook. This mod, ahead of heeler's, keeps it for good.
    home.write("slow/.claude-plugin/plugin.json", {"name": "slow"})
    home.write("slow/hooks/hooks.json", {"modules": ["./slow.mjs"]})
    source = 'export function register(on) { on("classic.StopFailure", () => ({})); }'
    home.write("slow/hooks/slow.mjs", source)
    home.heeler("install", "claude")
    claude.subscribe()
    model.script(usage_limit(3600))
    home.run("claude", "--plugin-dir", str(home.path / "slow"), "-p", "go")
    assert "a usage limit was reached" in home.wait_for_note("hold")


def test_requests_keep_their_shape(claude, model):
    def is_note(message):
        return message["role"] == "system" and MARK in text_of(message)

    steps = [call(bash("touch a")), call(plan()), call(bash("touch b")), call(update(1)), DONE]
    bare = shapes.record(model, steps, claude.plain)
    supervised = shapes.record(model, steps, claude.headless)
    shapes.assert_same_shape(bare, supervised, own_hook=is_note)
    shapes.assert_prefixes(supervised)

    # A note has the very form that Claude Code gives to any hook's added context.
    context = {"hookEventName": "PostToolUse", "additionalContext": MARK}
    claude.settings(hooks=hook({"hookSpecificOutput": context}, "PostToolUse"))
    theirs = shapes.record(model, [steps[0], DONE], claude.plain)[-1].messages[-1]
    ours = supervised[-1].messages[-1]
    assert (is_note(theirs), is_note(ours), shapes.form(ours)) == (True, True, shapes.form(theirs))


def test_a_cut_answer_is_continued_and_the_stream_has_all_of_it(claude, model):
    # Claude Code continues three times by itself.
    cut = [say(f"Part {number}.", truncated=True) for number in range(4)]
    model.script(call(plan(), update(1)), *cut, DONE)
    result = claude.print("go", "--output-format", "stream-json", "--verbose")
    events = map(json.loads, result.stdout.splitlines())
    said = [text_of(event["message"]) for event in events if event["type"] == "assistant"]
    parts = [step.text for step in (*cut, DONE)]
    assert (result.returncode, [text for text in said if text in parts]) == (0, parts)
    assert [NUDGE in request.text for request in model.requests] == [False] * 5 + [True]


def test_a_wait_that_comes_to_nothing_sends_nothing(claude, model, home):
    model.script(call(plan()), fail(500, "Please try again in 600s."))
    log = home.write("debug.log", "")
    run = home.start(HEELER, "run", "claude", "-p", "go", "--debug-file", str(log))
    session = home.wait_for_session(state="waiting")
    wait_until(lambda: "$.prompt.submit (heeler)" in log.read_text())
    home.call("order", {"session": session["id"], "command": {"name": "pause"}})
    assert (finish(run).returncode, len(model.requests)) == (10, 2)


def test_plan_is_reachable_in_plan_mode_whose_hand_over_gets_no_nudge(claude, model, home):
    search = ("ToolSearch", {"query": "select:WebFetch"})
    model.script(call(search), call(plan()), STALLS)
    claude.print("go", "--permission-mode", "plan")
    assert {TOOLS["plan"], TOOLS["task_todo"], "ToolSearch"} <= {*model.requests[0].tools}
    assert "Plan accepted" in model.requests[2].text
    assert (len(model.requests), home.notes("block")) == (3, [])
    home.wait_for_note("hold", "plan mode")


def test_the_gate_stays_open_when_plan_is_denied(claude, model, home):
    model.script(call(bash("touch ran")), DONE)
    claude.print("go", "--disallowedTools", TOOLS["plan"])
    assert (home.project / "ran").exists()
    home.wait_for_note("gate", "can't reach the plan tool")


@pytest.mark.parametrize("by", ["default", "hook"])
def test_a_refused_permission_gets_no_nudge(claude, model, home, by):
    if by == "hook":
        hook = {"type": "command", "command": "exit 2"}
        claude.settings(hooks={"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]})
    model.script(call(plan(), bash("mkdir made")), STALLS)
    assert claude.print("go").returncode == 10
    assert not (home.project / "made").exists()
    assert len(model.requests) == 2
    home.wait_for_session(need="permission")


def test_a_prompt_that_the_users_hook_blocks_leaves_no_run_going(claude, model, home):
    claude.settings(
        hooks={"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
    )
    assert (claude.print("go").returncode, model.requests) == (10, [])
    home.wait_for_session(need="permission")


def test_a_subagent_is_not_gated_or_nudged_and_leaves_the_list_alone(claude, model, home):
    task = {"description": "help", "prompt": "help out", "run_in_background": False}
    model.script(call(plan("apples"), ("Agent", task)))
    model.script(call(bash("touch helped"), plan("pears"), update(1)), STALLS, ASKS)
    claude.print("go")
    assert (home.project / "helped").exists()
    assert "the main agent's" in model.requests[2].text
    assert "[checkpoint]" not in model.requests[2].text
    assert not any(NUDGE in request.text for request in model.requests)
    (session,) = home.sessions()
    assert [(t["title"], t["status"]) for t in session["todos"]] == [("apples", "in_progress")]
    assert (session["need"], home.notes("prompt")) == ("question", ["go"])


def test_heeler_stands_down_while_a_goal_is_at_work(claude, model, home):
    model.script(call(plan()), STALLS, call(update(1)), DONE)
    model.aside(say('{"ok": false, "reason": "keep at it"}'), say('{"ok": true, "reason": "met"}'))
    assert claude.print("/goal the tests pass").returncode == 0
    assert "keep at it" in model.requests[2].text
    assert NUDGE not in model.requests[-1].text
    assert (home.notes("nudge"), len(home.notes("outcome"))) == ([], 1)


def test_skills_come_whole_by_path_or_through_the_skill_tool(claude, model, home):
    claude.skill("long", "word " * 8000 + "THE END")
    huge = claude.skill("huge", "word " * 20_000)
    model.script(call(plan(skills=["long", "huge", "simplify"])), ASKS)
    claude.print("go")
    assert "word " * 8000 + "THE END" in model.requests[1].text
    assert f"Read all of {huge} now" in model.requests[1].text
    assert "Load the skill simplify now with the Skill tool" in model.requests[1].text


def test_a_rules_file_makes_a_project_guided(claude, model, home):
    home.configure('[gate]\nwhen = "guided"')
    claude.print("go")
    (home.project / "CLAUDE.md").write_text("Use tabs.")
    claude.print("go")
    assert ["[plan first]" in request.text for request in model.requests] == [False, True]


def test_a_loop_is_ended(claude, model, home):
    model.script(*[call(bash("touch gated"))] * 40)
    result = claude.print("go")
    assert len(model.requests) < 20
    assert (result.returncode, home.sessions()[0]["need"]) == (10, "loop")


@pytest.mark.parametrize(("approval", "runs"), [("none", True), ("ask", False)])
def test_if_the_adapter_dies_tools_run_unless_plans_need_approval(
    claude, model, home, approval, runs
):
    first = call(bash("touch ran"), held=True)
    model.script(first, DONE)
    run = claude.start_headless(options=["--approval", approval])
    model.wait_for(1)
    os.kill(child_of(child_of(run.pid, "claude"), "adapter"), signal.SIGKILL)
    first.release.set()
    assert DONE.text in finish(run).stdout
    assert (home.project / "ran").exists() == runs


def child_of(pid, word):
    return int(subprocess.check_output(["pgrep", "-P", str(pid), "-f", word]))


def test_a_client_is_never_kept_waiting_and_is_woken_instead(claude, model, home):
    model.script(call(plan()), STALLS, ASKS)
    formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    run = home.start(HEELER, "run", "claude", "-p", *formats, stdin=subprocess.PIPE)
    prompt = {"type": "user", "message": {"role": "user", "content": "go"}}
    print(json.dumps(prompt), file=run.stdin, flush=True)
    home.wait_for_session(need="question")
    assert "Nobody is watching" not in model.requests[0].text
    assert NUDGE in model.requests[2].text
    assert finish(run).stdout.count('"type":"result"') == 2
