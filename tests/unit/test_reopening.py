"""Which words a reopening keeps. tests/agents/test_reopening.py runs them in the real agents."""

import contextlib
import shlex

import pytest

from actors.messages.agent import Model
from supervisor import hosts
from supervisor.hosts.claude import reopening as claude
from supervisor.hosts.codex import reopening as codex
from supervisor.hosts.host import Conversation
from supervisor.hosts.opencode import reopening as opencode
from supervisor.problem import Problem
from tests.harness.reopening import inside

# In place of an agent, for the questions that a reopening asks it.
ANSWERS = """#!/bin/sh
case $1 in agents) echo '[]' ;; api) echo '{"data": [{"id": "build"}]}' ;; *) echo '{}' ;; esac
"""
PI_FILE = ".pi/agent/sessions/--project--/2026_ID.jsonl"


@pytest.fixture
def reopen(home):
    (agent := home.write("agent", ANSWERS)).chmod(0o755)
    home.write(PI_FILE, '{"type": "session", "id": "ID"}\n')
    home.write(".claude/projects/project/ID.jsonl", "")
    meta = '{"type": "session_meta", "payload": {"model_provider": "openai"}}\n'
    home.write(".codex/sessions/2026/01/01/rollout-2026-ID.jsonl", meta)
    hosts_by_name = {
        "pi": hosts.load("pi").reopening,
        "claude": lambda *rest: claude.reopening(str(agent), *rest),
        "codex": lambda *rest: codex.reopening(str(agent), *rest),
        "opencode": lambda *rest: opencode.reopening(str(agent), 1, *rest),
        "opencode2": lambda *rest: opencode.reopening(str(agent), 2, *rest),
    }

    def reopen(command, mode="", model="", stored=False):
        name, *words = shlex.split(command)
        words = hosts.load(name).without_keys(words) if stored else words
        chosen = Model(*model.split("/")) if model else Model()
        with inside(home):
            closed = Conversation("ID", str(home.project), words, chosen, mode)
            words = hosts_by_name[name](closed, "go on").arguments
        names = {str(home.project): "CWD", str(home.path / PI_FILE): "FILE"}
        return shlex.join(names.get(word, word) for word in words)

    return reopen


PI, CLAUDE = "--session FILE -p", "-p --resume ID"
CODEX, OPENCODE = "--cd CWD --skip-git-repo-check resume ID -", "--session ID"
PLAN = "--permission-mode plan"


@pytest.mark.parametrize(
    ("first", "facts", "again"),
    [
        ("pi -c -nt @a.png go -- --approve", {}, f"-nt {PI}"),
        ("pi --system-prompt -p --mode rpc", {}, f"--system-prompt -p {PI}"),
        ("pi --plan @a.png --level 3 -p '--- go'", {}, f"--plan --level 3 {PI}"),
        (
            "pi --model a/b --api-key K",
            {"model": "a/c"},
            f"--api-key K --provider a --model c {PI}",
        ),
        ("pi --model a/b --api-key K", {"model": "z/c"}, f"--provider z --model c {PI}"),
        ("claude -p --tools=Read go -r old --fork-session", {}, f"--tools=Read {CLAUDE}"),
        ("claude -p --add-dir a b -- --verbose", {}, f"--add-dir a b {CLAUDE}"),
        ("claude -p --tools '' -c", {}, f"--tools '' {CLAUDE}"),
        ("claude --dangerously-skip-permissions", {"mode": "plan"}, f"{PLAN} {CLAUDE}"),
        (f"claude {PLAN} --ide", {"mode": "bypassPermissions"}, f"{PLAN} {CLAUDE}"),
        ("claude -p go", {"mode": "auto"}, f"--permission-mode auto {CLAUDE}"),
        ("claude go", {"mode": "auto"}, f"--permission-mode default {CLAUDE}"),
        ("codex e -i a.png b.png --json -- -s", {}, f"exec --json {CODEX}"),
        ("codex exec -Cpart resume --last --yolo go", {}, f"exec --yolo {CODEX}"),
        (
            "codex --yolo --search",
            {"mode": "workspace-write"},
            "exec -c 'web_search=\"live\"' -c 'approvals_reviewer=\"user\"' "
            f"--sandbox workspace-write {CODEX}",
        ),
        ("opencode run --auto false go -f a b", {}, f"run --auto false --dir CWD {OPENCODE}"),
        ("opencode2 run --auto no go", {}, f"run --auto no {OPENCODE}"),
        ("opencode2 part --prompt=go --auto", {}, f"run --auto --agent build {OPENCODE}"),
        ("opencode2 run -m a/b#high", {"model": "a/b"}, f"run -m 'a/b#high' {OPENCODE}"),
        (
            "opencode run -m a/b --variant high",
            {"model": "a/c"},
            f"run --model a/c --dir CWD {OPENCODE}",
        ),
    ],
)
def test_options_are_kept_and_the_first_prompt_and_its_pickers_are_not(reopen, first, facts, again):
    assert reopen(first, **facts) == again


