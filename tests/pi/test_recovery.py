"""Each cause of a stop gets its own recovery in the real pi."""

import subprocess
import time

import pytest

from tests.harness.home import finish
from tests.harness.shapes import kept_texts
from tests.harness.steps import bash, call, fail, plan, say, update

pytestmark = pytest.mark.long
DONE = say("Done. All tests pass.")
NO_MARGIN = "[recovery]\nreset_margin_seconds = 0\n"
# In words that pi doesn't know, so that it doesn't compact by itself.
OVERFLOW = fail(400, "The conversation is too long for this model")


def quota(seconds):
    reset = {"resets_in_seconds": seconds}
    return fail(429, "The usage limit has been reached", type="usage_limit_reached", **reset)


def test_throttles_and_quotas_are_waited_out_and_do_not_use_up_the_streak(pi, model, home):
    home.configure(NO_MARGIN + "[unstall]\nmax_consecutive = 1")
    model.script(fail(429, "Rate limit reached", {"retry-after": "1"}), quota(1), say(""), DONE)
    result = pi.print()
    assert (result.returncode, len(model.requests)) == (0, 4)
    assert [note.endswith("try again in 1 s") for note in home.notes("wait")] == [True, True]


def test_a_headless_run_exits_rather_than_wait_too_long_unless_told_to(pi, model, home):
    model.script(quota(5400), quota(5400))
    assert pi.print().returncode == 12
    run = pi.start("-p", "go", options=["--wait", "8h"])
    waiting = home.wait_for_session(state="waiting")
    assert waiting["until"] == pytest.approx(time.time() + 5460, abs=60)
    model.script(DONE)
    home.call("order", {"session": waiting["id"], "command": {"name": "resume"}})
    assert finish(run).returncode == 0


def test_until_holds_a_wait_that_would_end_after_it(pi, model):
    model.script(quota(7200))
    soon = time.strftime("%Y-%m-%dT%H:%M+00:00", time.gmtime(time.time() + 3600))
    result = pi.print(options=["--wait", "8h", "--until", soon])
    assert result.returncode == 10
    assert "starts nothing after" in result.stderr


def test_the_footer_shows_a_wait_and_a_prompt_cancels_it(pi, model, home):
    model.script(quota(5400))
    rpc = pi.rpc()
    rpc.prompt("go")
    until = home.wait_for_session(state="waiting")["until"]
    rpc.wait_for_footer(time.strftime("♻ until %H:%M", time.localtime(until)))
    rpc.prompt("try this instead")
    rpc.wait_for_footer("♻")


def test_an_overflow_is_compacted_once_and_continues_with_the_list(pi, model):
    pi.settings(compaction={"keepRecentTokens": 1})
    model.script(call(plan("first", "second")), call(bash("ls")), OVERFLOW, OVERFLOW)
    result = pi.print()
    assert [entry["type"] for entry in pi.entries()].count("compaction") == 1
    assert "#2 [pending] second" in model.requests[3].texts[-1]
    assert (result.returncode, len(model.requests)) == (10, 4)


def test_an_unknown_error_is_outlasted(pi, model, home):
    model.script(*[fail(400, "the widget could not be frobbed")] * 2, DONE)
    assert (pi.print().returncode, len(model.requests)) == (0, 3)
    assert [note.rpartition(" in ")[2] for note in home.notes("wait")] == ["2 s", "8 s"]


@pytest.mark.parametrize(
    ("retries", "reason"), [(0, "unfamiliar"), (1, "the agent says that the error may pass")]
)
def test_an_unknown_error_that_pi_retries_is_transient(pi, model, home, retries, reason):
    home.configure("recovery.headless_wait_seconds = 0")
    pi.settings(retry={"enabled": True, "maxRetries": retries, "baseDelayMs": 1})
    model.script(*[fail(400, "Repeat the request later.")] * 2)
    assert reason in pi.print().stderr


def test_an_overflow_with_nothing_to_compact_is_no_escape(pi, model):
    model.script(OVERFLOW)
    result = pi.print()
    assert result.returncode == 10
    assert "Nothing to compact" in result.stderr


