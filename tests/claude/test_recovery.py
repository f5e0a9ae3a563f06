"""Silent streams, compaction and fallback models, with and without an organisation's guard."""

import json
import os
import signal
import time

import pytest

from supervisor import hosts
from tests.harness.claude import DONE, NUDGE, Claude, usage_limit
from tests.harness.home import finish
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import PATIENCE

pytestmark = pytest.mark.long
BOTH_MODES = pytest.mark.parametrize("headless", [True, False], ids=["print", "tui"])
ALSO_OLDEST = pytest.mark.parametrize("claude", ["key", "team", "enterprise-oldest"], indirect=True)
OLDEST = hosts.load("claude").series[0].oldest
SILENCE = 5
SUMMARY = "What went before."
SPARE = "claude-haiku-4-5"
FALLBACKS = f'[recovery]\nfallback_models = ["openai/m0", "anthropic/{SPARE}"]\n'
# A gateway's wording, which Claude Code doesn't know as an overflow.
TOO_LONG = "Request rejected: too many total text bytes"
NO_CREDIT = fail(400, "Your credit balance is too low to access the Anthropic API.")


@pytest.fixture(params=["key", "team"])
def claude(request, home, model, open_terminal):
    subscription, _, oldest = request.param.partition("-")
    claude = Claude(home, model, open_terminal, OLDEST if oldest else None)
    if subscription != "key":
        claude.subscribe(subscription)
    model.is_aside = lambda request: not request.tools or "a <summary> block" in request.text
    yield claude
    assert not any("hook was skipped" in json.dumps(request.body) for request in model.requests)


def models(model):
    return [request.body["model"] for request in model.requests]


def overflow(model):
    """After the plan, every request is too long until the history is a summary."""

    def rule(request):
        fits = not model.requests or model.is_aside(request) or SUMMARY in request.text
        return None if fits else TOO_LONG

    model.rules.append(rule)
    model.script(call(plan("the only item")))


def finishes(claude, headless):
    """Runs the task to its end, which heeler must see as a success."""
    if headless:
        result = claude.print("go")
        assert (result.returncode, result.stdout.splitlines()[-1]) == (0, DONE.text), result
    else:
        claude.tui().submit("go")
    claude.home.wait_for_session(state="claimed")


@ALSO_OLDEST
@BOTH_MODES
def test_a_silent_stream_is_aborted_and_continued(claude, model, home, headless):
    home.configure(f"watchdog.silence_seconds = {SILENCE}")
    unanswered, cut = say("never sent", held=True), say("Half of it", held_at="Half")
    model.script(unanswered, call(plan()), cut, call(update(1)), DONE)
    finishes(claude, headless)
    assert (unanswered.hung_up.is_set(), cut.hung_up.is_set()) == (True, True)
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 1, 1, 2, 2]
    assert ["no output from the model" in note for note in home.notes("abort")] == [True] * 2


def test_a_silent_stream_is_ended_after_a_restart_of_the_daemon(claude, model, home):
    daemon = home.serve()
    model.script(say("never sent", held=True), DONE)
    claude.tui().submit("go")
    model.wait_for(1)
    home.configure(f"watchdog.silence_seconds = {SILENCE}")
    daemon.kill()
    assert NUDGE in model.wait_for(2).text


def test_a_long_argument_and_a_long_tool_are_not_silence(claude, model, home):
    home.configure(f"watchdog.silence_seconds = {SILENCE}")
    claude.settings(permissions={"defaultMode": "default", "allow": ["Bash"]})
    began = []

    def drip():
        began.append(time.monotonic())
        if began[-1] - began[0] > 4 * SILENCE:
            long.release.set()
        delta = {"type": "input_json_delta", "partial_json": " "}
        return {"type": "content_block_delta", "index": 0, "delta": delta}

    long = call(bash(f"sleep {4 * SILENCE}; touch ran"), held_at="partial_json", drip=drip)
    model.script(call(plan()), long, call(update(1)), DONE)
    finishes(claude, headless=True)
    assert (home.notes("abort"), (home.project / "ran").exists()) == ([], True)


def test_escape_in_a_run_that_follows_heelers_abort_is_the_humans(claude, model, home):
    home.configure(f"watchdog.silence_seconds = {SILENCE}")
    ping = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "."}}
    model.script(say("never sent", held=True), say("Slowly", held_at="Slowly", drip=lambda: ping))
    terminal = claude.tui()
    terminal.submit("go")
    model.wait_for(2)
    claude.escape(terminal)
    home.wait_for_note("quiet", "Escape")
    assert (len(home.notes("abort")), len(home.notes("nudge")), len(model.requests)) == (1, 1, 2)


