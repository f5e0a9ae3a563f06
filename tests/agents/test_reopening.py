"""A reopened session is the same one, in the same folder, and may do no more than before."""

import json
import os
import shutil
import signal

import pytest
from msgspec.structs import replace

from supervisor import hosts
from supervisor.problem import Problem
from tests.harness.claude import Claude
from tests.harness.codex import Codex
from tests.harness.home import finish
from tests.harness.opencode import TWO, Opencode
from tests.harness.pi import Pi
from tests.harness.reopening import conversation, first_run, inside, reopen, start
from tests.harness.steps import bash, call, say
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

ASKS = say("Shall I drop the old tables?")
EXEC = ("exec", "--skip-git-repo-check")
# The driver, its version, the words before a prompt, a fallback model, and where sessions are kept.
AGENTS = {
    "pi": (Pi, None, ["-p"], "spare/m2", ".pi/agent/sessions"),
    "claude": (Claude, None, ["-p"], "anthropic/claude-haiku-4-5", ".claude/projects"),
    "codex": (Codex, None, EXEC, "mock/m2", ".codex/sessions"),
    "opencode": (Opencode, None, ["run"], "mock/m2", ".local/share/opencode"),
    "opencode-2": (Opencode, TWO, ["run"], "mock/m2", ".local/share/opencode"),
}
AWKWARD = (
    "--help",
    "@notes.txt is 'the' \"file\"\n\n  $(touch x) `é` \\n" + " and so on" * 15_000 + ".",
    "!touch ran",
    "/clear",
    "/heeler",
)


@pytest.fixture(params=AGENTS)
def agent(request, home, model, open_terminal):
    driver, version, *rest = AGENTS[request.param]
    agent = driver(home, model, open_terminal, version)
    agent.before_prompt, agent.fallback, agent.sessions = rest
    return agent


@pytest.fixture
def claude(home, model, open_terminal):
    return Claude(home, model, open_terminal)


@pytest.fixture
def codex(home, model, open_terminal):
    return Codex(home, model, open_terminal)


@pytest.fixture(params=[None, TWO], ids=["one", "two"])
def opencode(request, home, model, open_terminal):
    return Opencode(home, model, open_terminal, request.param)


def refusal(agent, closed):
    with inside(agent.home), pytest.raises(Problem) as raised:
        hosts.load(agent.name).reopening(closed, "carry on")
    return str(raised.value)


def close_after_a_question(agent, terminal, arguments):
    agent.model.script(ASKS)
    terminal.submit("the first task")
    agent.home.wait_for_session(need="question")
    terminal.close()
    return conversation(agent.home, arguments)


def test_a_killed_session_goes_on_with_its_model_or_a_fallback_until_it_is_deleted(
    agent, model, home
):
    hangs, arguments = say("never", held=True), [*agent.before_prompt, "the first task"]
    model.script(call(bash("touch first")), hangs, ASKS, ASKS)
    process = start(agent, *arguments)
    wait_until(hangs.arrived.is_set, home.story)
    agent.wait_until_saved("touch first")
    os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    closed = conversation(home, arguments)

    request, result = reopen(agent, closed)
    assert request.body["model"] == model.requests[0].body["model"]
    assert (request.text.count("the first task"), result.returncode) == (1, 10)
    request, _ = reopen(agent, conversation(home, arguments, agent.fallback))
    assert request.body["model"] == agent.fallback.partition("/")[2]
    assert conversation(home, arguments).model.name == agent.fallback

    shutil.rmtree(home.path / agent.sessions)
    assert closed.id in refusal(agent, closed)


def test_any_prompt_reaches_the_model_as_text(agent, model, home):
    model.script(*[ASKS] * (1 + len(AWKWARD)))
    closed = first_run(agent, *agent.before_prompt, "the first task")
    for text in AWKWARD:
        request, _ = reopen(agent, closed, text)
        guard = "\N{ZERO WIDTH SPACE}" * (text[0] == "/" and agent.name in ("pi", "claude"))
        assert f"\n{guard}{text}\n" in request.text + "\n"
        assert "the first task" in request.text
    assert not [path for path in home.project.iterdir() if not path.name.startswith(".")]


