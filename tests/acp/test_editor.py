"""`heeler acp` between a scripted editor and a real agent."""

import os
import signal
from itertools import pairwise

import pytest

from tests.harness import shapes
from tests.harness.acp import Editor, OpencodeAcp
from tests.harness.copilot import Copilot
from tests.harness.home import HEELER
from tests.harness.opencode import TWO
from tests.harness.qwen import Qwen
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

LONG = pytest.mark.long
DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
STALLS = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>')
NUDGE = "This message is automatic"
LIMIT = fail(400, "You've hit your usage limit. It resets in 2 hours.")


@LONG
def test_the_editor_sees_one_turn_through_a_nudge_the_judge_and_a_check(agent, model, home):
    home.configure(f'check.command = "ls made"\n[judge]\nurl = "{model.url}"\nmodel = "j"')
    home.write("my project/AGENTS.md", "Be brief.")
    model.script(call(bash("touch early")), call(plan()), STALLS, say("The parser has stages."))
    model.script(call(update(1)), DONE, call(bash("touch made")), DONE)
    model.judge(verdict("stalled"))
    editor = agent.editor()
    assert editor.stop_reason(editor.prompt()) == "end_turn"
    assert [response["id"] for response in editor.responses()] == [1, 2, 3]
    (session,) = home.sessions()
    assert (session["state"], session["nudges"], len(model.requests)) == ("verified", 3, 8)
    assert ("[plan first]" in model.requests[0].text, (home.project / "early").exists()) == (
        True,
        True,
    )
    assert "[checkpoint]" in model.requests[2].text
    for doing in ("nudged: printed a tool call", "asking the judge", "running `ls made`"):
        assert f"[heeler: {doing}" in editor.text()
    assert "plan not enforced" in home.heeler("status").stdout


@LONG
def test_requests_keep_their_shape_and_claim_no_gate(agent, model, home):
    def requests(editor):
        steps = call(plan()), call(bash("echo one")), ASKS, call(bash("echo two")), ASKS
        return shapes.record(model, steps, lambda: [editor.answer(editor.prompt(t)) for t in "ab"])

    home.configure('gate.when = "always"')
    bare = requests(Editor(home, *agent.command, *agent.allow_all))
    supervised = requests(agent.editor())
    shapes.assert_same_shape(bare, supervised)
    for before, after in pairwise(supervised):
        assert after.messages[: len(before.messages)] == before.messages
    first = str(supervised[0].body)
    assert ("[plan first]" in first, "tools are blocked" in first) == (True, False)


@LONG
def test_a_prompt_in_mid_run_is_passed_on_at_once_and_nothing_is_nudged(agent, model, home):
    model.script(call(plan()), working := call(bash("true"), held=True), STALLS, STALLS)
    editor = agent.editor()
    first = editor.prompt("the task")
    model.wait_for(2)
    second = editor.prompt("and this too")
    home.wait_for_note("prompt", "and this too")
    working.release.set()
    editor.answer(first), editor.answer(second)
    assert "two prompts at once" in home.wait_for_session(need="stall")["detail"]
    assert ("and this too" in model.requests[-1].text, home.notes("nudge")) == (True, [])


@LONG
def test_a_subagents_stall_is_left_to_its_parent(home, model):
    agent = OpencodeAcp(home, model)
    delegates = ("subagent", {"prompt": "a part of it", "description": "a part"})
    model.script(call(plan()), call(delegates), STALLS, call(update(1)), DONE)
    editor = agent.editor()
    assert editor.stop_reason(editor.prompt()) == "end_turn"
    assert (model.requests[2].texts[-1], len(model.requests)) == ("a part of it", 5)
    assert [(one["id"], one["nudges"]) for one in home.sessions()] == [(editor.session, 0)]
    home.kill_strays()


