"""What the morning shows after things have happened to the real Claude Code, or to its daemon."""

import contextlib
import json
import os
import signal

import pytest

from tests.harness.claude import ASKS, DONE, NUDGE, STALLS, usage_limit
from tests.harness.home import finish
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

QUOTA = fail(429, "You've hit your usage limit. Try again in 2 hours.")
# It runs until the test writes to the pipe.
JOB = ("Bash", {"command": "cat pipe", "run_in_background": True})


def entries(home):
    return json.loads(home.heeler("inbox", "--json").stdout)["entries"]


@pytest.mark.parametrize(
    ("end", "doing"),
    [
        (end, doing)
        for end in ("SIGKILL", "SIGTERM", "tmux dies", "/exit", "/clear", "Ctrl-C")
        for doing in ("work", "wait")
        if (end, doing) != ("/clear", "work")  # Claude Code queues it behind the turn
    ],
)
def test_a_tui_that_ends_in_mid_task_is_lost_unless_the_human_ended_it(
    claude, model, home, end, doing
):
    model.script(call(plan("what was left")), QUOTA if doing == "wait" else say("", held=True))
    terminal = claude.tui()
    terminal.submit("first")
    model.wait_for(2)
    id = home.wait_for_session(state="waiting" if doing == "wait" else "working")["id"]
    if end.startswith("SIG"):
        os.kill(terminal.pid(), getattr(signal, end))
    elif end == "tmux dies":
        terminal.hang_up()
    elif end == "Ctrl-C":
        wait_until(lambda: terminal.press("C-c") or terminal.has_exited(), terminal.screen)
    else:
        terminal.submit(end)
    session = home.wait_for_session(id=id, attached=False)
    killed = end.startswith(("SIG", "tmux"))
    found = [(entry["kind"], entry["left"]) for entry in entries(home)]
    assert found == [("lost", ["what was left"])] * killed
    assert not (killed and "Escape" in json.dumps(session))


@pytest.mark.parametrize("doing", ["stream", "tool", "wait"])
@pytest.mark.parametrize("end", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_print_run_is_lost_to_any_signal_but_ctrl_c(claude, model, home, end, doing):
    home.heeler("install", "claude")
    home.run("mkfifo", "pipe")
    steps = {"stream": say("", held=True), "tool": call(bash("cat pipe"))}
    model.script(call(plan()), steps.get(doing, fail(500, "Please try again in 600s.")))
    log = home.write("debug.log", "")
    run = home.start("claude", "-p", "go", "--allowedTools", "Bash", "--debug-file", str(log))
    model.wait_for(2)
    if doing == "wait":
        wait_until(lambda: "$.prompt.submit (heeler)" in log.read_text())
    with (home.project / "pipe").open("w") if doing == "tool" else contextlib.nullcontext():
        run.send_signal(getattr(signal, end))
        finish(run)
    session = home.wait_for_session(attached=False)
    assert [entry["kind"] for entry in entries(home)] == ["lost"] * (end != "SIGINT")
    assert end == "SIGINT" or "Escape" not in json.dumps(session)


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGTERM])
def test_a_headless_wait_goes_on_through_a_restart_of_the_daemon(claude, model, home, outage):
    daemon = home.serve()
    model.script(QUOTA, DONE)
    run = claude.start_headless(options=["--wait", "8h"])
    home.wait_for_note("wait")
    until = home.wait_for_session(state="waiting")["until"]
    daemon.send_signal(outage)
    daemon.wait()
    if outage == signal.SIGTERM:  # after a crash, the adapter starts the next one
        home.serve()
    wait_until(lambda: home.daemon_log().count('"attached"') == 2, home.story)
    assert home.wait_for_session(state="waiting", attached=True)["until"] == until
    home.heeler("resume", "--all")
    assert (finish(run).returncode, len(model.requests)) == (0, 2)


def test_each_permission_prompt_is_shown_and_no_reply_to_it_answers_a_later_question(
    claude, model, home
):
    model.script(call(plan()), call(bash("mkdir one"), bash("mkdir two")), ASKS)
    terminal = claude.tui()
    terminal.submit("go")
    # Claude Code checks the two calls at once, so either prompt may come first.
    prompts = {f'Allow Bash {{"command":"mkdir {name}"}}?': name for name in ("one", "two")}
    while prompts:
        shown = wait_until(
            lambda: prompts.keys() & {s["detail"] for s in home.sessions()}, home.story
        )
        name = prompts.pop(shown.pop())
        assert home.heeler("reply", "my project", "yes, please").returncode == 1
        terminal.wait_for(f"╌\n mkdir {name}\n")
        claude.allow(terminal)
    home.wait_for_session(need="question")
    assert (len(model.requests), home.notes("prompt")) == (3, ["go"])


