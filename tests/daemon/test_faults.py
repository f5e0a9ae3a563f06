"""One session's trouble stays its own, and the daemon keeps its socket."""

import os
import resource
import signal
import socket
import sys
from pathlib import Path

import pytest

from supervisor.client import Agent, Session
from tests.harness.home import HEELER, finish
from tests.harness.waiting import wait_until

SABOTAGED = """
from actors.gate import actor
from actors.messages.events import ToolCall

real = actor.step
def step(state, told):
    if told.moment.event == ToolCall("boom"):
        raise RuntimeError("a bug")
    return real(state, told)
actor.step = step

from supervisor import api
api.serve()
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc or prlimit")


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def test_a_crashed_actor_restarts_from_its_state_and_the_third_crash_gives_up(home, connect):
    home.serve(sys.executable, "-c", SABOTAGED)
    victim, bystander = connect().attach("victim"), connect().attach("bystander")
    for wire in (victim, bystander):
        wire.prompt()
    for _ in range(2):
        assert "error" in victim.request("tool_call", name="boom")
        assert victim.call("tool_call", name="bash")["block"]
    victim.request("tool_call", name="boom")
    assert victim.wait_for("detach")["retry"] is False
    home.wait_for_session(id="victim", state="unsupervised")
    assert bystander.call("tool_call", name="bash")["block"]


@linux
@pytest.mark.parametrize(
    "message",
    [
        {"id": 1, "method": "status"},
        {"method": "prompt", "params": {"origin": "human"}},
        {"id": 1, "method": "x" * 2**20},
    ],
    ids=["never-reads", "floods", "huge-lines"],
)
def test_a_client_that_never_reads_or_floods_is_dropped_in_bounded_memory(home, connect, message):
    daemon = home.serve()
    rude, polite = connect().attach("rude"), connect().attach("polite")
    polite.prompt()
    before, dropped = peak_megabytes(daemon.pid), False
    try:
        for _ in range(100 if len(message["method"]) > 100 else 200_000):
            rude.write(**message)
    except ConnectionError:
        dropped = True
    assert dropped == (len(message["method"]) < 100)
    assert polite.call("tool_call", name="bash")["block"]
    assert peak_megabytes(daemon.pid) - before < 40


def test_a_second_daemon_exits_and_a_stale_socket_is_replaced(home, connect):
    first = home.serve()
    second = home.heeler("serve")
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "already running" in second.stderr
    assert connect().call("hello", protocol=1)["pid"] == first.pid
    first.kill()
    first.wait()
    assert home.socket.exists()
    assert home.serve().pid == connect().call("hello", protocol=1)["pid"]
    assert home.socket.stat().st_mode & 0o777 == 0o600


def test_fifty_starts_at_once_leave_one_daemon(home):
    starts = [home.start(HEELER, "serve", "--background") for _ in range(50)]
    wait_until(lambda: [start.poll() for start in starts].count(0) == 49)
    assert [start.pid for start in starts if start.poll() is None] == [wait_until(home.daemon_pid)]


def test_stop_ends_a_frozen_daemon_and_removes_its_socket(home):
    daemon = home.serve()
    daemon.send_signal(signal.SIGSTOP)
    assert home.heeler("stop").stdout == "The daemon has stopped.\n"
    assert (daemon.wait(), home.socket.exists()) == (-signal.SIGKILL, False)
    assert "not running" in home.heeler("stop").stdout


@linux
def test_the_daemon_recovers_when_descriptors_run_out(home, connect):
    daemon = home.serve()
    first = connect().attach()
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (40, 40))
    crowd = [connect() for _ in range(60)]
    wait_until(lambda: "can't accept" in home.daemon_log())
    assert first.plan()["checklist"]
    for wire in crowd:
        wire.close()
    assert connect().call("ping") == {}


@pytest.mark.skipif(os.getuid() != 0, reason="only root can be another user")
class TestAnotherUser:
    def test_cannot_connect_even_if_the_files_modes_allow_it(self, home):
        home.serve()
        home.socket.chmod(0o666)
        for folder in (home.path, *(p for p in home.socket.parents if home.path in p.parents)):
            folder.chmod(0o755)
        with socket.socket(socket.AF_UNIX) as stranger:
            os.seteuid(12345)
            try:
                stranger.connect(str(home.socket))
            finally:
                os.seteuid(0)
            assert b"not your daemon" in stranger.recv(1000)
            assert stranger.recv(1000) == b""

    def test_owning_the_folder_is_refused_by_the_daemon_the_cli_and_the_client(self, home):
        home.serve()
        os.chown(home.socket.parent, 12345, -1)
        for command in ("serve", "status"):
            assert "belongs to another user" in finish(home.start(HEELER, command)).stderr
        notices = []
        with Session("s", Agent("a"), socket=home.socket, notice=notices.append) as session:
            assert not session.attached
        assert "belongs to another user" in notices[0]
