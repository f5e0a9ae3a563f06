"""What can be checked with no user manager, and what happens without one."""

import json
import socket
import sys

import pytest

from supervisor.problem import Problem
from supervisor.systemd import service
from tests.harness.home import HEELER
from tests.harness.installs import require


@pytest.fixture
def no_manager(home, monkeypatch):
    """A login with a runtime folder in which nothing listens."""
    runtime = home.path / "run"
    runtime.mkdir(mode=0o700)
    home.env["XDG_RUNTIME_DIR"] = str(runtime)
    home.socket = runtime / "heeler/heeler.sock"
    monkeypatch.setattr("os.environ", home.env)


@pytest.fixture
def written(home, no_manager):
    files = service.unit_files()
    return [home.write(path, text) for path, text in files.items()]


@pytest.mark.skipif(sys.platform != "linux", reason="systemd runs only on Linux")
@pytest.mark.parametrize("form", ["shipped", "written"])
def test_systemd_finds_no_fault_in_the_units(home, written, form):
    analyze = (require("systemd-analyze"), "--user")
    if form == "shipped":
        home.write(".local/bin/heeler", "#!/bin/sh\n").chmod(0o700)
        for path in written:
            path.write_text(service.shipped(path.name))
    verify = home.run(*analyze, "verify", "--recursive-errors=no", *written)
    assert (verify.returncode, "heeler" in verify.stderr) == (0, False), verify.stderr
    security = home.run(*analyze, "security", "--offline=true", "--threshold=65", written[1])
    assert security.returncode == 0, security.stdout


def test_a_path_with_a_line_break_cannot_add_a_setting(home, no_manager):
    home.env["XDG_STATE_HOME"] = "/state\nExecStartPre=/bin/true"
    with pytest.raises(Problem, match="can't hold"):
        service.unit_files()


def test_without_systemd_install_explains_and_writes_nothing(home):
    result = home.heeler("service", "install")
    assert result.returncode == 1
    assert "Agents start the daemon themselves" in result.stderr
    assert not (home.path / ".config").exists()
    status = json.loads(home.heeler("service", "status", "--json").stdout)
    assert (status["installed"], status["manager"], status["faults"]) == (False, False, [])


def test_units_with_no_manager_are_a_fault_but_autostart_and_stop_still_work(home, written):
    assert service.installed()
    [(fault, _)] = service.faults()
    assert "out of reach" in fault
    daemon = home.serve(HEELER, "serve", "--background")
    assert home.heeler("stop").stdout == "The daemon has stopped.\n"
    assert daemon.wait(60) == 0
    assert "nothing was stopped" in home.heeler("service", "uninstall").stdout
    assert not service.installed()


def test_a_daemon_that_an_agent_starts_does_not_speak_for_the_agents_unit(home):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unit:
        unit.bind(str(home.path / "notify"))
        unit.setblocking(False)
        home.serve(HEELER, "serve", "--background", env={"NOTIFY_SOCKET": unit.getsockname()})
        with pytest.raises(BlockingIOError):
            unit.recv(100)
