"""One daemon for each journal, whatever the shell, and whatever is deleted under it."""

import json
import shutil
import signal
import sys
from contextlib import closing

import pytest

from supervisor.journal import reader
from supervisor.wire.control import is_listening
from tests.harness.home import HEELER
from tests.harness.installs import require
from tests.harness.waiting import wait_until
from tests.harness.wire import Wire

CLIENT = """
from supervisor.client import Agent, Session
with Session("from a client", Agent("a")) as session:
    print(session.attached)
"""


@pytest.fixture
def login(home):
    """What a login adds to cron's environment."""
    (home.path / "run").mkdir()
    return {"XDG_RUNTIME_DIR": str(home.path / "run")}


@pytest.fixture
def runtime_socket(home):
    return home.path / "run/heeler/heeler.sock"


def pid_on(path):
    with closing(Wire(path)) as wire:
        return wire.call("hello", protocol=1)["pid"]


def pid_seen(home, env):
    return json.loads(home.heeler("status", "--json", env=env).stdout)["daemon"]["pid"]


def is_saved(home, id):
    return home.journal.exists() and id in [row["id"] for row in reader.summaries(home.journal)]


@pytest.mark.parametrize("started_by_login", [True, False])
def test_a_login_and_cron_share_one_daemon_whichever_started_it(home, login, started_by_login):
    starter, other = (login, {}) if started_by_login else ({}, login)
    daemon = home.serve(env=starter)
    assert pid_seen(home, other) == daemon.pid
    assert "already running" in home.heeler("serve", env=other).stderr
    assert home.run(sys.executable, "-c", CLIENT, env=other).stdout == "True\n"
    assert "from a client" in home.daemon_log()
    assert home.heeler("stop", env=other).stdout == "The daemon has stopped.\n"
    assert daemon.wait() == 0
    assert [p.name for p in home.path.rglob("heeler.*") if p.suffix == ".sock"] == []


def test_after_a_crash_a_link_to_the_dead_socket_is_replaced(home, login, runtime_socket):
    first = home.serve()
    home.heeler("serve", "--background", env=login)
    assert pid_on(runtime_socket) == first.pid
    first.kill()
    first.wait()
    second = home.serve(env=login)
    assert pid_on(runtime_socket) == pid_on(home.socket) == second.pid


@pytest.mark.parametrize("deleted", ["run", "run/heeler/heeler.sock", ".local"])
def test_the_daemon_listens_again_and_can_be_stopped(home, login, runtime_socket, deleted):
    daemon, path = home.serve(env=login), home.path / deleted
    with closing(Wire(runtime_socket).attach()) as attached:
        for _ in range(2):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            wait_until(lambda: is_listening(runtime_socket) and is_listening(home.socket))
            assert pid_on(runtime_socket) == pid_on(home.socket) == daemon.pid
            # The journal comes back after the sockets, and rmtree fails if a folder refills.
            wait_until(lambda: is_saved(home, "s1"))
        assert attached.plan()["checklist"]
    assert "already running" in home.heeler("serve").stderr
    assert home.heeler("stop", env=login).stdout == "The daemon has stopped.\n"
    assert daemon.wait() == 0


def test_a_shell_that_has_outlived_its_runtime_folder_finds_the_daemon(home):
    daemon, stale = home.serve(), {"XDG_RUNTIME_DIR": "/proc/no such folder"}
    assert pid_seen(home, stale) == daemon.pid
    assert home.run(sys.executable, "-c", CLIENT, env=stale).stdout == "True\n"


@pytest.mark.parametrize("pattern", ["journal.sqlite3", "journal.sqlite3*", "*"])
def test_a_deleted_journal_is_made_again_with_the_sessions_in_memory(home, connect, pattern):
    daemon = home.serve()
    connect().attach().plan("from before")
    for path in list(home.journal.parent.glob(pattern)):
        path.unlink()
    wait_until(lambda: is_saved(home, "s1"))
    daemon.kill()
    assert "from before" in home.heeler("why", "s1").stdout


def test_a_daemon_that_lost_the_journal_to_another_sends_its_agents_there(
    home, login, runtime_socket
):
    first = home.serve(env=login)
    first.send_signal(signal.SIGSTOP)
    shutil.rmtree(home.journal.parent)
    second = home.serve()
    first.send_signal(signal.SIGCONT)
    assert first.wait() == 0
    assert pid_on(runtime_socket) == pid_on(home.socket) == second.pid


def test_a_daemon_that_systemd_starts_takes_over_from_one_that_cron_started(
    home, login, runtime_socket
):
    from_cron = home.serve()
    runtime_socket.parent.mkdir()
    activate = require("systemd-socket-activate")
    variables = [f"--setenv={name}={value}" for name, value in (home.env | login).items()]
    activated = home.start(activate, f"--listen={runtime_socket}", *variables, HEELER, "serve")
    wait_until(runtime_socket.exists)
    wait_until(lambda: is_listening(runtime_socket))
    assert from_cron.wait() == 0
    assert pid_on(runtime_socket) == pid_on(home.socket) == activated.pid


BROKEN_ONCE = """
from actors.fleet.attention import Alerts

real = Alerts.observe
def observe(self, summary):
    if summary["id"] == "poison":
        raise RuntimeError("a bug")
    real(self, summary)
Alerts.observe = observe

from supervisor import api
api.serve()
"""


def test_a_crash_in_a_shared_actor_ends_neither_the_daemon_nor_a_session(home, connect):
    told = home.path / "told"
    home.write("bin/notify-send", f'#!/bin/sh\necho "$@" >> "{told}"\n').chmod(0o700)
    home.add_to_path(home.path / "bin")
    home.configure("notify.after_seconds = 0")
    home.serve(sys.executable, "-c", BROKEN_ONCE)
    for id in ("poison", "healthy"):
        wire = connect().attach(id)
        wire.prompt()
        wire.stop("Which cache?")
    wait_until(lambda: told.exists() and "healthy asks" in told.read_text())
    assert "shared task crashed" in home.daemon_log()
    assert "actor crashed" not in home.daemon_log()
    assert [session["need"] for session in home.sessions()] == ["question"] * 2


@pytest.mark.parametrize(("kind", "faulty"), [("nfs4", True), ("fuse.sshfs", True), ("xfs", False)])
def test_doctor_finds_a_journal_on_a_network_file_system(home, kind, faulty):
    mounts = [("/", "ext4"), (str(home.path), "autofs"), (str(home.path), kind)]
    pretend = f"""
import psutil, types
from supervisor.cli.main import main
psutil.disk_partitions = lambda all: [
    types.SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in {mounts}
]
main()"""
    checks = json.loads(home.run(sys.executable, "-c", pretend, "doctor", "--json").stdout)
    [journal] = [check for check in checks["checks"] if check["check"] == "journal"]
    assert (kind in journal["finding"], "XDG_STATE_HOME" in journal["fix"]) == (faulty, faulty)
