"""Silent streams and compaction, in both versions."""

import pytest

from tests.harness.home import finish
from tests.harness.opencode import TWO
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import PATIENCE

pytestmark = pytest.mark.long
BOTH_MODES = pytest.mark.parametrize("headless", [True, False], ids=["run", "tui"])
DONE = say("Done. All tests pass.")
NUDGE = "This message is automatic"
SILENCE = "watchdog.silence_seconds = 8"
# A gateway's wording, which OpenCode doesn't know as an overflow, and one that it does.
OVERFLOW = fail(400, "Request rejected: too many total text bytes")
KNOWN_OVERFLOW = fail(400, "prompt is too long: 215003 tokens > 200000 maximum")
# Version 2 exits at an overflow in `opencode run`.
COMPACTING = pytest.mark.parametrize(
    ("either", "headless"),
    [(None, True), (None, False), (TWO, False)],
    indirect=["either"],
    ids=["one-run", "one-tui", "two-tui"],
)


def begin(either, headless):
    if headless:
        return either.start_headless()
    terminal = either.tui()
    terminal.submit("go")
    return terminal


def finishes(either, headless):
    """Runs the task to its end, which heeler must see as a success."""
    begun = begin(either, headless)
    if headless:
        result = finish(begun)
        # Version 2 exits 1 once a response has broken off, even if the run then succeeds.
        assert (result.returncode, DONE.text in result.stdout) == (0, True), result
    either.home.wait_for_session(state="claimed")


@BOTH_MODES
def test_a_silent_stream_is_aborted_and_continued(either, model, home, headless):
    home.configure(SILENCE)
    model.script(call(plan()), cut := say("Half of it", held_at="Half"), call(update(1)), DONE)
    finishes(either, headless)
    assert (cut.hung_up.is_set(), len(home.notes("nudge")), len(model.requests)) == (True, 1, 4)
    assert ["no output from the model" in note for note in home.notes("abort")] == [True]


@BOTH_MODES
def test_a_request_that_gets_no_response_is_aborted(either, model, home, headless):
    home.configure(SILENCE)
    model.script(call(plan()), unanswered := say("never sent", held=True), call(update(1)), DONE)
    finishes(either, headless)
    assert NUDGE in model.requests[2].text
    assert unanswered.hung_up.wait(PATIENCE)


def test_in_the_tui_a_long_argument_is_reported_but_not_aborted(either, model, home):
    home.configure(SILENCE)
    long = call(bash("touch ran"), held_at="touch ran")
    model.script(call(plan()), long, call(update(1)), DONE)
    begin(either, headless=False)
    assert "no sign of life" in home.wait_for_session(need="stuck")["detail"]
    long.release.set()
    home.wait_for_session(state="claimed")
    assert (home.notes("abort"), (home.project / "ran").exists()) == ([], True)


def test_headless_an_argument_gets_three_silences_and_a_tool_gets_more(either, model, home):
    home.configure(SILENCE)
    endless = call(bash("touch never"), held_at="touch never")
    model.script(call(plan(), bash("sleep 26; touch ran")), endless, call(update(1)), DONE)
    finishes(either, headless=True)
    (note,) = home.notes("abort")
    assert int(note.removeprefix("no sign of life for ").split()[0]) >= 24
    assert (home.project / "ran").exists()


def test_escape_in_a_run_that_follows_heelers_abort_is_the_humans(either, model, home):
    home.configure(SILENCE)
    more = {"choices": [{"index": 0, "delta": {"content": "."}}]}
    model.script(say("never sent", held=True), say("Slowly", held_at="Slowly", drip=lambda: more))
    terminal = begin(either, headless=False)
    terminal.wait_for("Slowly")
    either.escape(terminal)
    home.wait_for_note("quiet", "Escape")
    assert (len(home.notes("abort")), len(home.notes("nudge")), len(model.requests)) == (1, 1, 2)


@COMPACTING
def test_an_overflow_is_compacted_and_continues_with_the_list(either, model, home, headless):
    either.expect_compactions()
    model.script(call(plan("the only item")), OVERFLOW, call(update(1)), DONE)
    finishes(either, headless)
    after = model.requests[2].text
    assert ("## Objective" in after, "the only item" in after) == (True, True)
    assert (len(home.notes("compact")), len(model.asides), len(model.requests)) == (1, 1, 4)


@COMPACTING
def test_a_compaction_that_fails_goes_to_the_inbox(either, model, home, headless):
    model.aside(*[OVERFLOW] * 5)
    either.expect_compactions()
    model.script(call(plan()), OVERFLOW, OVERFLOW)
    begin(either, headless)
    home.wait_for_session(need="error")
    assert len(home.notes("compact")) == 1


def test_nothing_is_compacted_if_the_user_has_switched_that_off(either, model, home):
    either.settings(compaction={"auto": False})
    either.expect_compactions()
    model.script(call(plan()), KNOWN_OVERFLOW)
    begin(either, headless=False)
    assert "may not compact" in home.wait_for_session(need="error")["detail"]
    assert model.asides == []


def test_escape_during_the_compaction_keeps_the_nudge_back(either, model, home):
    model.aside(summary := say("Never sent.", held=True))
    either.expect_compactions()
    model.script(call(plan()), OVERFLOW)
    terminal = begin(either, headless=False)
    assert summary.arrived.wait(PATIENCE)
    either.escape(terminal)
    home.wait_for_note("quiet", "Escape")
    assert (home.notes("nudge"), len(model.requests)) == ([], 2)
