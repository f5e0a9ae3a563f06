"""Installing for agents with hooks, and adding such an agent from another package."""

import json
import shlex

import pytest

from supervisor.hosts.kit import relay
from tests.harness.home import HEELER

OTHER_HOOK = {"hooks": [{"type": "command", "command": "echo mine"}]}
THEIRS = {
    "copilot": (".copilot/mcp-config.json", {"mcpServers": {"mine": {"command": "é"}}}),
    "qwen": (
        ".qwen/settings.json",
        {
            "tools": {"visible": ["mine"]},
            "hooks": {"Stop": [OTHER_HOOK]},
            "mcpServers": {"a": {"command": "é"}},
        },
    ),
}
COMMENTED = """// Mine.
{
\t"url": "http://a/*b*/", /* no comment before this */
\t"mcpServers": {
\t\t"a": {"command": "é"} // the last, with "quotes" and a }\t
\t\t// "b": {"command": "old"},
\t}
}
""".replace("\n", "\r\n")
ADDED = """
from pathlib import Path

from supervisor.hosts.kit.hooks import Grammar, HookHost, Series

class Mine(HookHost):
    name, tool_prefix, grammar = "mine", "heeler_", Grammar((), ())
    series = (Series("mine", "1.0.0", "1.0.0"),)
    def home(self): return Path.home() / ".mine"
    def is_headless(self, parts, terminal): return True
    def read(self, entry): return iter(())
    def wire(self, changes, *, wanted): changes.write(self.home() / "servers", str(self.server()))
    def wire_once(self): return [], {"HOOK": self.hook_commands()["PreToolUse"]}

HOST = Mine()
"""


def hook_of(home, event):
    assert home.heeler("install", "copilot").returncode == 0
    hooks = json.loads((home.path / ".copilot/hooks/heeler.json").read_text())["hooks"]
    return hooks[event][0]["bash"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("agent", THEIRS)
def test_installing_keeps_the_users_settings_and_uninstalling_leaves_only_those(
    home, agent, encoding
):
    name, theirs = THEIRS[agent]
    path = home.write(name, json.dumps(theirs, indent=4).replace("\n", "\r\n").encode(encoding))
    assert home.heeler("install", agent).stdout.startswith("Installed")
    assert json.loads(path.read_bytes())["mcpServers"].items() > theirs["mcpServers"].items()
    assert home.heeler("install", agent).stdout.startswith("Already installed")
    assert home.heeler("uninstall", agent).returncode == 0
    assert json.loads(path.read_bytes()) == theirs
    assert [file for file in path.parent.rglob("*") if file.is_file()] == [path]


@pytest.mark.parametrize("agent", THEIRS)
@pytest.mark.parametrize(
    "text", ['{"mcpServers": {"heeler": {"command": "mine"}}}', '{"mcpServers": []}', "/* open\n{}"]
)
def test_settings_that_can_not_be_changed_safely_are_named_and_left_alone(home, agent, text):
    path = home.write(THEIRS[agent][0], text)
    result = home.heeler("install", agent)
    assert (result.returncode, str(path) in result.stderr, path.read_text()) == (1, True, text)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("agent", THEIRS)
def test_uninstalling_gives_back_a_file_with_comments_as_it_was(home, agent):
    path = home.write(THEIRS[agent][0], COMMENTED.encode())
    assert home.heeler("install", agent).stdout.startswith("Installed")
    assert home.heeler("install", agent).stdout.startswith("Already installed")
    assert home.heeler("uninstall", agent).returncode == 0
    assert path.read_bytes() == COMMENTED.encode()


@pytest.mark.parametrize("payload", ["", "not JSON", "[]", '{"session_id": 7}'])
def test_a_hook_with_bad_input_succeeds_and_lets_the_tool_run(home, payload):
    result = home.run("bash", "-c", hook_of(home, "PreToolUse"), input=payload)
    assert (result.returncode, result.stdout in ("", "{}"), result.stderr) == (0, True, "")
    home.kill_strays()


def test_a_hook_succeeds_when_all_of_heeler_has_gone(home):
    command = hook_of(home, "PreToolUse")
    for gone in (relay.__file__, shlex.split(command)[0], HEELER):
        result = home.run("bash", "-c", command.replace(gone, "/nowhere"), input="{}")
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_hooks_that_are_switched_off_are_named_and_keep_an_approved_run_from_starting(home):
    home.write("bin/qwen", "#!/bin/sh\n[ $1 = --version ] || touch started").chmod(0o755)
    home.add_to_path(home.path / "bin")
    assert "--bare" in home.heeler("run", "--approval", "ask", "qwen", "--bare", "go").stderr
    path = home.write("my project/.qwen/settings.json", '// mine\n{"disableAllHooks": true}')
    result = home.heeler("run", "--approval", "ask", "qwen", "go")
    assert (result.returncode, str(path) in result.stderr) == (15, True)
    assert not (home.project / "started").exists()


def test_another_package_adds_an_agent_by_its_entry_point(home):
    home.write("site/added.py", ADDED)
    home.write("site/added-1.dist-info/METADATA", "Name: added\nVersion: 1")
    points = "[heeler.hosts]\nmine = added:HOST\nbroken = added:MISSING"
    home.write("site/added-1.dist-info/entry_points.txt", points)
    call = json.dumps({"session_id": "s1", "cwd": str(home.project), "tool_name": "bash"})
    script = f"#!/bin/sh\n[ $1 = --version ] || echo '{call}' | sh -c \"$HOOK\"; exit"
    home.write("bin/mine", script).chmod(0o755)
    home.add_to_path(home.path / "bin")
    home.env["PYTHONPATH"] = str(home.path / "site")
    assert "no plan yet" in home.heeler("run", "--approval", "ask", "mine", "go").stdout
    assert home.sessions()[0]["agent"] == "mine"
    assert home.heeler("install", "mine").stdout.startswith("Installed for mine")
    assert "entry point broken can't be used" in home.heeler("run", "broken").stderr
    assert "'mine'" in home.heeler("run", "nobody").stderr
