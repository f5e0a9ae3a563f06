"""status, inbox, why, log and report, on a night's worth of sessions."""

import json
import re

import pytest
from rich.cells import cell_len

from tests.harness.home import HEELER
from tests.harness.waiting import wait_until

HOSTILE = "\x1b]0;pwned\x07\x1b[31m[bold red]修复登录接口[/] $(touch pwned) " + "很长" * 60
LIMIT = "You've hit your usage limit. Try again in 2 hours."


@pytest.fixture
def night(home, connect):
    home.serve()
    wires = {}
    for name in ("busy", "done", "asks", "offers", "tired", "limit-1", "limit-2", "key-1", "key-2"):
        wire = wires[name] = connect().attach(f"id-{name}", cwd=f"/projects/{name}", branch="main")
        wire.prompt()
        wire.plan(HOSTILE if name in ("busy", "asks") else "first", "second")
    wires["busy"].stop()
    wires["busy"].prompt("continue", "heeler")
    wires["busy"].call("turn", tokens=1200)
    wires["busy"].close_todo(2)
    for name, words in (("done", "Done."), ("offers", "Done. Want me to also update the docs?")):
        wires[name].close_todo(1)
        wires[name].close_todo(2)
        wires[name].stop(words)
    wires["asks"].stop(f"{HOSTILE[:60]} Shall I drop the old tables?")
    for _ in range(4):
        wires["tired"].stop(reason="length")
    for n in "12":
        wires[f"limit-{n}"].stop(reason="error", error=LIMIT)
        wires[f"key-{n}"].stop(reason="error", error="402 Insufficient balance")
    return wires


def as_json(home, *arguments):
    return json.loads(home.heeler(*arguments, "--json").stdout)


def test_status_lists_those_that_need_the_human_first(home, night):
    states = [session["state"] for session in as_json(home, "status")["sessions"]]
    assert states == [*["needs_you"] * 3, "gave_up", *["waiting"] * 2, "working", *["claimed"] * 2]
    text = home.heeler("status").stdout
    for words in (
        "busy:main",
        "test acme/m1 · 1 nudge · judge: the session's model",
        "1/2 [bold",
        "waiting until",
        "gave up",
    ):
        assert words in text


@pytest.mark.parametrize("command", ["status", "inbox", "why asks", "report", "log asks"])
def test_a_listing_fits_80_columns_and_a_models_text_stays_text(
    home, night, open_terminal, command
):
    piped = home.heeler(*command.split()).stdout
    assert "\x1b" not in piped
    assert command == "report" or "[bold red]修复登录接口[/]" in piped
    assert command == "log asks" or max(map(cell_len, piped.splitlines())) <= 80
    home.env["NO_COLOR"] = "1"
    terminal = open_terminal(HEELER, *command.split(), columns=80, rows=100)
    wait_until(terminal.has_exited)
    assert max(map(cell_len, terminal.screen("-J").splitlines())) <= 80
    assert not re.search(r"\x1b\[3[0-8]", terminal.screen("-e"))


def test_the_inbox_has_one_entry_per_incident_and_no_courtesy_offer(home, night):
    entries = as_json(home, "inbox")["entries"]
    assert [(entry["kind"], entry["sessions"]) for entry in entries] == [
        ("question", ["id-asks"]),
        ("gave_up", ["id-tired"]),
        ("incident", ["id-limit-1", "id-limit-2"]),
        ("incident", ["id-key-1", "id-key-2"]),
    ]


def test_a_session_is_found_by_id_prefix_or_folder_and_an_ambiguous_name_lists_matches(home, night):
    assert "gave up after 3 nudges" in home.heeler("why", "id-t").stdout
    assert "heeler nudges at" in home.heeler("why", "limit-1").stdout
    ambiguous = home.heeler("why", "id-key")
    assert ambiguous.returncode == 1
    assert [line.split()[0] for line in ambiguous.stderr.splitlines()[1:]] in (
        ["id-key-1", "id-key-2"],
        ["id-key-2", "id-key-1"],
    )
    assert "no session is called" in home.heeler("why", "nobody").stderr