@pytest.mark.parametrize(
    ("error", "requests", "advice"),
    [
        (fail(401, "Incorrect API key provided", code="invalid_api_key"), 2, "replace the key"),
        (fail(400, "`tool_use` ids were found without `tool_result` blocks"), 2, "this history"),
        (fail(402, "Insufficient balance"), 1, "Add credit"),
        (fail(404, "The model `m1` does not exist", code="model_not_found"), 1, "model's name"),
        (fail(400, "Blocked by the content filter", code="content_filter"), 1, "reword"),
    ],
    ids=["auth", "bad_history", "billing", "setup", "filtered"],
)
def test_an_error_that_needs_a_fix_is_held_for_the_human(pi, model, error, requests, advice):
    model.script(error, error, error)
    result = pi.print()
    assert (result.returncode, len(model.requests)) == (10, requests)
    assert advice in result.stderr


def test_a_listed_fallback_takes_over_until_the_reset(pi, model, home):
    home.configure(NO_MARGIN + 'fallback_models = ["nowhere/m0", "spare/m2"]')
    on_the_spare = call(plan(), held=True)
    model.script(quota(4), on_the_spare, call(update(1)), DONE)
    run = pi.start("-p", "go")
    home.wait_for_note("switch", "back to mock/m1")
    on_the_spare.release.set()
    result = finish(run)
    assert [request.body["model"] for request in model.requests] == ["m1", "m2", "m1", "m1"]
    assert "switch to spare/m2" in result.stderr
    assert result.returncode == 0


def test_a_silent_stream_is_aborted_and_continued_but_a_long_tool_is_only_reported(pi, model, home):
    home.configure("[watchdog]\nsilence_seconds = 3\ntool_seconds = 0.2")
    silent = say("never sent", held=True)
    slow = bash("until [ -e go-on ]; do sleep 0.05; done; touch ran")
    model.script(silent, call(plan(), slow), call(update(1)), DONE)
    run = pi.start("-p", "go")
    home.wait_for_note("slow_tool", "bash")
    (home.project / "go-on").touch()
    assert finish(run).returncode == 0
    assert silent.hung_up.is_set()
    assert (home.project / "ran").exists()


def test_a_loop_is_named_then_refused_then_stopped(pi, model, home):
    model.script(call(plan()), *[call(bash("echo x >> ../count"))] * 12)
    result = pi.print()
    named = ["[loop]" in request.texts[-1] for request in model.requests]
    assert named[:6] == [False] * 4 + [True] * 2
    assert (home.path / "count").read_text() == "x\n" * 4
    assert len(model.requests) in (9, 10)  # the abort may cut into the next request
    assert (result.returncode, home.wait_for_session()["need"]) == (10, "loop")


def test_shadow_mode_records_and_sends_nothing(pi, model, home):
    model.script(say(""))
    pi.print(options=["--shadow"])
    assert (len(model.requests), home.notes("shadow")) == (1, ["would nudge"])


def test_a_loop_of_calls_that_pi_itself_rejects_is_stopped_too(pi, model, home):
    model.script(call(plan()), *[call(("Bash", {"cmd": "ls"}))] * 15)
    assert (pi.print().returncode, home.wait_for_session()["need"]) == (10, "loop")
    assert len(model.requests) < 12


@pytest.mark.parametrize("mode", ["tui", "rpc"])
def test_a_hang_is_ended_after_a_restart_and_queued_text_still_arrives(pi, model, home, mode):
    daemon = home.serve()
    model.script(say("never sent", held=True))
    if mode == "tui":
        terminal = pi.tui()
        terminal.submit("first")
        model.wait_for(1)
        terminal.submit("and this too")
        terminal.wait_for("Steering")
    else:
        rpc = pi.rpc()
        rpc.ask("prompt", message="first")
        model.wait_for(1)
        rpc.ask("steer", message="and this too")
    home.configure("watchdog.silence_seconds = 3")
    daemon.kill()
    assert "and this too" in kept_texts(model.wait_for(2))


def test_a_wait_that_the_daemons_end_cuts_short_is_no_success(pi, model, home):
    model.script(quota(600))
    run = pi.start("--mode", "json", "go", stdout=subprocess.DEVNULL)
    home.wait_for_session(state="waiting")
    home.heeler("stop")
    assert finish(run).returncode == 12
