"""What the user has said through their own files, hooks and flags stands."""

import pytest

from tests.harness.claude import Claude
from tests.harness.codex import Codex
from tests.harness.opencode import Opencode
from tests.harness.steps import bash, call, plan, say

pytestmark = pytest.mark.long


def hook(event, command, **matcher):
    return {event: [{**matcher, "hooks": [{"type": "command", "command": command}]}]}


@pytest.mark.parametrize(
    ("agent", "folder"),
    [
        ("pi", ".pi/agent/extensions/heeler"),
        ("claude", ".claude/skills/heeler"),
        ("opencode", ".config/opencode/heeler"),
    ],
)
def test_uninstalling_leaves_a_file_that_the_user_put_beside_the_adapter(home, agent, folder):
    home.heeler("install", agent)
    notes = home.write(f"{folder}/notes.md", "mine")
    for _ in range(2):
        home.heeler("uninstall", agent)
        assert list(notes.parent.iterdir()) == [notes]


@pytest.mark.parametrize("event", ["Stop", "PostToolUse"])
def test_a_hook_that_halts_claude_is_not_overruled(home, model, event):
    claude = Claude(home, model)
    claude.settings(hooks=hook(event, """echo '{"continue": false}'"""))
    model.script(call(plan(), bash("touch a")), say("<tool_call>\n{}\n</tool_call>"))
    claude.headless()
    assert home.wait_for_session(need="permission")["nudges"] == 0


def test_a_hook_that_denies_a_codex_call_is_a_refusal(home, model):
    Codex(home, model)
    home.write(
        ".codex/hooks.json", {"hooks": hook("PreToolUse", "echo no >&2; exit 2", matcher="Bash")}
    )
    model.script(call(plan()), call(bash("touch x")), say(""))
    trusting = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
    home.heeler("run", "codex", "exec", *trusting, "go")
    assert home.wait_for_session(need="permission")["nudges"] == 0


def test_opencode_keeps_its_flags_through_a_nudge_and_loads_through_a_symlink(home, model):
    opencode = Opencode(home, model)
    opencode.settings(permission={"bash": "ask"})
    plugins = home.write("dotfiles/plugins/README", "").parent
    (home.path / ".config/opencode/plugins").symlink_to(plugins)
    home.heeler("install", "opencode")
    model.script(call(plan()), say(""), call(bash("touch approved")))
    home.run("opencode", "-m", "mock/m2", "run", "--auto", "false", "go")
    assert "automatic" in model.requests[2].text
    assert not (home.project / "approved").exists()
