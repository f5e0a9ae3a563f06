"""What keeps the adapter out of pi, and the command lines that need none."""

import pytest

from supervisor import hosts
from tests.harness.steps import bash, call, say

ASKS = say("Shall I go on?")
ENTRY = "extensions/heeler/pi/heeler.mjs"
HOST = hosts.load("pi")


@pytest.fixture
def inside(pi, home, monkeypatch):
    """Gives this process the home's environment, for calling the host directly."""
    for name in ("PI_CODING_AGENT_DIR", "HEELER_RUN"):
        monkeypatch.delenv(name, raising=False)
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    "entries",
    [
        [f"-{ENTRY}"],
        *(
            pytest.param(entries, marks=pytest.mark.long)
            for entries in (
                ["!extensions/heeler/**"],
                ["!*.mjs"],
                ["!**"],
                ["!extensions/*"],
                ["-extensions/heeler"],
                ["!**/heeler/**", f"+./{ENTRY}"],
            )
        ),
    ],
    ids=" ".join,
)
def test_a_setting_is_reported_exactly_when_pi_leaves_the_adapter_out(
    pi, model, home, inside, entries
):
    home.heeler("install", "pi")
    pi.settings(extensions=entries)
    model.script(ASKS)
    pi.plain()
    assert len(HOST.switched_off([])) == ("plan" not in model.requests[0].tools)
    assert all(entries[0] in fault.fix for fault in HOST.switched_off([]))


@pytest.mark.long
def test_heeler_run_overcomes_every_switch(pi, model, home, inside):
    pi.settings(extensions=["!**"])
    model.script(call(bash("touch gated")), ASKS)
    pi.print("--no-extensions", "go")
    assert (len(model.requests), list(home.project.iterdir())) == (2, [])
    assert HOST.switched_off(["--no-extensions"]) == []


@pytest.mark.parametrize(
    ("line", "session"),
    [
        *((line, False) for line in ("--help", "-h", "-v", "-p --version", "list", "mcp list")),
        *((line, False) for line in ("--list-models", "--offline --export a.jsonl a.html")),
        *((line, True) for line in ("", "-p list", "--name --help", "-p -- --version")),
    ],
)
def test_only_a_command_line_that_starts_a_session_needs_the_adapter(inside, line, session):
    assert HOST.launch(line.split()).session == session