def test_the_report_works_with_the_daemon_stopped(home, night):
    home.heeler("stop")
    report = as_json(home, "report", "--since", "1h30m")
    assert report["tasks"] == {"claimed": 2}
    assert report["stalls"] == {"empty": 1, "truncated": 4, "quota": 2, "billing": 2}
    assert (report["nudges"], report["nudges_with_progress"], report["tokens_nudged"]) == (
        4,
        1,
        1200,
    )
    assert report["seconds_waiting"] > 0
    assert len(report["sessions"]) == 9
    assert "not running" in home.heeler("status").stdout


def test_log_follows(home, night):
    follower = home.start(HEELER, "log", "done", "-f", "--json", "-n", "1")
    assert json.loads(follower.stdout.readline())["kind"] == "outcome"
    night["done"].prompt("one more thing")
    assert [json.loads(follower.stdout.readline())["kind"] for _ in range(2)] == ["gate", "prompt"]


def test_top_as_json_streams_the_sessions_and_their_changes(home, night):
    lines = map(json.loads, home.start(HEELER, "top", "--json").stdout)
    assert len({next(lines)["id"] for _ in night}) == len(night)
    night["done"].prompt()
    assert next(lines).items() >= {"id": "id-done", "state": "working"}.items()


def test_resume_all_retries_what_a_fix_can_help_and_leaves_the_question(home, night):
    result = home.heeler("resume", "--all")
    assert "asks:main: It is waiting for an answer" in result.stdout
    for name in ("key-1", "key-2", "limit-1", "limit-2"):
        assert night[name].wait_for("send")["origin"] == "heeler"
    night["asks"].call("ping")
    assert night["asks"].got("send") == []


def test_a_pause_survives_a_restart(home, night, connect):
    assert home.heeler("pause", "--all").stdout.count("Paused") == 9
    home.heeler("stop")
    home.serve()
    wire = connect().attach("id-done", {"again": True})
    wire.prompt()
    wire.stop()
    assert wire.got("send") == []
    home.heeler("resume", "id-done")
    assert wire.wait_for("send")


def test_reply_says_so_when_the_agent_cannot_be_woken(home, connect):
    home.serve()
    wire = connect().attach(can=[], resume="agent --resume s1")
    wire.stop("Shall I?")
    for _ in ("attached", "gone"):
        result = home.heeler("reply", "s1", "-y is fine")
        assert result.returncode == 1
        assert "can't be woken" in result.stderr
        assert "agent --resume s1" in result.stderr
        wire.close()


@pytest.mark.parametrize("command", ["status", "inbox", "log", "report"])
def test_with_nothing_to_show_a_listing_says_so(home, command):
    result = home.heeler(command)
    assert (result.returncode, result.stderr) == (0, "")
    assert "No" in result.stdout


def test_client_commands_import_no_heavy_library(home):
    imported = home.heeler("status", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "click" in modules
    assert not modules & {"trio", "httpx", "rich", "textual", "msgspec"}


def test_completion_offers_commands_and_sessions(home, night):
    def complete(line):
        env = {"_HEELER_COMPLETE": "bash_complete", "COMP_WORDS": line}
        return home.heeler(env=env | {"COMP_CWORD": str(line.count(" "))}).stdout.split()

    assert complete("heeler inb") == ["plain,inbox"]
    assert complete("heeler reply ti") == ["plain,tired"]


def test_top_shows_pushed_changes_as_text_and_pauses(home, night, open_terminal):
    terminal = open_terminal(HEELER, "top", columns=80, rows=30)
    terminal.wait_for("9 sessions, 4 need you")
    terminal.wait_for("[bold red]修复")
    terminal.press("p")
    home.wait_for_session(id="id-asks", paused=True)
    night["asks"].prompt()
    terminal.wait_for("3 need you")
    home.heeler("stop")
    terminal.wait_for("the daemon is not running")
    terminal.press("q")
    wait_until(terminal.has_exited)
    assert "needs a terminal" in home.heeler("top").stderr
