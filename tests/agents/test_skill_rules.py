"""Each real agent's own rules decide which skills `plan` offers and delivers."""

import json
import re

import pytest

from supervisor import hosts
from tests.harness.claude import ASKS, Claude, hook
from tests.harness.codex import Codex
from tests.harness.opencode import Opencode
from tests.harness.steps import call, plan

pytestmark = pytest.mark.long


def versions(agent):
    ends = (version for s in hosts.load(agent).series for version in (s.oldest, s.newest))
    return pytest.mark.parametrize("version", dict.fromkeys(ends))


def body(name):
    return f"THE TEXT OF {name}."


def add(agent, *names):
    return [agent.skill(name, body(name)) for name in names]


def write(home, folder, name, fields="", text=""):
    head = f"---\nname: {name}\ndescription: About {name}\n{fields}---\n"
    return home.write(f"{folder}/SKILL.md", head + (text or body(name)))


def advertised(request):
    """By heeler's last refusal."""
    return set(re.findall(r"The valid skills are: (.*?)\. Give", request.text)[-1].split(", "))


def delivered(request):
    return set(re.findall(r"THE TEXT OF (\S+)\.", request.text))


def sent_to_tool(request):
    return set(re.findall(r"Load the skill (\S+) now with the [Ss]kill tool", request.text))


def load(*names):
    return "task_todo", {"action": "load_skill", "skills": names}


def test_pi_leaves_out_what_its_settings_exclude(pi, model, home):
    add(pi, "plain", "off")
    write(home, ".pi/agent/skills/group/deep", "nested")
    write(home, "my project/.pi/skills/untrusted", "untrusted")
    settings = home.path / ".pi/agent/settings.json"
    home.write(settings, json.loads(settings.read_text()) | {"skills": ["!skills/off/**"]})
    model.script(call(plan(skills=["off"])), call(plan(skills=["plain", "nested"])), ASKS)
    pi.print()
    assert advertised(model.requests[1]) == delivered(model.requests[2]) == {"plain", "nested"}


@pytest.fixture
def codex(home, model, version):
    return Codex(home, model, version=version)


def codex_exec(home, *words):
    return home.heeler("run", "codex", "exec", "--skip-git-repo-check", *words)


@versions("codex")
@pytest.mark.parametrize(
    "words", [[], ["--ephemeral"], ["-c", "skills.include_instructions=false"]], ids=" ".join
)
def test_codex_offers_what_it_would_show_the_model(codex, model, home, words):
    off, *_ = add(codex, "off", "flagged", "explicit", "both")
    policy = "policy: {allow_implicit_invocation: false}"
    home.write(".agents/skills/explicit/agents/openai.yaml", policy)
    write(home, ".agents/skills/group/deep (2)", "nested")
    home.write(".agents/skills/group/deep (2)/agents/openai.yaml", policy.replace("false", "no"))
    write(home, "my project/.agents/skills/both", "both", text=body("project"))
    home.write(".agents/skills/kit/.codex-plugin/plugin.json", {"name": "kit"})
    write(home, ".agents/skills/kit/skills/part", "part")
    config = [{"path": str(off), "enabled": False}]
    codex.configure(skills={"config": config, "bundled": {"enabled": False}})
    valid = ["nested", "both", "kit:part"]
    model.script(*(call(plan(skills=[name])) for name in ("off", "flagged", "explicit")))
    model.script(call(plan(skills=valid)), ASKS)
    codex_exec(home, *words, "-c", 'skills.config=[{name="flagged",enabled=false}]', "go")
    assert advertised(model.requests[3]) == set(valid)
    assert delivered(model.requests[4]) == {"nested", "project", "part"}


@versions("codex")
def test_codex_follows_a_change_and_what_the_user_named_is_not_sent_again(codex, model, home):
    add(codex, "first", "explicit")
    policy = "policy:\n  allow_implicit_invocation: false\n"
    home.write(".agents/skills/explicit/agents/openai.yaml", policy)
    codex.configure(skills={"bundled": {"enabled": False}})
    model.script(call(plan(skills=["explicit"])), ASKS, call(plan(skills=["first"])), ASKS)
    codex_exec(home, "use $explicit")
    assert "Already in this conversation: explicit." in model.requests[1].text
    assert model.requests[1].text.count(body("explicit")) == 1
    off = [{"name": "first", "enabled": False}]
    codex.configure(skills={"bundled": {"enabled": False}, "config": off})
    codex.headless(resume=True)
    assert "Unknown skill 'first'" in model.requests[3].text


@pytest.fixture
def claude(home, model, version):
    return Claude(home, model, version=version)


