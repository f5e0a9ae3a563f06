"""Codex runs on in silence when it doesn't call heeler's hooks. heeler must know, and say why."""

import json

import pytest

from supervisor import hosts
from tests.harness.codex import Codex
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, plan, say
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

ASKS = say("Shall I go on?")
APPROVAL = ("--approval", "ask")
SERVER = '[mcp_servers.heeler]\nargs = ["adapter", "codex"]\ncommand = "heeler"\n'
HOOKS_OFF = "features.hooks = false\n"
# Name → (arguments, files that gain some text, what heeler says).
SWITCHES = {
    "feature": (["--disable", "hooks"], {}, "hooks are switched off"),
    "attached_value": (["-cfeatures.hooks=false"], {}, "hooks are switched off"),
    "profile": (["-p", "x"], {".codex/x.config.toml": HOOKS_OFF}, "hooks are switched off"),
    "project": ([], {"my project/.codex/config.toml": HOOKS_OFF}, "hooks are switched off"),
    "server": (["-c", "mcp_servers.heeler.enabled=false"], {}, "server is disabled"),
    "tool": ([], {".codex/config.toml": f'{SERVER}enabled_tools = ["plan"]\n'}, "may not call"),
    "no_config": (["--ignore-user-config"], {}, "trusts no hook"),
    "review": (["review"], {}, "in a review"),
}


def run(codex, *arguments, options=()):
    words = ["exec", "--skip-git-repo-check", *arguments, "go"]
    return codex.home.heeler("run", *options, "codex", *words)


def append(home, files):
    for name, text in files.items():
        path = home.path / name
        home.write(name, (path.read_text() if path.exists() else "") + text)


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_switch_is_named_and_with_approval_on_nothing_starts(codex, model, home, switch):
    arguments, files, finding = SWITCHES[switch]
    append(home, files)
    refused = run(codex, *arguments, options=APPROVAL)
    assert (refused.returncode, model.requests, model.asides) == (15, [], [])
    assert finding in refused.stderr
    if switch != "no_config":  # without its config, Codex would look for a real provider
        model.script(call(bash("touch ran")), ASKS)
        result = run(codex, *arguments)
        assert (result.returncode, (home.project / "ran").exists()) == (15, True)
        assert finding in result.stderr


def test_a_single_hook_that_is_switched_off_is_named(codex, model):
    table = ':pre_tool_use:0:0"]\n'
    codex.config.write_text(codex.config.read_text().replace(table, f"{table}enabled = false\n"))
    assert "switch it on in Codex's /hooks" in run(codex, options=APPROVAL).stderr
    assert model.requests == []


def test_doctor_names_a_disabled_server_which_heeler_run_overcomes(codex, model, home):
    assert "Warning" not in home.heeler("install", "codex").stdout
    codex.trust_installed()
    table = "[mcp_servers.heeler]\n"
    codex.config.write_text(codex.config.read_text().replace(table, f"{table}enabled = false\n"))
    report = home.heeler("doctor", "--json").stdout
    assert "MCP server is disabled" in report
    assert "trust" not in report
    model.script(call(bash("touch gated")), ASKS)
    assert run(codex).returncode == 10
    assert not (home.project / "gated").exists()


def test_with_approval_on_the_tui_does_not_start_on_untrusted_hooks(new_codex, home):
    result = home.heeler("run", *APPROVAL, "codex")
    assert "start `heeler run --approval none codex`" in result.stderr
    assert "without heeler" in home.heeler("run", *APPROVAL, "codex", "app-server").stderr


def test_with_approval_on_the_tui_starts_and_holds_its_tools(codex, model, home):
    model.script(call(bash("touch early")), call(plan()))
    codex.tui(options=APPROVAL).submit("go")
    home.wait_for_session(need="approval")
    assert not (home.project / "early").exists()


def receipts(home):
    return list(home.path.glob("heeler-run-*"))


def test_the_tui_checks_in_before_any_prompt(codex, model, home):
    home.env["TMPDIR"] = str(home.path)
    # The second time, Codex already knows the server's tools.
    for _ in range(2):
        terminal = codex.open_terminal(HEELER, "run", "codex")
        terminal.wait_for("Ask Codex")
        # `heeler run` keeps the receipt's folder for as long as it waits.
        wait_until(lambda: not receipts(home), terminal.screen)
        assert "did not load" not in terminal.screen()
        terminal.close()
    assert home.sessions() == []


@pytest.mark.parametrize(("words", "loads"), [([], True), (["--disable=hooks"], False)])
def test_a_server_that_has_merely_started_does_not_check_in(codex, home, words, loads):
    receipt = home.path / "receipt"
    environment = {"HEELER_RECEIPT": str(receipt)}
    home.heeler("adapter", "codex", "--started-with", *words, env=environment)
    assert receipt.exists() == loads


@pytest.mark.parametrize(
    ("line", "session"),
    [
        *((line, False) for line in ("--help", "exec -h", "-V", "login", "-c a=b mcp list")),
        *((line, True) for line in ("", "exec login", "resume --last", "review", "exec -- --help")),
    ],
)
def test_only_a_command_line_that_starts_a_session_needs_the_adapter(
    new_codex, home, monkeypatch, line, session
):
    for name, value in (home.env | {"HEELER": "off"}).items():
        monkeypatch.setenv(name, value)
    assert hosts.load("codex").launch(line.split()).session == session


@pytest.mark.parametrize("version", ["0.157.0", "0.170.0"])
def test_a_codex_that_is_too_old_is_named_and_trust_is_not_blamed(home, model, version):
    codex = Codex(home, model, version=version, trusting=False)
    doctor = json.loads(home.heeler("doctor", "--json").stdout)
    for said in (codex.headless().stderr, home.heeler("install", "codex").stderr, str(doctor)):
        assert f"codex {version} is too old" in said
        assert "trust" not in said
