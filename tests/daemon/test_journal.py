import os
import resource
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.harness.home import HEELER
from tests.harness.rig import plan_arguments
from tests.harness.waiting import wait_until

SECRET = "sk-ant-api03-Zx81kQ0aB7cD9eF2gH4iJ6kL8mN0pQ2rS4"


def execute(home, sql):
    with closing(sqlite3.connect(home.journal)) as database, database:
        return database.execute(sql).fetchall()


def stopped(daemon):
    daemon.terminate()
    assert daemon.wait() == 0


def test_the_journal_is_private_and_masks_secrets(home, connect):
    daemon = home.serve()
    wire = connect().attach()
    wire.prompt(f"use {SECRET}")
    wire.call("tool_call", name="bash", summary=f"curl -H 'x-api-key: {SECRET}'")
    wire.call("tool_use", tool="plan", arguments=plan_arguments(reason=f"KEY={SECRET}"))
    wire.stop(f"Is {SECRET} right?", tail=[{"role": "tool", "text": SECRET}])
    files = list(home.journal.parent.glob("journal*"))
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    stopped(daemon)
    assert home.notes("prompt") == ["use [secret]"]
    assert SECRET.encode() not in home.journal.read_bytes()


def test_old_sessions_are_pruned_and_gone_ones_leave_memory(home, connect):
    daemon = home.serve()
    for id in ("old", "new"):
        connect().attach(id).close()
    wait_until(lambda: home.call("status")["sessions"] == [])
    stopped(daemon)
    execute(home, "UPDATE sessions SET updated = updated - 86400 * iif(id = 'old', 11, 9)")
    home.configure("[journal]\nkeep_days = 10")
    home.serve()
    wait_until(lambda: [session["id"] for session in home.sessions()] == ["new"])
    assert execute(home, "SELECT DISTINCT session FROM notes") == [("new",)]


def test_a_newer_journal_is_refused_and_untouched(home):
    stopped(home.serve())
    execute(home, "PRAGMA user_version = 99")
    before = home.journal.read_bytes()
    result = home.heeler("serve")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "newer heeler" in result.stderr
    assert (home.journal.read_bytes(), home.socket.exists()) == (before, False)
    assert "newer heeler" in home.heeler("status").stdout


def test_a_corrupt_journal_is_set_aside_and_lost_counts_wait_for_the_human(home, connect):
    garbage = b"not a database" * 500
    home.write(home.journal, garbage)
    home.serve()
    assert [path.read_bytes() for path in home.journal.parent.glob("*.corrupt-*")] == [garbage]
    assert "set aside" in home.heeler("status").stdout
    wire = connect().attach(snapshot={"again": True, "busy": True, "nudges": 2})
    wire.stop()
    assert wire.got("send") == []
    wire.prompt()
    wire.stop()
    assert len(wire.got("send")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit")
def test_with_a_full_disk_supervision_goes_on_from_memory_and_catches_up(home, connect):
    daemon = home.serve()
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, unlimited))
    wire = connect().attach()
    wire.prompt()
    wire.plan("kept in memory")
    wire.close()
    wire = connect().attach(snapshot={"again": True})
    assert wire.got("view")[-1]["todos"][0]["title"] == "kept in memory"
    assert "supervising from memory" in home.heeler("status").stdout
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wire.close_todo(1)
    assert home.call("status")["journal_problem"] == ""
    assert "kept in memory" in execute(home, "SELECT state FROM sessions")[0][0]


def test_with_a_read_only_journal_supervision_goes_on_from_memory(home, connect):
    stopped(home.serve())
    home.journal.chmod(0o400)
    before = home.journal.read_bytes()
    # Root may write to any file, unless it gives that power up.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    home.serve(*as_a_user, HEELER, "serve")
    wire = connect().attach()
    wire.prompt()
    assert wire.call("tool_call", name="bash")["block"]
    assert "supervising from memory" in home.heeler("status").stdout
    assert home.journal.read_bytes() == before


def test_the_list_that_the_model_gets_back_is_not_masked_but_what_is_shown_is(home, connect):
    daemon = home.serve()
    connect().attach().plan("Set SORT_KEY=created_at")
    stopped(daemon)
    assert "SORT_KEY=[secret]" in home.heeler("why", "s1").stdout
    home.serve()
    assert "SORT_KEY=created_at" in connect().attach().got("view")[-1]["passing"]


def test_a_session_that_resumes_while_the_journal_is_locked_keeps_its_list(home, connect):
    home.serve()
    older = connect().attach("older")
    older.plan("saved before")
    older.call("leave")
    with closing(sqlite3.connect(home.journal, isolation_level=None)) as other_program:
        other_program.execute("BEGIN EXCLUSIVE")
        connect().attach("newer").plan("saved meanwhile")
        assert home.call("status")["journal_problem"]
        assert connect().attach("older").got("view")[-1]["todos"][0]["title"] == "saved before"
    # Nothing else happens, and still the journal catches up, reasons included.
    home.wait_for_note("plan", "saved meanwhile")
    [(state,)] = execute(home, "SELECT state FROM sessions WHERE id = 'older'")
    assert "saved before" in state


def test_a_saved_list_that_cannot_be_read_is_not_replaced_by_an_empty_one(home, connect):
    daemon = home.serve()
    connect().attach().plan("saved before")
    stopped(daemon)
    execute(home, "UPDATE sessions SET state = replace(state, '\"Working\"', '\"Unheard of\"')")
    home.serve()
    connect().attach().stop("Which cache?")
    [(state, summary)] = execute(home, "SELECT state, summary FROM sessions")
    assert "saved before" in state
    assert "Which cache?" in summary


def test_a_live_session_is_masked_in_every_listing_but_its_commands_and_paths_are_not(
    home, connect
):
    home.serve()
    folder = "/srv/SORT_KEY=name"
    resume = f"cd {folder} && heeler run pi --session s1"
    wire = connect().attach(cwd=folder, project=folder, resume=resume)
    wire.prompt(f"use {SECRET}")
    wire.plan(f"try {SECRET}")
    wire.stop(f"Is {SECRET} right?")
    for _ in ("attached", "saved"):
        for command in (["inbox"], ["why", "s1"], ["status"], ["top", "--json"]):
            if command[0] == "top" and not home.call("status")["sessions"]:
                continue
            process = home.start(HEELER, *command)
            shown = process.stdout.readline() if command[0] == "top" else process.stdout.read()
            assert ("[secret]" in shown, SECRET[:16] in shown) == (True, False), shown
        [summary] = home.sessions()
        assert (summary["cwd"], summary["project"], summary["resume"]) == (folder, folder, resume)
        if summary["attached"]:
            wire.close()
            wait_until(lambda: not home.call("status")["sessions"])
