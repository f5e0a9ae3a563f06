"""The real OpenCode's TUI, and `opencode run`."""

import json

import pytest

from tests.harness.opencode import ONE, TWO, Opencode
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
NUDGE = "This message is automatic"


@pytest.mark.parametrize(
    ("version", "options"),
    [
        (ONE, []),
        (TWO, ["--standalone"]),
        (TWO, []),
    ],
    ids=["one", "two-private", "two-service"],
)
def test_a_draft_defers_a_nudge_and_a_prompt_escape_new_or_quit_ends_a_wait(
    model, home, open_terminal, version, options
):
    opencode = Opencode(home, model, open_terminal, version)
    assert home.heeler("install", "opencode").returncode == 0
    if opencode.is_two and not options:
        opencode.start_service()
    stall, quota = say("", held=True), opencode.limit()
    model.script(stall, *quota)
    terminal = open_terminal("opencode", *options, "--prompt", "first task")
    terminal.wait_for("esc interrupt")
    terminal.type("xyz")
    terminal.wait_for("xyz")
    stall.release.set()
    home.wait_for_session(need="draft")
    assert len(model.requests) == 1
    terminal.press("BSpace", "BSpace", "BSpace")
    terminal.wait_for("heeler will wait until")
    assert NUDGE in model.requests[1].text

    def waits():
        return sum("heeler will wait" in note for note in home.notes("wait"))

    def hit_the_limit(prompt):
        model.script(*quota)
        before = waits()
        terminal.submit(prompt)
        wait_until(lambda: waits() > before, home.story)

    hit_the_limit("second task")
    home.wait_for_note("quiet", "the human submitted a prompt")
    terminal.press("Escape")
    home.wait_for_note("quiet", "the human pressed Escape")
    hit_the_limit("third task")
    opencode.start_afresh(terminal)
    home.wait_for_session(state="idle", exited=True)
    hit_the_limit("fourth task")
    terminal.submit("/exit")
    wait_until(terminal.has_exited, terminal.screen)
    wait_until(lambda: [s["state"] for s in home.sessions()] == ["idle", "idle"], home.story)
    assert len(home.notes("nudge")) == 1
    assert json.loads(home.heeler("inbox", "--json").stdout)["entries"] == []


def test_a_headless_run_is_judged_and_recovered_and_keeps_its_options(opencode, model, home):
    opencode.settings(permission={"bash": "ask"})
    model.script(call(plan()), say("The parser has two branches."), fail(400, "something odd"))
    model.script(call(bash("touch allowed"), update(1)), DONE)
    model.judge(verdict("stalled"))
    assert home.heeler("install", "opencode").returncode == 0
    options = ["--format", "json", "--auto", "--agent", "plan", "-m", "mock/m2"]
    result = home.run("opencode", "run", *options, "go")
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert [e["part"]["text"] for e in events if e["type"] == "text"][-1] == DONE.text
    assert (result.returncode, (home.project / "allowed").exists()) == (0, True)
    assert {request.body["model"] for request in model.requests + model.judged} == {"m2"}
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 1, 2, 2]
    assert "plan mode" in next(t for t in model.requests[2].texts if NUDGE in t).lower()
    assert result.stderr.count("heeler: nudged") == 2
    assert home.wait_for_session(exited=True)["state"] == "claimed"


def test_heeler_off_leaves_opencode_alone(opencode, model, home):
    model.script(DONE)
    assert DONE.text in opencode.headless(env={"HEELER": "off"}).stdout
    assert "plan" not in model.requests[0].tools
    assert not home.socket.exists()


def test_a_draft_from_before_a_sessions_first_prompt_defers_a_nudge(shown, model):
    chat, terminal = shown
    model.script(say(""), DONE)
    terminal.type("xyz")
    terminal.wait_for("xyz")
    chat.submit("first task")
    chat.wait_for(need="draft")
    assert len(model.requests) == 1