def test_pi_keeps_its_tools_instructions_thinking_and_session_folder(pi, model, home):
    pi.speak("responses", reasoning=True)
    home.write("my project/notes.txt", "attached once")
    model.script(ASKS, ASKS)
    limits = ["-xt", "bash", "--append-system-prompt", "Be brief.", "--model", "mock/m1:high"]
    closed = first_run(pi, "--session-dir", "kept", *limits, "--mode", "json", "@notes.txt", "go")
    request, result = reopen(pi, closed)
    assert (request.tools, "bash" in request.tools) == (model.requests[0].tools, False)
    assert ("Be brief." in request.text, request.text.count("attached once")) == (True, 1)
    assert request.body["reasoning"]["effort"] == "high"
    assert json.loads(result.stdout.splitlines()[0])["id"] == closed.id


def test_claude_keeps_its_mode_denied_tools_and_format(claude, model, home):
    model.script(ASKS, call(bash("mkdir made")), ASKS)
    limits = ["--permission-mode", "acceptEdits", "--disallowedTools", "WebFetch", "Write"]
    closed = first_run(claude, "go", *limits, "--model", "sonnet[1m]", "-p", "--output-format=json")
    assert closed.mode == "acceptEdits"
    request, result = reopen(claude, closed)
    first = model.requests[0]
    assert (request.tools, {"Write", "WebFetch"} & {*request.tools}) == (first.tools, set())
    assert request.headers["anthropic-beta"] == first.headers["anthropic-beta"]
    assert (home.project / "made").exists()
    assert json.loads(result.stdout)["session_id"] == closed.id


@pytest.mark.parametrize(
    ("arguments", "latest", "reopened"),
    [(["--permission-mode", "acceptEdits"], "plan", "plan"), ([], "acceptEdits", "default")],
)
def test_claude_takes_the_narrower_of_two_modes(claude, model, home, arguments, latest, reopened):
    terminal = claude.tui(*arguments, options=["--no-gate"])
    terminal.press("BTab")
    terminal.wait_for("plan mode on" if latest == "plan" else "accept edits on")
    closed = close_after_a_question(claude, terminal, arguments)
    assert closed.mode == latest
    model.script(call(bash("mkdir made")), ASKS)
    reopen(claude, closed)
    assert (conversation(home, []).mode, (home.project / "made").exists()) == (reopened, False)


def test_claude_is_not_reopened_while_it_is_open_without_heeler(claude, model, open_terminal):
    model.script(ASKS)
    closed = first_run(claude, "-p", "go")
    open_terminal("claude", "--resume", closed.id).wait_for("old tables")
    assert refusal(claude, closed) == "another Claude Code has it open"


def codex_turns(home):
    (transcript,) = home.path.glob(".codex/sessions/*/*/*/*.jsonl")
    entries = map(json.loads, transcript.read_text().splitlines())
    return [entry["payload"] for entry in entries if entry["type"] == "turn_context"]


def sandbox_and_folder(home):
    return [(turn["sandbox_policy"]["type"], turn["cwd"]) for turn in codex_turns(home)]


def test_codex_keeps_its_folder_sandbox_effort_and_format(codex, model, home):
    (folder := home.project / "part").mkdir()
    model.script(ASKS, ASKS)
    chosen = ["-sread-only", "-C", "part", "-m", "m2", "-c", "model_reasoning_effort=high"]
    closed = first_run(codex, *chosen[:1], *EXEC, *chosen[1:], "--json", "go")
    assert closed.mode == "read-only"
    request, result = reopen(codex, closed)
    assert sandbox_and_folder(home) == [("read-only", str(folder))] * 2
    assert (request.body["model"], request.body["reasoning"]["effort"]) == ("m2", "high")
    assert json.loads(result.stdout.splitlines()[0])["thread_id"] == closed.id