def test_a_question_dialog_is_shown_with_its_options(claude, model, home):
    options = [{"label": name, "description": f"Use {name}"} for name in ("Postgres", "SQLite")]
    question = {"question": "Which database?", "header": "Store", "multiSelect": False}
    model.script(call(("AskUserQuestion", {"questions": [question | {"options": options}]})))
    claude.tui().submit("go")
    home.wait_for_session(need="dialog")
    assert [(entry["detail"], entry["options"]) for entry in entries(home)] == [
        ("Which database?", ["Postgres", "SQLite"])
    ]


def test_a_refusal_stands_until_the_model_has_seen_it_and_closed_a_todo(claude, model, home):
    model.script(call(plan(), bash("mkdir refused"), bash("touch beside")), STALLS)
    assert (claude.print("go").returncode, len(model.requests)) == (10, 2)
    assert "mkdir refused" in entries(home)[0]["detail"]
    model.forget()
    model.script(
        call(plan("first", "second"), bash("mkdir refused")), call(update(1)), STALLS, ASKS
    )
    claude.print("go")
    assert [NUDGE in request.text for request in model.requests] == [False] * 3 + [True]


@pytest.mark.parametrize("headless", [True, False])
def test_a_server_left_running_hides_neither_a_stall_nor_the_check(claude, model, home, headless):
    home.configure("watchdog.silence_seconds = 10")
    home.run("mkfifo", "pipe")
    model.script(call(plan(), JOB), STALLS, call(update(1)), DONE)
    claude.begin(headless, "--allowedTools", "Bash", options=["--check", "true"])
    with (home.project / "pipe").open("w"):
        home.wait_for_session(state="verified")
        assert [NUDGE in request.text for request in model.requests] == [False] * 2 + [True] * 2


@pytest.mark.parametrize("headless", [True, False])
def test_a_job_that_the_model_waits_for_is_not_nudged_over(claude, model, home, headless):
    home.run("mkfifo", "pipe")
    waits = say("The build is running in the background. I'll report back when it ends.")
    model.script(call(plan(), JOB), waits, call(update(1)), DONE)
    claude.begin(headless, "--allowedTools", "Bash")
    home.wait_for_session(state="waiting", detail="it is waiting for background work")
    (home.project / "pipe").write_text("over")
    home.wait_for_session(state="claimed")
    assert (len(model.requests), home.notes("nudge")) == (4, [])


@pytest.mark.parametrize("headless", [True, False])
def test_a_subagent_is_not_nudged_over_whatever_the_model_says(claude, model, home, headless):
    helping = say("I have helped.", held=True)

    def either(request):
        return STALLS if "Plan accepted" in request.text else helping

    task = {"description": "help", "prompt": "help out", "run_in_background": True}
    model.script(call(plan(), ("Agent", task)), either, either, call(update(1)), DONE)
    claude.begin(headless)
    home.wait_for_session(state="waiting", detail="the agent's own subagent is at work")
    helping.release.set()
    home.wait_for_session(state="claimed")
    assert (len(model.requests), home.notes("nudge")) == (5, [])


def test_a_reply_that_the_users_hook_blocks_is_in_the_inbox(claude, model, home):
    blocks = {"type": "command", "command": "if grep -q forbidden; then exit 2; fi"}
    claude.settings(hooks={"UserPromptSubmit": [{"hooks": [blocks]}]})
    model.script(ASKS)
    claude.tui().submit("go")
    home.wait_for_session(need="question")
    home.heeler("reply", "my project", "forbidden words")
    last_words = home.wait_for_session(need="permission")["last_words"]
    assert ("not sent" in last_words, last_words.endswith("forbidden words")) == (True, True)


def test_a_limit_is_kept_by_account_where_the_sign_in_is_what_pays(claude, model, home):
    claude.subscribe()
    state = json.loads((home.path / ".claude.json").read_text())
    for id, env in (("ann", {}), ("bob", {}), ("bob", {"ANTHROPIC_API_KEY": "dummy"})):
        account = {"accountUuid": id, "organizationUuid": "acme"}
        home.write(".claude.json", state | {"oauthAccount": account})
        model.script(usage_limit(3600))
        claude.headless(env=env)
    wait_until(lambda: sum(not session["attached"] for session in home.sessions()) == 3)
    provider = f"quota at anthropic {model.origin.removeprefix('http://')}"
    accounts = {session["incident"].removeprefix(provider).strip() for session in home.sessions()}
    assert sorted(map(len, accounts)) == [0, 8, 8]
