"""Recovery after an API error, through `codex queue`."""

import pytest

from actors.unstall.texts import NUDGE_LABEL
from tests.harness.codex import NUDGE
from tests.harness.steps import fail, say
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

ASKS = say("Shall I drop the old tables?")
WAKING = "[recovery]\nwake_unseen = true\n"


@pytest.fixture
def shared_daemon(new_codex, home):
    """Plain `codex` starts one, which outlives the TUI."""
    assert home.heeler("install", "codex").returncode == 0
    new_codex.trust_installed()
    yield new_codex
    home.run("codex", "app-server", "daemon", "stop")
    assert str(home.path / ".codex") not in home.run("ps", "-eww", "-o", "args").stdout


def test_waking_is_opt_in_and_a_wake_up_nobody_wants_is_dropped(shared_daemon, model, home):
    codex = shared_daemon
    terminal = codex.open_terminal("codex")
    codex.wait_until_ready(terminal)
    model.script(fail(400, "something odd"))
    terminal.submit("first task")
    session = home.wait_for_session(need="stall")
    assert "without recovery.wake_unseen" in session["detail"]

    home.configure(WAKING)
    model.script(fail(400, "something odd"), say("Cut o", truncated=True), ASKS)
    terminal.submit("second task")
    home.wait_for_session(need="question")
    assert [request.text.count(NUDGE) for request in model.requests] == [0, 0, 1, 2]

    # As if it had been in Codex's queue while the user typed, or quit and resumed.
    home.run("codex", "queue", "--thread", session["id"], "--message", f"continue\n{NUDGE_LABEL}")
    terminal.wait_for("no longer wanted")
    assert (len(model.requests), len(home.notes("prompt"))) == (4, 2)


def test_a_pending_wake_up_ends_with_a_prompt_a_clear_or_a_quit(codex, model, home):
    home.configure(WAKING)
    terminal = codex.tui()

    def wait_for_limit(prompt):
        model.script(fail(429, "limit", type="usage_limit_reached"))
        terminal.submit(prompt)
        return home.wait_for_session(state="waiting")["id"]

    def answered(prompt):
        model.script(ASKS)
        terminal.submit(prompt)
        home.wait_for_session(need="question")
        terminal.wait_until_gone("to interrupt")

    wait_for_limit("first task")
    answered("never mind")
    home.wait_for_note("quiet", "no nudge: a new run started")

    for command in ("/clear", "/new"):
        left = wait_for_limit("second task")
        terminal.submit(command)
        terminal.wait_until_gone("second task")
        codex.wait_until_ready(terminal)
        answered("third task")
        # Not only once Codex unloads the old conversation, a minute later.
        home.wait_for_session(id=left, state="idle", exited=False)

    last = wait_for_limit("fourth task")
    terminal.submit("/quit")
    wait_until(terminal.has_exited)
    home.wait_for_session(id=last, exited=True, state="idle")
    assert (len(model.requests), home.notes("nudge")) == (7, [])


def test_a_clear_in_another_terminal_leaves_no_wait_forgotten(shared_daemon, model, home):
    home.configure(WAKING)
    codex = shared_daemon
    terminals = []
    for _ in range(2):
        terminals.append(codex.open_terminal("codex"))
        codex.wait_until_ready(terminals[-1])
    waiting, other = terminals
    model.script(fail(429, "limit", type="usage_limit_reached"), ASKS, ASKS)
    waiting.submit("first task")
    id = home.wait_for_session(state="waiting")["id"]
    other.submit("second task")
    home.wait_for_session(need="question")
    other.wait_until_gone("to interrupt")
    other.submit("/clear")
    other.wait_until_gone("second task")
    codex.wait_until_ready(other)
    other.submit("third task")
    # It is expected to run, and so goes to the inbox when it doesn't.
    home.wait_for_note("quiet", "no nudge: the human submitted a prompt")
    home.wait_for_session(id=id, state="working")