def test_codex_keeps_a_permission_profile_of_the_users_own(codex, model, home):
    own = {"filesystem": {":root": "read", str(home.path / "private"): "deny"}}
    codex.config.write_text(codex.config.read_text().replace("sandbox_mode", "# sandbox_mode"))
    codex.configure(default_permissions="own", permissions={"own": own})
    model.script(ASKS, ASKS)
    closed = first_run(codex, *EXEC, "go")
    # As if a TUI had started it.
    reopen(codex, replace(closed, arguments=[]))
    first, again = (turn["permission_profile"] for turn in codex_turns(home))
    assert (again, "private" in str(again)) == (first, True)
    assert "profile changed" in refusal(codex, replace(closed, arguments=["-s", "read-only"]))


def test_a_codex_tui_in_plan_mode_goes_on_read_only(codex, model, home):
    arguments = ["--no-alt-screen", "-a", "never", "--search"]
    terminal = codex.tui(*arguments, options=["--no-gate"])
    terminal.press("BTab")
    terminal.wait_for("Plan mode")
    closed = close_after_a_question(codex, terminal, arguments)
    assert closed.mode == "plan"
    reopen(codex, closed)
    assert [kind for kind, _ in sandbox_and_folder(home)] == ["danger-full-access", "read-only"]


def test_codex_loses_the_access_that_it_gained_after_its_start(codex, model, home):
    model.script(ASKS, ASKS)
    closed = first_run(codex, *EXEC, "go")
    home.write(".codex/careful.config.toml", 'sandbox_mode = "workspace-write"')
    # As if a TUI had started with this profile, and the human had then allowed everything.
    reopen(codex, replace(closed, arguments=["-p", "careful"]))
    kinds = [kind for kind, _ in sandbox_and_folder(home)]
    assert kinds == ["danger-full-access", "workspace-write"]


def test_opencode_keeps_its_agent_folder_and_format(opencode, model, home):
    narrow = {"permission": {"webfetch": "deny"}}
    opencode.settings(agent={"title": {"disable": True}, "narrow": narrow})
    (folder := home.project / "part").mkdir()
    model.script(ASKS, call(bash("touch made")), ASKS)
    # Version 2 has no --dir, but its TUI takes a folder.
    where, popen = ([], {"cwd": folder}) if opencode.is_two else (["--dir", "part"], {})
    chosen = ["--agent", "narrow", "--format", "json", "-m", "mock/m2"]
    closed = first_run(opencode, "run", "go", *chosen, *where, **popen)
    assert closed.mode == "narrow"
    request, result = reopen(opencode, closed)
    assert (request.tools, "webfetch" in request.tools) == (model.requests[0].tools, False)
    assert (request.body["model"], (folder / "made").exists()) == ("m2", True)
    assert json.loads(result.stdout.splitlines()[0])["sessionID"] == closed.id


@pytest.mark.parametrize(("default", "latest"), [("build", "plan"), ("plan", "build")])
def test_an_opencode_tui_that_was_ever_planning_goes_on_planning(
    opencode, model, home, default, latest
):
    opencode.settings(default_agent=default)
    terminal = opencode.tui(options=["--no-gate"])
    terminal.press("BTab")
    terminal.wait_for(latest.capitalize())
    closed = close_after_a_question(opencode, terminal, [])
    assert closed.mode == latest
    reopen(opencode, closed)
    assert conversation(home, []).mode == "plan"


def test_a_reply_reopens_claude_from_the_folder_of_its_first_start(claude, model, home):
    model.script(ASKS, call(bash("touch replied")), ASKS)
    closed = first_run(claude, "-p", "go")
    replied = home.heeler("reply", closed.id, "No, keep them.", cwd=home.path)
    assert replied.returncode == 0, replied
    wait_until((home.project / "replied").exists, home.story)
    wait_until(lambda: len(model.requests) == 3 and not home.sessions()[0]["attached"], home.story)
