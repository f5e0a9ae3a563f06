"""The user's files, and the trust that stays the user's to give."""

import json

import pytest
import tomli

from tests.harness.codex import NUDGE
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, plan, say
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long
DONE = say("Done. All tests pass.")
THEIRS = {"hooks": [{"type": "command", "command": "true"}]}
CONFIGS = {
    "commented": '# mine\nmodel = "x"  # why\n\n[mcp_servers.docs]\ncommand = "d"\n\n# end\n',
    "scattered": '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    "windows": '# 中文\r\nmodel = "x"\r\n',
    "inline": 'mcp_servers = {docs = {command = "d"}}  # mine\n',
    "dotted": 'mcp_servers.docs.command = "d"\n',
    "marked": '\ufeff[mcp_servers.docs]\r\ncommand = "d"\r\n',
    "long inline": '[mcp_servers.docs]\ncommand = "d"\nenv = {\n  A = "1", # why\n  B = "2",\n}\n',
    "long inline servers": 'mcp_servers = {\n  # mine\n  docs = {command = "d"},\n}\n',
    "long inline, no last comma": 'mcp_servers = {\n  docs = {command = "d"}  # mine\n}\n',
    "not a number": "[mine]\nx = nan\n",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", CONFIGS)
def test_installing_keeps_everything_else_and_uninstalling_restores_it(home, name):
    folder = home.write(".codex/config.toml", CONFIGS[name]).parent
    home.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": [THEIRS]}}, indent=4) + "\n")
    before = contents(folder)
    assert home.heeler("install", "codex").returncode == 0
    installed = contents(folder)
    assert "heeler" in tomli.loads(installed["config.toml"].decode("utf-8-sig"))["mcp_servers"]
    assert json.loads(installed["hooks.json"])["hooks"]["Stop"][0] == THEIRS
    assert home.heeler("uninstall", "codex").returncode == 0
    assert contents(folder) == before


@pytest.mark.parametrize("name", CONFIGS)
def test_codex_reads_each_form_before_and_after_the_install(new_codex, home, name):
    home.write(".codex/config.toml", CONFIGS[name])
    before = json.loads(home.run("codex", "mcp", "list", "--json").stdout)
    home.heeler("install", "codex")
    after = json.loads(home.run("codex", "mcp", "list", "--json").stdout)
    assert [server for server in after if server["name"] != "heeler"] == before
    assert len(after) == len(before) + 1


def test_a_dry_run_and_a_second_install_write_nothing_and_later_edits_survive(home):
    config = home.path / "elsewhere/config.toml"
    home.env["CODEX_HOME"] = str(config.parent)
    assert f"create {config}" in home.heeler("install", "codex", "--dry-run").stdout
    assert not config.parent.exists()
    told = home.heeler("install", "codex").stdout
    assert "Hooks need review" in told
    assert "[agent.codex.gate]" in told
    later = "\n# my terminal\n[tui]\nanimations = false\n"
    config.write_text(config.read_text().replace('"TZ"', '"TZ", "MINE"') + later)
    assert home.heeler("install", "codex").stdout.startswith("Already installed")
    home.heeler("uninstall", "codex")
    assert contents(config.parent) == {"config.toml": later.encode()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.toml", b"model = "),
        ("config.toml", b"\xff"),
        ("config.toml", b"mcp_servers = 3"),
        ("config.toml", b'[mcp_servers.heeler]\ncommand = "someone-elses"'),
        ("hooks.json", b'{"hooks": {} // mine\n}'),
        ("hooks.json", b'{"hooks": []}'),
    ],
)
def test_a_file_that_is_not_understood_is_refused_and_nothing_changes(home, name, text):
    path = home.write(f".codex/{name}", text)
    result = home.heeler("install", "codex")
    assert (result.returncode, contents(path.parent)) == (1, {name: text})
    assert str(path) in result.stderr
    assert "nothing was changed" in result.stderr


def test_only_the_user_grants_trust_and_installed_plus_run_supervises_once(new_codex, model, home):
    codex = new_codex
    home.heeler("install", "codex")
    refused = codex.headless()
    assert (refused.returncode, model.requests) == (1, [])
    assert "Hooks need review" in refused.stderr
    assert "trust heeler's hooks" in home.heeler("doctor", "--json").stdout
    assert "trusted_hash" not in codex.config.read_text()

    terminal = codex.open_terminal(HEELER, "run", "codex")
    terminal.wait_for("Trust all")

    def chosen():
        terminal.press("2")  # the dialog ignores keys at first
        return "› 1. Review hooks" not in terminal.screen()

    wait_until(chosen, terminal.screen)
    terminal.press("Enter")
    wait_until(lambda: "trusted_hash" in codex.config.read_text(), terminal.screen)
    terminal.close()

    before = codex.config.read_bytes()
    model.script(call(plan()), say(""), say("Shall I go on?"))
    assert codex.headless().returncode == 10
    assert [model.requests[2].text.count(text) for text in ("[plan first]", NUDGE)] == [1, 1]
    assert codex.config.read_bytes() == before

    model.script(call(bash("touch ran")), DONE)
    assert codex.plain(env={"HEELER": "off"}).returncode == 0
    assert "mcp__heeler.plan" not in model.requests[-1].tools
    assert (home.project / "ran").exists()
    assert len(home.sessions()) == 1
