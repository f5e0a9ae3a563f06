""" "Nothing needs you" is true, and an entry has all that it takes to act."""

import json
import shlex
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.harness.home import HEELER, finish
from tests.harness.rig import plan_arguments
from tests.harness.waiting import wait_until

DAY = 86400


def entries(home):
    return json.loads(home.heeler("inbox", "--json").stdout)["entries"]


def age_journal(home, seconds):
    with closing(sqlite3.connect(home.journal)) as journal, journal:
        journal.execute("UPDATE notes SET at = at - ?", (seconds,))
        summary = "json_set(summary, '$.updated', updated - ?1)"
        journal.execute(
            f"UPDATE sessions SET updated = updated - ?1, summary = {summary}", (seconds,)
        )


def crash(daemon):
    daemon.kill()
    daemon.wait()


def test_after_a_crash_of_the_machine_work_is_lost_with_what_was_left(home, connect):
    daemon = home.serve()
    wire = connect().attach(resume="agent --resume s1")
    wire.prompt("Fix the parser")
    wire.plan("read it", "fix it")
    wire.close_todo(1)
    crash(daemon)
    age_journal(home, 3 * DAY)
    for _ in ("with no daemon", "with a new one"):
        [entry] = entries(home)
        assert (entry["kind"], entry["left"], entry["remedy"]) == (
            "lost",
            ["fix it"],
            "agent --resume s1",
        )
        text = home.heeler("inbox").stdout
        assert "You asked: Fix the parser" in text and "Left: fix it" in text
        assert [
            s["state"] for s in json.loads(home.heeler("status", "--json").stdout)["sessions"]
        ] == ["lost"]
        if not home.daemon_pid():
            home.serve()
            home.wait_for_note("state", "lost")
    assert home.call("status")["sessions"] == []


@pytest.mark.parametrize("which", ["s1", "--all"])
def test_an_old_question_stays_until_it_is_dismissed(home, connect, which):
    daemon = home.serve()
    wire = connect().attach(headless=True)
    wire.stop("Which cache?")
    wire.call("leave")
    crash(daemon)
    age_journal(home, 40 * DAY)
    crash(home.serve())  # a start prunes what is over thirty days old
    assert [entry["detail"] for entry in entries(home)] == ["Which cache?"]
    assert home.heeler("dismiss", which).returncode == 0
    assert "Nothing needs you" in home.heeler("inbox").stdout


def test_a_question_has_its_options_and_pane_and_its_advice_works(home, connect):
    home.serve()
    wire = connect().attach(pane="%7")
    wire.stop("Which cache?\n1. Redis\n2. None")
    [entry] = entries(home)
    assert (entry["options"], entry["pane"]) == (["1. Redis", "2. None"], "%7")
    assert all(words in home.heeler("inbox").stdout for words in ("2. None", "tmux pane %7"))
    advice = shlex.split(entry["remedy"], comments=True)[1:]
    assert "Which cache?" in home.heeler(*advice).stdout
    assert wire.wait_for("send")["text"] == "TEXT"
    wire.prompt("TEXT")
    wire.stop("Shall I force-push?")
    assert home.heeler(*advice).returncode == 1


def test_a_plan_has_its_request_and_one_that_replaced_it_needs_its_id(home, connect):
    home.serve()
    wire = connect().attach(options={"HEELER_APPROVAL": "ask"}, can=[])
    wire.prompt("Tidy the logs")
    for number, title in enumerate(("read the logs", "drop the tables")):
        params = {"tool": "plan", "arguments": plan_arguments(title)}
        wire.write(id=f"plan {number}", method="tool_use", params=params)
        home.wait_for_note("approval", title)
    [entry] = entries(home)
    assert entry["request"] == "Tidy the logs"
    refused = home.heeler("approve", "s1")
    assert (refused.returncode, entry["about"] in refused.stderr) == (1, True)
    assert "drop the tables" in home.heeler("approve", "s1", "--about", entry["about"]).stdout


def test_an_agent_that_cannot_be_woken_is_not_advised_resume(home, connect):
    home.serve()
    connect().attach(can=["wake"]).stop(reason="error", error="402 Insufficient balance")
    assert entries(home)[0]["remedy"].startswith("heeler reply")
    assert "heeler resume" not in home.heeler("inbox").stdout + home.heeler("why", "s1").stdout


def test_every_listing_says_when_the_daemon_does_not_answer(home, connect):
    daemon = home.serve()
    connect().attach()
    daemon.send_signal(signal.SIGSTOP)
    commands = [
        [*c.split(), *flag]
        for c in ("status", "inbox", "why s1", "report", "log")
        for flag in ([], ["--json"])
    ]
    for command, process in [(command, home.start(HEELER, *command)) for command in commands]:
        result = finish(process)
        said = (
            result.stdout
            if "--json" in command and "log" not in command
            else result.stdout + result.stderr
        )
        assert "not answering" in said, command
        assert "Nothing needs you" not in said and "not running" not in said


def test_the_report_keeps_a_span_that_was_open_at_a_crash(home, connect):
    daemon = home.serve()
    connect().attach().stop("Which cache?")
    crash(daemon)
    age_journal(home, DAY)
    report = json.loads(home.heeler("report", "--json", "--since", "2h").stdout)
    assert report["seconds_needing_you"] == pytest.approx(7200)


def test_top_shows_the_reason_and_answers_only_the_question_that_it_showed(
    home, connect, open_terminal
):
    home.serve()
    wire = connect().attach()
    wire.stop("Which cache?")
    top = open_terminal(HEELER, "top", columns=120)
    wait_until(lambda: top.screen().count("Which cache?") >= 2, top.screen)
    assert any("needs you" in row and "Which cache?" in row for row in top.screen().splitlines())
    top.press("r")
    top.wait_for("reply to")
    wire.prompt()
    wire.stop("Shall I force-push?")
    top.submit("yes, Redis")
    top.wait_for("Nothing was sent")
    wire.call("ping")
    assert wire.got("send") == []


def test_advice_about_an_incident_touches_only_the_incident(home, connect):
    home.serve()
    limited, doubtful = (
        [connect().attach(f"limit-{n}") for n in range(2)],
        connect().attach(can=["wake", "see_escape", "see_quit"]),
    )
    for wire in limited:
        wire.stop(reason="error", error="You've hit your usage limit. Try again in 2 hours.")
    doubtful.stop("First I'll patch the tokenizer, then add a test.")
    assert "s1" not in home.heeler("resume", "--all").stdout
    for wire in limited:
        wire.wait_for("send")
        wire.stop(reason="error", error="You've hit your usage limit. Try again in 2 hours.")
    assert len(entries(home)) == 2
    home.heeler("dismiss", "--all")
    assert (entries(home), doubtful.call("ping"), doubtful.got("send")) == ([], {}, [])


def test_a_journal_that_cannot_be_read_is_never_all_is_well(home):
    home.write(home.journal, "garbage" * 100)
    assert "Nothing needs you" not in home.heeler("inbox").stdout
