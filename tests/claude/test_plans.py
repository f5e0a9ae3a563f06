"""Team and Enterprise plans, whose guard keeps some events from a mod, get the same as Max."""

import json

import pytest

from supervisor import hosts
from tests.harness.claude import ASKS, DONE, NUDGE, STALLS, Claude, hook, usage_limit
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import PATIENCE, wait_until

pytestmark = pytest.mark.long

RESET_HEADER = "anthropic-ratelimit-unified-reset"
HALT = {"continue": False}
OLDEST = hosts.load("claude").series[0].oldest


@pytest.fixture(
    params=[
        pytest.param(("team", None), id="team"),
        pytest.param(("max", None), id="max"),
        pytest.param(("enterprise", OLDEST), id="enterprise-oldest"),
    ]
)
def claude(request, home, model, open_terminal):
    subscription, version = request.param
    claude = Claude(home, model, open_terminal, version)
    claude.subscribe(subscription)
    yield claude
    assert not any("hook was skipped" in json.dumps(request.body) for request in model.requests)


def nudges(model):
    return [request.text.count(NUDGE) for request in model.requests]


@pytest.mark.parametrize("installed", [False, True])
def test_a_print_run_is_gated_and_nudged_within_one_result(claude, model, home, installed):
    model.script(call(bash("touch early")), call(plan()), STALLS, call(update(1)), DONE)
    if installed:
        home.heeler("install", "claude")
    result = claude.plain() if installed else claude.headless()
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{DONE.text}\n", "")
    assert (nudges(model), list(home.project.iterdir())) == ([0, 0, 0, 1, 1], [])
    wait_until(lambda: list(home.path.glob("heeler-*")) == [])


def test_overloads_are_recovered_from(claude, model, home):
    overloaded = fail(529, "Overloaded. Please try again in 1s.", type="overloaded_error")
    model.script(call(plan()), overloaded, overloaded, overloaded, call(update(1)), DONE)
    home.configure("[recovery]\nreset_margin_seconds = 0")
    assert claude.print("go").returncode == 0
    assert ["overloaded" in note for note in home.notes("wait")] == [True] * 3


def test_a_usage_limit_has_its_reset_time(claude, model, home):
    home.configure("[recovery]\nreset_margin_seconds = 0")
    limit = usage_limit(1800)
    model.script(limit)
    claude.start_headless(options=["--wait", "1h"])
    home.wait_for_note("wait", "a usage limit was reached")
    # A busy machine can only make it later. Without the reset time, the wait is 30 seconds.
    late = home.wait_for_session(state="waiting")["until"] - limit.headers[RESET_HEADER]
    assert -1 <= late < PATIENCE


def test_plan_mode_gets_no_nudge(claude, model, home):
    model.script(call(plan()), STALLS)
    claude.print("go", "--permission-mode", "plan")
    assert nudges(model) == [0, 0]
    home.wait_for_note("hold", "plan mode")


@pytest.mark.parametrize("event", ["Stop", "PostToolUse", "PostToolBatch"])
def test_a_halting_hook_gets_no_nudge(claude, model, home, event):
    claude.settings(hooks=hook(HALT, event))
    model.script(call(plan(), bash("touch ran")), STALLS)
    assert claude.print("go").returncode == 10
    assert nudges(model) == [0] * (2 if event == "Stop" else 1)
    assert (home.notes("nudge"), home.sessions()[0]["need"]) == ([], "permission")


@pytest.mark.parametrize("last", [STALLS, DONE], ids=["stall", "finish"])
def test_another_plugins_halting_hook_has_the_last_word(claude, model, home, last):
    home.write("theirs/.claude-plugin/plugin.json", {"name": "theirs"})
    home.write("theirs/hooks/hooks.json", {"hooks": hook(HALT)})
    model.script(call(plan(), update(1)), last)
    result = claude.print("go", "--plugin-dir", str(home.path / "theirs"))
    assert (result.returncode, nudges(model)) == (10, [0, 0])


def test_a_stop_hook_that_lets_go_leaves_the_stall_to_heeler(claude, model):
    claude.settings(hooks=hook({}))
    model.script(call(plan()), STALLS, call(update(1)), DONE)
    result = claude.print("go", "--output-format", "json")
    assert (result.returncode, json.loads(result.stdout)["result"]) == (0, DONE.text)
    assert nudges(model) == [0, 0, 1, 1]


def test_a_goal_is_left_to_work(claude, model, home):
    model.script(call(plan()), STALLS, call(update(1)), DONE)
    model.aside(say('{"ok": false, "reason": "keep at it"}'), say('{"ok": true, "reason": "met"}'))
    assert claude.print("/goal the tests pass", options=["--check", "true"]).returncode == 0
    assert (nudges(model), home.sessions()[0]["state"]) == ([0] * 4, "verified")


def test_a_tool_that_was_asked_about_and_then_failed_is_no_refusal(claude, model, home):
    allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    claude.settings(hooks=hook({"hookSpecificOutput": allow}, "PermissionRequest"))
    model.script(call(plan(), bash("mkdir made && false")), STALLS, ASKS)
    claude.print("go")
    assert ((home.project / "made").exists(), nudges(model)) == (True, [0, 0, 1])