@LONG
def test_a_cancel_ends_a_wait_or_a_request_at_once_and_nothing_follows(agent, model, home):
    silent = say("never", held=True)
    model.script(call(plan()), LIMIT, silent, LIMIT)
    editor = agent.editor()
    waiting = editor.prompt("first")
    home.wait_for_session(state="waiting")
    editor.cancel()
    assert editor.stop_reason(waiting) == "cancelled"
    home.wait_for_session(state="idle")
    running = editor.prompt("second")
    model.wait_for(3)
    editor.cancel()
    third = editor.prompt("third")
    assert editor.stop_reason(running) == "cancelled"
    assert home.wait_for_session(state="waiting")["request"] == "third"
    assert third not in [response["id"] for response in editor.responses()]
    assert (home.notes("nudge"), len(model.requests)) == ([], 4)


@LONG
def test_a_new_prompt_ends_a_wait_and_the_held_error_is_passed_on(agent, model, home):
    model.script(call(plan()), LIMIT, ASKS)
    editor = agent.editor()
    waiting = editor.prompt("first")
    home.wait_for_session(state="waiting")
    assert editor.stop_reason(editor.prompt("second")) == "end_turn"
    assert "usage limit" in editor.answer(waiting)["error"]["message"]
    assert (home.sessions()[0]["need"], home.notes("nudge")) == ("question", [])


@LONG
def test_a_prompt_whose_first_request_failed_reaches_the_model_once(agent, model, home):
    home.configure("recovery.reset_margin_seconds = 0")
    limit = fail(400, "You've hit your usage limit. It resets in 1 second.")
    model.script(limit, limit, ASKS)
    editor = agent.editor()
    assert editor.stop_reason(editor.prompt("the only task")) == "end_turn"
    assert (model.requests[2].text.count("the only task"), len(home.notes("nudge"))) == (1, 2)


@LONG
def test_only_the_editor_grants_a_permission_and_a_refusal_is_never_nudged(agent, model, home):
    model.script(call(plan()), call(bash("rm -r old")), STALLS)
    editor = agent.editor(asks=True)
    turn = editor.prompt()
    request = editor.permission_request()
    waiting = home.wait_for_session(need="dialog")
    assert ("rm -r old" in waiting["detail"], "Reject" in waiting["options"]) == (True, True)
    assert len(waiting["todos"]) == 1
    editor.choose(request, "reject_once")
    editor.answer(turn)
    assert (home.sessions()[0]["need"], home.notes("nudge")) == ("permission", [])


@LONG
def test_two_sessions_at_once_keep_their_own_lists(agent, model, home):
    apples = call(plan("apples"), held=True)
    model.script(apples, call(plan("pears")), ASKS, ASKS)
    editor = agent.editor()
    other = editor.new_session()
    first = editor.prompt("one")
    model.wait_for(1)
    second = editor.prompt("two", other)
    editor.answer(second)
    apples.release.set()
    editor.answer(first)
    lists = {session["id"]: session["todos"][0]["title"] for session in home.sessions()}
    assert lists == {editor.session: "apples", other: "pears"}


@LONG
def test_with_the_daemon_down_it_is_a_plain_pipe(agent, model, home):
    model.script(STALLS)
    editor = agent.editor(env={"HEELER_AUTOSTART": "0"})
    assert editor.stop_reason(editor.prompt("the task")) == "end_turn"
    (request,) = model.requests
    assert (request.texts[-1].endswith("the task"), editor.text()) == (True, STALLS.text)
    assert [tool for tool in request.tools if "heeler" in tool] == []


@LONG
def test_a_daemon_that_restarts_takes_up_the_wait_and_a_killed_agent_is_lost(gemini, model, home):
    model.script(call(plan()), LIMIT)
    editor = gemini.editor()
    editor.prompt()
    home.wait_for_session(state="waiting")
    os.kill(before := home.daemon_pid(), signal.SIGKILL)
    wait_until(lambda: home.daemon_pid() not in (None, before))
    home.wait_for_session(state="waiting", attached=True)
    assert len(editor.responses()) == 2
    os.killpg(editor.process.pid, signal.SIGKILL)
    home.wait_for_session(state="lost")