@versions("claude")
def test_claude_offers_nothing_that_is_denied_or_switched_off(claude, model, home):
    barred = ["denied", "off", "mine", "hidden", "renamed", "flagged"]
    add(claude, "plain", "denied", "off", "mine", "flagged")
    write(home, ".claude/skills/hidden", "hidden", "disable-model-invocation: yes # mine\n")
    write(home, ".claude/skills/its-folder", "renamed")
    write(home, "my project/.claude/skills/folder", "'other' # quoted", text=body("other"))
    write(home, "my project/.claude/skills/plain", "plain", text=body("shadowed"))
    claude.settings(
        permissions={"defaultMode": "default", "deny": ["Skill(denied)", "Skill(its-folder)"]},
        skillOverrides={"off": "off", "mine": "user-invocable-only"},
    )
    model.script(call(*(plan(skills=[name]) for name in barred)))
    model.script(call(plan(skills=["plain", "folder"])), ASKS)
    claude.print("go", "--disallowedTools", "Skill(flagged)")
    assert re.findall(r"Unknown skill '(\w+)'", model.requests[1].text) == barred
    ours = {*barred, "its-folder", "plain", "folder", "other"}
    assert advertised(model.requests[1]) & ours == {"plain", "folder", "other"}
    assert delivered(model.requests[2]) == {"plain", "other"}


@versions("claude")
def test_claude_loads_a_skill_that_needs_more_than_its_text(claude, model, home):
    path = claude.skill("variable", "Run ${CLAUDE_SKILL_DIR}/check.sh. " + body("variable"))
    claude.skill("command", "Now: !`echo hello`. " + body("command"))
    write(home, ".claude/skills/forked", "forked", "context: fork\n")
    write(home, ".claude/skills/tools", "tools", "allowed-tools:\n  - Bash\n")
    write(home, ".claude/skills/broken", "broken", "when_to_use: Use when: it fits\n")
    write(home, ".claude/skills/plain", "plain", "metadata:\n  model: none\n  name: nested\n")
    names = {"variable", "command", "forked", "tools", "broken"}
    model.script(call(plan(skills=[*names, "plain"])), call(("Skill", {"skill": "variable"})), ASKS)
    claude.print("go")
    assert (sent_to_tool(model.requests[1]), delivered(model.requests[1])) == (names, {"plain"})
    assert f"Run {path.parent}/check.sh." in model.requests[2].text


@versions("claude")
def test_claude_lets_the_users_hook_refuse_a_skill(claude, model, home):
    add(claude, "plain")
    refusal = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
    hooks = hook({"hookSpecificOutput": refusal}, "PreToolUse")
    hooks["PreToolUse"][0]["matcher"] = "Write|Skill"
    claude.settings(hooks=hooks)
    model.script(call(plan(skills=["plain"])), call(("Skill", {"skill": "plain"})), ASKS)
    claude.print("go")
    assert (sent_to_tool(model.requests[2]), delivered(model.requests[2])) == ({"plain"}, set())


@versions("opencode")
def test_opencode_applies_the_last_rule_that_fits(home, model, version):
    opencode = Opencode(home, model, version=version)
    names = {"plain", "no-one", "no-two", "asks", "not-here"}
    add(opencode, *names)
    opencode.settings(
        permission={"skill": {"no-*": "deny", "no-two": "allow", "asks": "ask"}},
        agent={"title": {"disable": True}, "build": {"permission": {"skill": {"not-*": "deny"}}}},
    )
    valid = {"plain", "no-two", "asks"}
    model.script(call(plan(skills=["no-one"])), call(load("not-here")), call(plan(skills=valid)))
    model.script(ASKS)
    opencode.headless()
    last = model.requests[3]
    assert advertised(last) & names == valid
    assert (delivered(last), sent_to_tool(last)) == ({"plain", "no-two"}, {"asks"})


@pytest.mark.parametrize("driver", [Claude, Codex, Opencode])
def test_a_skill_that_is_switched_off_does_not_arm_a_guided_gate(home, model, driver):
    agent = driver(home, model)
    home.configure('[gate]\nwhen = "guided"')
    add(agent, "off")
    if driver is Codex:
        agent.configure(skills={"config": [{"name": "off", "enabled": False}]})
    elif driver is Claude:
        agent.settings(skillOverrides={"off": "off"})
    else:
        agent.settings(permission={"skill": {"off": "deny"}})
    model.script(ASKS, ASKS)
    agent.headless()
    add(agent, "plain")
    agent.headless()
    assert ["[plan first]" in request.text for request in model.requests] == [False, True]
