import json
import shutil

import pytest

from tests.harness.claude import ASKS, DONE
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, plan


def files(home):
    folder = home.path / ".claude"
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_installing_touches_no_file_of_the_users_however_messy(home):
    home.write(".claude/settings.json", '{"hooks": // mine\n')
    home.write(".claude/skills/mine/SKILL.md", "Mine.")
    before = files(home)
    assert "create" in home.heeler("install", "claude", "--dry-run").stdout
    assert files(home) == before
    assert "[agent.claude.gate]" in home.heeler("install", "claude").stdout
    assert before.items() < files(home).items()
    assert "Already installed" in home.heeler("install", "claude").stdout
    assert "Uninstalled" in home.heeler("uninstall", "claude").stdout
    assert files(home) == before


def test_someone_elses_folder_of_the_same_name_is_left_alone(home):
    home.write(".claude/skills/heeler/SKILL.md", "About cattle dogs.")
    before = files(home)
    refused = home.heeler("install", "claude")
    assert (refused.returncode, "is not heeler's" in refused.stderr) == (1, True)
    assert "Not installed" in home.heeler("uninstall", "claude").stdout
    assert files(home) == before


def test_the_config_folder_can_be_moved(home):
    home.heeler("install", "claude", env={"CLAUDE_CONFIG_DIR": str(home.path / "elsewhere")})
    assert (home.path / "elsewhere/skills/heeler/.claude-plugin/plugin.json").exists()
    assert not (home.path / ".claude").exists()


def test_installed_and_run_supervise_once_and_off_not_at_all(claude, model, home):
    hook = {"type": "command", "command": "cat >> seen; echo >> seen"}
    claude.settings(hooks={"PreToolUse": [{"hooks": [hook]}]})
    home.heeler("install", "claude")
    model.script(call(plan(), bash("touch ran")), ASKS)
    assert claude.headless().returncode == 10
    assert model.requests[0].text.count("[plan first]") == 1
    assert home.daemon_log().count('"attached"') == 1
    seen = (home.project / "seen").read_text().split("\n")
    assert [json.loads(line)["tool_name"] for line in seen if line] == ["Bash"]

    model.script(call(bash("touch unplanned")), DONE)
    claude.plain(env={"HEELER": "off"})
    assert (home.project / "unplanned").exists()
    assert not any("heeler" in tool for tool in model.requests[-1].tools)
    assert len(home.sessions()) == 1
    home.heeler("uninstall", "claude")
    assert list((home.path / ".claude/skills").rglob("*")) == []


@pytest.mark.long
def test_an_agent_that_claude_starts_inherits_no_check(claude, model, home):
    model.script(call(plan(), bash("env")), ASKS)
    claude.print("go", "--allowedTools", "Bash", options=["--check", "true"])
    assert "HEELER_SOCKET=" in model.requests[1].text
    assert "HEELER_CHECK=" not in model.requests[1].text


def test_a_broken_installation_leaves_claude_working(claude, model, home):
    home.heeler("install", "claude", env={"HEELER_COMMAND": shutil.which("false")})
    model.script(call(bash("touch ran")), DONE)
    result = claude.plain()
    assert (result.returncode, result.stdout.strip()) == (0, DONE.text)
    assert (home.project / "ran").exists()


def test_subcommands_pass_through(claude, home):
    assert "No MCP servers" in home.run(HEELER, "run", "claude", "mcp", "list").stdout
    assert not (home.path / ".local/state/heeler/claude").exists()