@LONG
def test_the_agents_own_command_is_no_task(gemini, model, home):
    editor = gemini.editor()
    wait_until(lambda: "available_commands_update" in str(editor.heard))
    assert editor.stop_reason(editor.prompt("/memory list")) == "end_turn"
    assert (model.requests, home.sessions()) == ([], [])
    editor.answer(editor.prompt("/tmp is full"))
    assert home.notes("prompt") == ["/tmp is full"]


@LONG
@pytest.mark.parametrize("version", [None, TWO], ids=["one", "two"])
def test_opencodes_plugin_never_nudges_after_the_turn_and_stays_out_under_the_proxy(
    home, model, version
):
    agent = OpencodeAcp(home, model, version=version)
    model.translate = agent.opencode.translate
    assert home.heeler("install", "opencode").returncode == 0
    model.script(call(plan()), STALLS, STALLS, ASKS)
    plain = Editor(home, "opencode", "acp")
    assert plain.stop_reason(plain.prompt()) == "end_turn"
    assert "`heeler acp`" in home.wait_for_session(need="stall")["detail"]
    assert (len(model.requests), home.sessions()[0]["accepts"]) == (2, [])

    proxied = agent.editor()
    assert proxied.stop_reason(proxied.prompt()) == "end_turn"
    assert home.wait_for_session(id=proxied.session, need="question")["agent"] == "acp"
    assert (home.daemon_log().count(proxied.session), model.requests[3].text.count(NUDGE)) == (1, 1)
    home.kill_strays()


@LONG
def test_copilots_running_call_is_seen_and_its_error_is_told_from_its_prose(home, model):
    Copilot(home, model)
    home.configure('gate.when = "always"\nwatchdog.tool_seconds = 1')
    home.run("mkfifo", "pipe")
    model.script(call(bash("cat pipe")), say("Error: it would drop the tables. Go on?"), LIMIT)
    editor = Editor(home, HEELER, "acp", "--", "copilot", "--acp", "--allow-all")
    turn = editor.prompt()
    assert "cat pipe" in home.wait_for_session(need="stuck")["detail"]
    (home.project / "pipe").write_text("")
    editor.answer(turn)
    assert (home.sessions()[0]["need"], "[plan first]" in model.requests[0].text) == (
        "question",
        False,
    )
    editor.prompt("yes")
    assert home.wait_for_session(state="waiting")["cause"] == "quota"
    home.kill_strays()


@LONG
def test_qwen_is_granted_heelers_own_tool(home, model):
    Qwen(home, model)
    model.script(call(plan()), ASKS)
    assert home.heeler("run", "acp", "--prompt", "go", "--", "qwen", "--acp").returncode == 10
    (session,) = home.sessions()
    assert (session["need"], len(session["todos"])) == ("question", 1)


def test_what_it_does_not_know_passes_both_ways_unchanged_and_the_exit_code_is_the_agents(home):
    large = '{"jsonrpc":"2.0","method":"x/y","params":{"image":"%s"}}' % ("é" * 5_000_000)
    lines = [
        large,
        "not JSON",
        "[1]",
        '{"id":{},"method":[],"params":7}',
        '{ "id": 1,"result":"\\ud800"}',
    ]
    text = "\n".join(lines)
    result = home.heeler("acp", "--", "sh", "-c", "cat; exit 3", input=text)
    assert (result.returncode, result.stdout == text, result.stderr) == (3, True, "")


def test_a_safeguard_that_acp_can_not_keep_is_refused_before_anything_starts(home):
    command = ["--", "touch", "started"]
    for options, cause in (["--approval", "ask"], "block a tool"), (["--max-tokens", "9"], "cap"):
        result = home.heeler("run", *options, "acp", "--prompt", "go", *command)
        assert (result.returncode, cause in result.stderr) == (1, True)
    home.configure('gate.approval = "ask"')
    assert "block a tool" in home.heeler("acp", *command).stderr
    assert not (home.project / "started").exists()
