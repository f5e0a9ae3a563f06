"""Months of sessions, and long lists. What they cost in time is in the benchmark."""

import json
import socket
import time
from contextlib import closing

import pytest
import trio

from supervisor.journal import database, housekeeping, reader
from supervisor.journal.store import Store
from supervisor.journal.writer import Journal
from tests.harness.journals import DAY, released_journal
from tests.harness.waiting import wait_until


def count(path, table):
    return reader.query(path, f"SELECT count(*) FROM {table}")[0][0]


def size(home):
    return sum(path.stat().st_size for path in home.journal.parent.glob("journal.sqlite3*"))


def test_expired_sessions_go_and_the_file_and_its_wal_shrink(home, connect):
    released_journal(home.journal, expired=3000, recent=5)
    before = size(home)
    home.serve()
    assert connect().attach("early").plan()["checklist"]
    wait_until(lambda: size(home) < before / 10, home.daemon_log)
    sessions = {"early", *(f"recent-{n}" for n in range(5))}
    for table, column in (("sessions", "id"), ("notes", "session"), ("names", "session")):
        wait_until(
            lambda sql=f"SELECT {column} FROM {table}": (
                {id for (id,) in reader.query(home.journal, sql)} == sessions
            )
        )


@pytest.fixture
async def journal(home, nursery):
    released_journal(home.journal, expired=1000, recent=1000)
    journal = Journal(home.journal)
    await nursery.start(journal.run)
    return journal


async def test_a_session_that_loads_meanwhile_waits_for_one_step_at_most(journal):
    left = []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(housekeeping.tidy, journal, time.time() - 30 * DAY)
        while 1000 not in left:
            left.append(await journal.ask(lambda store: count(store.path, "sessions")))
    steps = [before - after for before, after in zip([2000, *left], left, strict=False)]
    assert max(steps) <= housekeeping.SESSIONS_A_STEP


async def test_rewriting_an_old_file_gives_way_and_is_done_later(journal, monkeypatch):
    monkeypatch.setattr(housekeeping, "REWRITE_SECONDS", 0)
    monkeypatch.setattr(housekeeping, "REWRITE_AGAIN_SECONDS", 0)
    shrinkable = []

    def awaited(_):
        shrinkable.append(reader.query(journal.path, "PRAGMA auto_vacuum") != [(0,)])
        return len(shrinkable) < 3

    monkeypatch.setattr(Journal, "awaited", property(awaited))
    await housekeeping.tidy(journal, time.time() - 30 * DAY)
    assert shrinkable[:3] == [False] * 3
    assert reader.query(journal.path, "PRAGMA freelist_count") == [(0,)]
    assert (count(journal.path, "sessions"), journal.problem) == (1000, "")


async def test_a_file_that_can_shrink_does_so_each_time(journal):
    await housekeeping.tidy(journal, time.time() - 30 * DAY)
    before = journal.path.stat().st_size
    await housekeeping.tidy(journal, time.time() + 1)
    assert journal.path.stat().st_size < before / 10


@pytest.mark.parametrize("name", ["recent-7", "task-recent-7", "shop", "recent-", "nobody"])
def test_finding_a_session_takes_no_more_work_in_a_journal_ten_times_the_size(
    tmp_path, monkeypatch, name
):
    open_to_read, instructions = database.open_to_read, []

    def counting(path):
        connection = open_to_read(path)
        connection.set_progress_handler(lambda: instructions.append(path), 1)
        return connection

    found = {}
    for sessions in (300, 3000):
        released_journal(path := tmp_path / str(sessions), recent=sessions)
        with closing(Store(path)) as store:
            store.open()
        monkeypatch.setattr(database, "open_to_read", counting)
        found[path] = len(list(reader.called(path, name)))
        monkeypatch.undo()
    small, large = (instructions.count(path) for path in found)
    assert large < 10_000 and (large <= small or name == "recent-7")
    assert all(found.values()) == (name != "nobody")


@pytest.mark.parametrize("opened", [False, True])
def test_an_old_session_is_found_by_id_or_name_and_a_common_name_is_refused(home, opened):
    released_journal(home.journal, recent=300)
    if opened:
        home.serve()
    for name in ("recent-12", "task-recent-12"):
        assert json.loads(home.heeler("why", "--json", name).stdout)["id"] == "recent-12"
    assert "matches 100 or more sessions" in home.heeler("why", "shop").stderr
    assert "task-recent…" in home.heeler("log").stdout


def test_a_session_answers_to_its_present_name_only(home, connect):
    home.serve()
    for name in ("first", "second"):
        connect().attach(options={"HEELER_NAME": name}).call("leave")
    assert [home.heeler("why", name).returncode for name in ("first", "second")] == [1, 0]
    assert list(reader.called(home.journal, "first")) == []


def test_status_and_watch_work_with_many_of_the_longest_lists(home, connect):
    home.serve()
    titles = [f"{n:03}" + "长" * 497 for n in range(100)]
    wires = [connect().attach(f"s{n}") for n in range(70)]
    for wire in wires:
        wire.plan(*titles)
    status = json.loads(home.heeler("status", "--json").stdout)
    assert (status["problems"], len(status["sessions"])) == ([], 70)
    assert all(session["attached"] for session in status["sessions"])
    watcher = connect()
    watcher.write(id=1, method="watch")
    watcher.socket.recv(1, socket.MSG_PEEK)
    wires[0].close_todo(1)
    assert len(watcher.response()["result"]["sessions"]) == 70
    assert watcher.wait_for("session")["id"] == "s0"


@pytest.mark.parametrize(
    ("todos", "title", "refusal"), [(201, "x", "200 items"), (1, "x" * 501, "500 characters")]
)
def test_a_list_from_an_agents_files_has_limits(home, connect, todos, title, refusal):
    def history(todos, title):
        items = [{"id": n + 1, "title": title, "status": "pending"} for n in range(todos)]
        return {"checklist": {"todos": items, "nextId": todos + 1}}

    home.serve()
    wire = connect().attach(snapshot={"history": history(200, "x" * 500)})
    assert refusal in wire.request("history", **history(todos, title))["error"]["message"]
    assert len(wire.got("view")[-1]["todos"]) == 200
    snapshot, agent = {"history": history(todos, title)}, {"name": "test"}
    refused = connect().request("attach", protocol=1, session="s2", agent=agent, snapshot=snapshot)
    assert refusal in refused["error"]["message"]
