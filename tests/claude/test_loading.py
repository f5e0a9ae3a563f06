"""What keeps the mod from loading is named, and with approval on no tool runs without it."""

import json
import shutil

import pytest

from tests.harness.claude import ASKS, DONE
from tests.harness.home import HEELER
from tests.harness.steps import bash, call

pytestmark = pytest.mark.long

OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
FILES = {
    "user": ".claude/settings.json",
    "project": "my project/.claude/settings.json",
    "local": "my project/.claude/settings.local.json",
    "file": "my project/more.json",
}
ONLY_MANAGED_MODS = {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}


def case(cause, *arguments, **settings):
    """`cause` is what heeler must name, or "" if the mod loads."""
    name = " ".join([cause or "loads", *arguments[:1], *settings])
    return pytest.param(cause, arguments, settings, id=name)


@pytest.mark.parametrize(
    ("cause", "arguments", "settings"),
    [
        case("disableAllHooks", user=OFF, project=ON),
        case("", user=OFF, local=ON, project="{ not JSON"),
        case("disableAllHooks", user=ON, project=OFF),
        case("disableAllHooks", local=OFF),
        case("", project=OFF, local=ON),
        case("disableAllHooks", "--settings", "more.json", file=OFF),
        case("disableAllHooks", f"--settings={json.dumps(OFF)}"),
        case("", "--settings", json.dumps(ON), local=OFF),
        case("", "--setting-sources", "project", user=OFF),
        case("", "--restricted", user=OFF),
        case("disableAllHooks", "--settings", json.dumps(ON), managed=OFF),
        case("", user=OFF, managed=ON),
        case("allowManagedHooksOnly", managed={"allowManagedHooksOnly": True}),
        case("allowManagedModsOnly", managed={"pluginConfigs": ONLY_MANAGED_MODS}),
        case("", user={"allowManagedHooksOnly": True, "pluginConfigs": ONLY_MANAGED_MODS}),
        case("heeler@inline", user={"enabledPlugins": {"heeler@inline": False}}),
        case("--bare", "--bare"),
        case("--safe-mode", "--safe-mode"),
        case("CLAUDE_CODE_SAFE_MODE", env={"CLAUDE_CODE_SAFE_MODE": "1"}),
        case("CLAUDE_CODE_SIMPLE", user={"env": {"CLAUDE_CODE_SIMPLE": "true"}}),
        case("", env={"CLAUDE_CODE_SIMPLE": "0"}, project={"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}),
    ],
)
def test_heeler_and_claude_agree_on_whether_the_mod_loads(
    claude, model, home, cause, arguments, settings
):
    for source in settings.keys() & FILES:
        home.write(FILES[source], settings[source])
    prefix = claude.manage(**settings["managed"]) if "managed" in settings else []
    model.script(ASKS)
    # With approval, heeler acts on what it foresees. Without, it reports what really happened.
    for options in (["--approval", "ask"], []):
        command = [*prefix, HEELER, "run", *options, "claude", *arguments, "-p", "go"]
        result = home.run(*command, env=settings.get("env"))
        assert result.returncode == (15 if cause else 10), result.stderr
        assert cause in result.stderr.splitlines()[-1]
    assert len(model.requests) == (1 if cause else 2)


def test_doctor_finds_a_disabled_plugin(claude, model, home):
    home.heeler("install", "claude")
    assert home.run("claude", "plugin", "disable", "heeler@skills-dir").returncode == 0
    claude.plain()
    assert not any("heeler" in tool for tool in model.requests[0].tools)
    assert "claude plugin enable heeler@skills-dir" in home.heeler("doctor").stdout


@pytest.mark.parametrize(
    ("settings", "loads"),
    [
        ({"strictKnownMarketplaces": []}, False),
        ({"strictKnownMarketplaces": [{"source": "skills-dir"}]}, True),
        ({"blockedMarketplaces": [{"source": "skills-dir"}]}, False),
        ({"strictPluginOnlyCustomization": True}, False),
        ({"strictPluginOnlyCustomization": ["mcp"]}, False),
        ({"strictPluginOnlyCustomization": []}, True),
    ],
    ids=str,
)
def test_doctor_finds_a_policy_against_the_skills_folder(claude, model, home, settings, loads):
    home.heeler("install", "claude")
    managed = claude.manage(**settings)
    home.run(*managed, "claude", "-p", "go")
    assert ("[plan first]" in model.requests[0].text) == loads
    assert ("ruled out" not in home.run(*managed, HEELER, "doctor").stdout) == loads


def test_with_approval_an_unforeseen_cause_keeps_claude_from_starting(claude, model, home):
    wrapper = home.write("bin/claude", f'#!/bin/sh\nexec {real(home)} --safe-mode "$@"\n')
    wrapper.chmod(0o755)
    home.add_to_path(wrapper.parent)
    model.script(call(bash("touch unapproved")), DONE)
    result = claude.headless(options=["--approval", "ask"])
    assert (result.returncode, model.requests) == (15, [])


def real(home):
    return shutil.which("claude", path=home.env["PATH"])


def test_a_rehearsal_leaves_no_trace(claude, model, home):
    claude.headless("the first prompt", options=["--approval", "ask"])
    claude.headless("the second", resume=True, options=["--approval", "ask"])
    assert ["the first prompt" in request.text for request in model.requests] == [True, True]
    assert "/exit" not in model.requests[1].text
    assert (model.asides, len(home.sessions())) == ([], 1)
    assert len(list(home.path.glob(".claude/projects/*/*.jsonl"))) == 1


def test_a_rehearsal_runs_no_hook_of_a_folder_that_is_not_trusted(claude, home):
    state = json.loads((home.path / ".claude.json").read_text())
    home.write(".claude.json", state | {"projects": {}})
    theirs = {"type": "command", "command": "touch ran"}
    home.write(FILES["project"], {"hooks": {"SessionStart": [{"hooks": [theirs]}]}})
    claude.open_terminal(HEELER, "run", "--approval", "ask", "claude").wait_for("I trust")
    assert not (home.project / "ran").exists()


@pytest.mark.parametrize("command", ["/nowhere/heeler", shutil.which("false")])
def test_with_approval_no_tool_runs_if_the_adapters_process_does_not(claude, model, home, command):
    home.heeler("install", "claude", env={"HEELER_COMMAND": command})
    model.script(call(bash("touch unapproved")), DONE)
    claude.plain(env={"HEELER_APPROVAL": "ask"})
    assert (len(model.requests), list(home.project.iterdir())) == (2, [])


@pytest.mark.parametrize("word", ["--bg", "--cloud", "agents"])
def test_with_approval_a_session_in_another_process_is_refused(home, word):
    stand_in = home.write("bin/claude", '#!/bin/sh\n[ "$1" = --version ] || touch started\n')
    stand_in.chmod(0o755)
    home.add_to_path(stand_in.parent)
    result = home.heeler("run", "--approval", "ask", "claude", word)
    assert (result.returncode, word in result.stderr) == (15, True)
    assert not (home.project / "started").exists()


@pytest.mark.parametrize("arguments", [["--version"], ["-v"], ["--model", "opus", "-h"]], ids=str)
def test_a_command_that_starts_no_session_needs_no_adapter(claude, home, arguments):
    result = home.heeler("run", "--approval", "ask", "claude", *arguments)
    assert (result.returncode, result.stderr, "Claude Code" in result.stdout) == (0, "", True)