def test_ctrl_c_that_follows_heelers_abort_is_the_humans(claude, model, home):
    home.configure(f"watchdog.silence_seconds = {SILENCE}")
    model.script(say("never sent", held=True), say("nor this", held=True))
    run = claude.start_headless()
    model.wait_for(2)
    os.killpg(run.pid, signal.SIGINT)
    finish(run)
    home.wait_for_session(state="idle", exited=True)
    assert (len(home.notes("abort")), len(model.requests)) == (1, 2)


def test_claude_codes_own_long_retry_is_not_silence(claude, model, home):
    home.env |= {"CLAUDE_CODE_MAX_RETRIES": "3", "CLAUDE_CODE_RETRY_WATCHDOG": "1"}
    home.configure("watchdog.silence_seconds = 45")
    model.script(fail(529, "Overloaded", {"retry-after": "70"}, type="overloaded_error"), DONE)
    finishes(claude, headless=True)
    assert (home.notes("abort"), home.notes("nudge"), len(model.requests)) == ([], [], 2)


@ALSO_OLDEST
@BOTH_MODES
def test_an_overflow_is_compacted_and_continues_with_the_list(claude, model, home, headless):
    overflow(model)
    model.script(call(update(1)), DONE)
    model.aside(say(f"<summary>{SUMMARY}</summary>"))
    finishes(claude, headless)
    after = model.requests[1].text
    assert "the only item" in after.partition(SUMMARY)[2]
    assert (after.count(NUDGE), len(home.notes("compact")), len(model.requests)) == (1, 1, 3)


@BOTH_MODES
def test_a_compaction_that_fails_goes_to_the_inbox(claude, model, home, headless):
    overflow(model)
    model.aside(*[fail(400, TOO_LONG)] * 9)
    claude.begin(headless)
    home.wait_for_session(need="error")
    assert (len(home.notes("compact")), len(model.requests)) == (1, 1)


def test_nothing_is_compacted_if_the_user_has_switched_that_off(claude, model, home):
    home.env["DISABLE_AUTO_COMPACT"] = "1"
    overflow(model)
    result = claude.print("go")
    assert (result.returncode, model.asides) == (10, [])
    assert "may not compact" in result.stderr


def test_escape_during_the_compaction_keeps_the_nudge_back(claude, model, home):
    overflow(model)
    model.aside(summary := say("<summary>Never sent.</summary>", held=True))
    terminal = claude.tui()
    terminal.submit("go")
    assert summary.arrived.wait(PATIENCE)
    claude.escape(terminal)
    home.wait_for_note("quiet", "Escape")
    assert (home.notes("nudge"), len(model.requests)) == ([], 1)


@ALSO_OLDEST
@BOTH_MODES
def test_a_fallback_takes_over_and_the_users_default_stays(claude, model, home, headless):
    home.configure(FALLBACKS)
    settings = home.path / ".claude/settings.json"
    before = settings.read_bytes()
    model.script(NO_CREDIT, call(plan()), call(update(1)), DONE)
    finishes(claude, headless)
    own, *rest = models(model)
    assert (own != SPARE, rest, settings.read_bytes()) == (True, [SPARE] * 3, before)
    assert "openai/m0 is not usable" in home.notes("switch")[1]


@pytest.mark.parametrize("claude", ["max", "team"], indirect=True)
def test_the_session_goes_back_to_its_own_model_at_the_reset(claude, model, home):
    home.configure(FALLBACKS + "reset_margin_seconds = 0")
    on_the_spare = call(plan(), held=True)
    model.script(lambda _: usage_limit(10), on_the_spare, call(update(1)), DONE)
    run = claude.start_headless()
    home.wait_for_note("switch", "switching back")
    on_the_spare.release.set()
    assert finish(run).returncode == 0
    own = models(model)[0]
    assert (models(model)[1], models(model)[-1]) == (SPARE, own)


def test_the_humans_choice_of_model_ends_the_fallback(claude, model, home):
    home.configure(FALLBACKS)
    model.script(NO_CREDIT, DONE, DONE)
    terminal = claude.tui()
    terminal.submit("go")
    terminal.wait_for(DONE.text)
    own = models(model)[0]
    terminal.submit("/model default")
    terminal.wait_for("Set model to")
    terminal.submit("again")
    model.wait_for(3)
    assert models(model) == [own, SPARE, own]


def test_a_model_that_the_settings_rule_out_gets_no_request(claude, model, home):
    home.configure(FALLBACKS)
    claude.settings(availableModels=["opus", "sonnet"])
    model.script(NO_CREDIT, NO_CREDIT)
    assert (claude.print("go").returncode, SPARE in models(model)) == (10, False)