@pytest.mark.parametrize(("failures", "asked"), [(2, 3), (9, 3)])
def test_a_busy_opencode_server_is_asked_three_times(reopen, home, failures, asked):
    busy = f"[ $(wc -l < ~/asked) -le {failures} ] && echo HTTP 503 >&2 && exit 1"
    home.write("agent", f"#!/bin/sh\necho >> ~/asked\n{busy}\necho '{{}}'")
    with pytest.raises(Problem, match="503") if failures >= asked else contextlib.nullcontext():
        reopen("opencode2 run go")
    assert (home.path / "asked").read_text().count("\n") == asked


def test_a_claude_tui_starts_in_the_mode_of_the_users_settings(reopen, home):
    home.write(".claude/settings.json", {"permissions": {"defaultMode": "acceptEdits"}})
    assert reopen("claude", mode="auto") == f"--permission-mode acceptEdits {CLAUDE}"


@pytest.mark.parametrize(
    ("first", "facts", "why"),
    [
        ("pi --no-session -p go", {}, "pi didn't save it"),
        ("claude --background go", {}, "revives it by itself"),
        ("claude -p --no-session-persistence", {}, "didn't save it"),
        ("claude -w -p go", {}, "--worktree"),
        ("claude --novel go", {}, "--novel, which heeler doesn't know"),
        ("claude -pc go", {}, "-pc, which heeler doesn't know"),
        ("claude -p go", {"mode": "novel"}, "the mode novel"),
        ("claude -p go", {"model": "openai/gpt"}, "can't use a model of openai"),
        ("codex exec --ephemeral go", {}, "didn't save it"),
        ("codex --remote=unix:// go", {}, "another server"),
        ("codex exec go", {"model": "spare/m2"}, "can't move a session of openai to spare"),
        ("codex exec review", {}, "a review"),
        ("opencode run --attach URL go", {}, "another server"),
        ("opencode serve", {}, "a client of `opencode serve`"),
        ("opencode --agent docs", {"mode": "build"}, "from the agent docs to build"),
    ],
)
def test_what_is_not_sure_is_refused_with_the_reason(reopen, first, facts, why):
    with pytest.raises(Problem, match=why):
        reopen(first, **facts)


@pytest.mark.parametrize(
    "first",
    [
        "pi --service-token SECRET -p go",
        """claude -p go --settings '{"env": {"A": "SECRET"}, "permissions": {}}'""",
        """claude -p go --mcp-config a.json '{"headers": "SECRET"}'""",
        "codex exec -c model_providers.a.experimental_bearer_token=SECRET go",
        """codex exec '-cmcp_servers.a={env={A="SECRET"}}' go""",
        "codex exec --config=model_providers.a.base_url=https://me:SECRET@host go",
    ],
)
def test_an_option_that_may_hold_a_key_is_not_stored_and_not_silently_lost(reopen, first):
    name, *words = shlex.split(first)
    assert "SECRET" not in str(hosts.load(name).without_keys(words))
    with pytest.raises(Problem, match="may have held a key"):
        reopen(first, stored=True)


@pytest.mark.parametrize(
    ("first", "stored"),
    [
        ("pi --api-key SECRET -p 'my key' -- --api-key", "-p 'my key' -- --api-key"),
        ("opencode run -p SECRET --novel go", "run --novel go"),
        ("""claude --settings '{"permissions": {}}' --mcp-config a.json""", None),
        ("codex -c model_providers.a.env_key=A -c model_auto_compact_token_limit=9 go", None),
    ],
)
def test_everything_else_is_stored_as_it_was_typed(first, stored):
    name, *words = shlex.split(first)
    assert hosts.load(name).without_keys(words) == (shlex.split(stored) if stored else words)
