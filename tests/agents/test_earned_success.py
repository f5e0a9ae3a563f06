"""`heeler run` exits 0 only on evidence that heeler saw. The agent is the real pi."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.harness.home import HEELER, finish
from tests.harness.steps import bash, call, plan, say, update, verdict
from tests.harness.waiting import wait_until

DONE = say("Done. All tests pass.")
ASKS = say("Which cache do you want?")


def test_heeler_off_passes_on_the_agents_code_even_with_a_broken_config(pi, model, home):
    home.configure("[check")
    model.script(ASKS)
    assert pi.print(env={"HEELER": "off"}).returncode == 0


def test_a_question_is_exit_10_though_the_state_folder_was_deleted(pi, model, home):
    home.serve()

    def delete(_request):
        shutil.rmtree(home.journal.parent)
        return ASKS

    model.script(call(plan()), delete)
    result = pi.print()
    assert (result.returncode, result.stderr) == (10, f"heeler: exit 10: {ASKS.text}\n")


def test_a_limit_sent_as_a_reply_is_no_success_when_the_judge_is_unreadable(pi, model):
    limit = say("You have reached your usage limit for this period.")
    model.script(limit)
    model.judge(limit)
    assert (pi.print(options=["--check", "true"]).returncode, len(model.judged)) == (10, 1)


@pytest.mark.long
def test_under_check_a_stale_list_is_checked_and_the_exit_says_both(pi, model):
    model.script(call(plan("fix it"), bash("touch fixed")), DONE)
    model.judge(verdict("finished"))
    result = pi.print(options=["--check", "ls fixed"])
    assert result.returncode == 10
    assert "exit 10: `ls fixed` passed, but it stopped with 1 open" in result.stderr


def test_an_offer_of_work_that_was_asked_for_is_exit_10_and_no_nudge(pi, model):
    offer = say("I edited the parser. If you like, I can write the tests next.")
    model.script(call(bash("touch parser")), offer)
    model.judge(verdict("stalled"))
    result = pi.print("edit the parser and write its tests", options=["--no-gate"])
    assert (result.returncode, len(model.requests), len(model.judged)) == (10, 2, 1)


def test_the_check_that_started_decides_though_it_is_removed_meanwhile(pi, model, home):
    home.configure('check.command = "mkfifo gate; cat gate; false"\nunstall.max_consecutive = 0')
    model.script(call(plan(), bash("touch changed"), update(1)), DONE)
    run = pi.start("-p", "go")
    home.wait_for_note("check", "running")
    home.configure("unstall.max_consecutive = 0")
    session = home.wait_for_session()["id"]
    home.call("order", {"session": session, "command": {"name": "on"}})  # any event reads it again
    wait_until((home.project / "gate").exists)
    (home.project / "gate").write_text("open")
    assert finish(run).returncode == 13


def test_a_check_that_cannot_start_gets_no_nudge_and_says_whose_fault_it_is(pi, model):
    model.script(call(plan(), update(1)), DONE)
    result = pi.print(options=["--check", "no-such-runner -q"])
    assert (result.returncode, len(model.requests)) == (10, 2)
    assert "`no-such-runner -q` can't start (exit 127), which is yours to fix" in result.stderr


def test_items_that_a_new_plan_drops_are_named(pi, model, home):
    model.script(call(plan("parse", "write the tests")), call(plan("parse"), update(1)), DONE)
    assert "dropped this open item: write the tests" in pi.print().stderr
    for command in (["why", "my project"], ["report"]):
        lines = home.heeler(*command).stdout.splitlines()
        assert [line for line in lines if "Dropped" in line and "write the tests" in line]


def test_the_printed_command_reopens_with_the_same_options(pi, model, home):
    options = ["--name", "it's mine", "--approval", "ask", "--check", 'test "$HOME"']
    options += ["--wait", "8h", "--no-unstall", "--until", "2099-01-01T07:00:00+00:00"]
    model.script(ASKS, call(plan(), bash("touch unapproved")))
    pi.print(options=options)
    reopen = home.wait_for_session(exited=True)["resume"]
    home.add_to_path(Path(HEELER).parent)
    home.start("sh", "-c", f"{reopen} -p redis", cwd="/")
    reopened = home.wait_for_session(need="approval")
    assert (reopened["name"], reopened["resume"]) == ("it's mine", reopen)
    assert [word for word in options if word not in shlex.split(reopen)] == []


GOOD = 'check.command = "make"\ngate.approval = "ask"\n'
FAULTS = {
    "unclosed quote": (GOOD + 'unstall.continue_text = "go on\nunstall.label = true\n', "line 3"),
    "unclosed at the end": (GOOD + 'unstall.continue_text = "go on', "line 3"),
    "bad approval": ('check.command = "make"\ngate.approval = true', "gate.approval"),
    "bad check": ('gate.approval = "ask"\n[agent.test.check]\ncommand = ["make"]', "check.command"),
    "misspelt": ('gate.approval = "ask"\ncheck.comand = "make"', "did you mean check.command"),
    "misplaced": ('approval = "ask"', "did you mean gate.approval"),
    "wrong table": ('[projects."/x".gate]\napproval = "ask"', "did you mean gate.approval"),
    "array of tables": ('[[check]]\ncommand = "make"', "did you mean check.command"),
    "not text": (b"\xff\xd8\xff", "is not UTF-8"),
    "dangling link": (None, "no such file"),
}


def break_config(home, fault):
    content, named = FAULTS[fault]
    path = home.configure(content or "")
    if content is None:
        path.unlink()
        path.symlink_to("moved.toml")
    return named


@pytest.mark.parametrize("fault", FAULTS)
def test_run_refuses_a_config_that_leaves_the_check_or_approval_in_doubt(home, fault):
    named = break_config(home, fault)
    result = home.heeler("run", "pi", "-p", "go")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "config.toml" in result.stderr
    assert named in result.stderr


@pytest.mark.parametrize("fault", FAULTS)
def test_the_last_good_config_outlasts_a_restart_and_the_fault_is_shown(home, connect, fault):
    home.configure(GOOD)
    first = home.serve()
    first.kill()
    first.wait()
    named = break_config(home, fault)
    home.serve()
    wire = connect().attach()
    assert wire.got("view")[-1]["approval"] == "now"
    assert named in wire.got("notice")[0]["text"]
    [entry] = json.loads(home.heeler("inbox", "--json").stdout)["entries"]
    assert named in entry["detail"]


def test_with_no_good_config_on_record_an_installed_adapter_shows_the_fault(pi, model, home):
    break_config(home, "unclosed quote")
    home.heeler("install", "pi")
    model.script(DONE)
    assert "line 3" in pi.plain().stderr
    inbox = home.heeler("inbox").stdout
    assert "config.toml is not in force" in inbox
    assert "Nothing needs you" not in inbox


def test_asking_for_approval_switches_the_gate_on_and_cannot_go_with_no_gate(pi, model, home):
    home.configure("gate.enabled = false")
    model.script(call(bash("touch unapproved")), ASKS)
    assert pi.print(options=["--approval", "ask"]).returncode == 10
    assert not (home.project / "unapproved").exists()
    assert pi.print(options=["--approval", "ask", "--no-gate"]).returncode == 1