def test_a_limit_on_turns_is_not_nudged_past(claude, model):
    model.script(call(plan()), call(bash("touch ran")))
    result = claude.print("go", "--max-turns", "2")
    assert (result.returncode, nudges(model)) == (10, [0, 0])
    assert "ended the run after a tool call" in result.stderr


def test_structured_output_is_an_answer(claude, model, home):
    model.script(call(plan(), update(1)), call(("StructuredOutput", {"parts": 3})))
    model.judge(verdict("finished"))
    result = claude.print("go", "--json-schema", '{"type":"object"}', options=["--check", "true"])
    assert (result.returncode, nudges(model)) == (0, [0, 0]), home.story()
    assert json.loads(result.stdout) == {"parts": 3}


def test_the_whole_list_follows_a_compaction_in_mid_run(claude, model):
    too_long = fail(400, "prompt is too long: 1000100 tokens > 1000000 maximum")
    model.script(call(plan("apples", "pears")), call(bash("touch a")), call(bash("touch b")))
    model.script(too_long, say("<summary>Fruit.</summary>"), ASKS)
    claude.print("go")
    assert "Plan accepted" not in model.requests[5].text
    assert "#2 [pending] pears" in model.requests[5].text


def test_in_the_tui_only_a_stall_with_nothing_else_going_on_is_nudged(claude, model, home):
    job = ("Bash", {"command": "cat pipe", "run_in_background": True})
    home.run("mkfifo", "pipe")
    halt_if_told = {"type": "command", "command": "cat halt 2>/dev/null; true"}
    claude.settings(hooks={"Stop": [{"hooks": [halt_if_told]}]})
    model.script(call(plan(), job), STALLS, STALLS, ASKS, STALLS)
    terminal = claude.tui("--allowedTools", "Bash")
    terminal.submit("go")
    home.wait_for_note("quiet", "background work")
    (home.project / "pipe").write_text("over")
    home.wait_for_session(need="question")
    (home.project / "halt").write_text(json.dumps(HALT))
    terminal.submit("carry on")
    home.wait_for_session(need="permission")
    assert nudges(model) == [0, 0, 0, 1, 1]
    assert "skipped" not in terminal.screen()


def test_in_the_tui_escape_and_plan_mode_get_no_nudge(claude, model, home):
    interrupted = say("never sent", held=True)
    model.script(call(plan()), STALLS, interrupted, STALLS)
    terminal = claude.tui()
    terminal.submit("go")
    model.wait_for(3)
    terminal.press("Escape")
    home.wait_for_note("quiet", "pressed Escape")
    for mode in ("accept edits on", "plan mode on"):
        terminal.press("BTab")
        terminal.wait_for(mode)
    terminal.submit("think first")
    home.wait_for_note("hold", "plan mode")
    assert (len(model.requests), len(home.notes("nudge"))) == (4, 1)


@pytest.mark.parametrize("installed", [False, True])
def test_in_the_tui_the_list_follows_compact_clear_and_resume(claude, model, home, installed):
    model.script(call(plan("apples", "pears")), ASKS, say("<summary>Fruit.</summary>"), ASKS)
    if installed:
        home.heeler("install", "claude")
    terminal = claude.open_terminal("claude") if installed else claude.tui()
    terminal.wait_for("♻")
    terminal.submit("go")
    session = home.wait_for_session(need="question")
    terminal.submit("/compact")
    terminal.wait_for("Compacted")
    terminal.submit("carry on")
    assert "#2 [pending] pears" in model.wait_for(4).text.partition("Fruit.")[2]
    wait_until(lambda: len(home.notes("hold")) == 2, home.story)
    terminal.submit("/clear")
    terminal.wait_until_gone("pears")
    terminal.submit(f"/resume {session['id']}")
    terminal.wait_for('next: #2 "pears"')
    model.script(STALLS, ASKS)
    terminal.submit("go on")
    assert NUDGE in model.wait_for(6).text


def test_in_the_tui_queued_text_counts_when_it_reaches_the_model(claude, model, home):
    closing = call(update(1), held=True)
    model.script(call(plan()), closing, ASKS)
    terminal = claude.tui()
    terminal.submit("go")
    model.wait_for(2)
    claude.queue(terminal, "and this")
    closing.release.set()
    assert model.wait_for(3).text.count("[plan first]") == 2


def test_without_its_stop_hook_heeler_sends_nothing_and_says_so(home, model):
    claude = Claude(home, model)
    claude.subscribe("team")
    home.heeler("install", "claude")
    hooks = home.path / ".claude/skills/heeler/hooks/hooks.json"
    hooks.write_text(json.dumps(json.loads(hooks.read_text()) | {"hooks": {}}))
    model.script(call(plan()), STALLS)
    claude.plain()
    home.wait_for_note("hold", "Stop hook didn't run")
    assert (nudges(model), bool(home.sessions()[0]["need"])) == ([0, 0], True)


def test_managed_settings_bring_the_same_guard(home, model):
    managed = Claude(home, model).manage(cleanupPeriodDays=30)
    model.script(call(plan()), STALLS, call(update(1)), DONE)
    result = home.run(*managed, HEELER, "run", "claude", "-p", "go")
    assert (result.returncode, result.stderr, nudges(model)) == (0, "", [0, 0, 1, 1])
