"""The units and `heeler service` under a real user manager."""

import json
import shlex

import pytest

from tests.harness.home import HEELER
from tests.harness.steps import verdict
from tests.harness.waiting import wait_until
from tests.systemd.manager import HERE, Manager

pytestmark = pytest.mark.long

ONE_SESSION = "Sessions: 1 attached, 0 need you"


@pytest.fixture
def manager(home, request):
    manager = Manager(home, getattr(request, "param", ".config"))
    yield manager
    manager.close()
    print(*manager.log, sep="\n")


def plug_in(manager):
    """Returns the setting that loads plug_in.py into the daemon."""
    manager.write("site/probe-1.dist-info/METADATA", "Name: probe\nVersion: 1\n")
    entry = "[heeler.detectors]\nprobe = probe:detect\n"
    manager.write("site/probe-1.dist-info/entry_points.txt", entry)
    module = manager.write("site/probe.py", (HERE / "plug_in.py").read_text())
    return f"Environment=PYTHONPATH={module.parent}"


def faults(manager):
    return [entry["fault"] for entry in manager.status()["faults"]]


def test_install_takes_over_a_running_daemon_and_its_agents_and_uninstall_undoes_it(manager):
    manager.agent()  # it starts a daemon of its own
    before = manager.daemon()["pid"]
    said = manager.heeler("service", "install")
    assert "took over" in said
    assert "loginctl enable-linger" in said
    manager.wait_for("StatusText", ONE_SESSION)
    status = manager.status()
    assert before != status["pid"] == manager.daemon()["pid"]
    assert (status["enabled"], status["faults"]) == (True, [])
    assert f"status   {ONE_SESSION}" in manager.heeler("service", "status")
    assert any(line.startswith("<6>attached session='under-systemd'") for line in manager.log)

    manager.heeler("service", "uninstall")
    assert list(manager.units.iterdir()) == []
    assert not manager.socket.exists()
    assert manager.show("LoadState", "heeler.socket") == "not-found"


def test_stop_ends_the_socket_too_and_the_next_agent_has_systemd_start_the_daemon(manager):
    manager.heeler("service", "install")
    folder = manager.socket.parent.stat()
    assert manager.heeler("stop") == "The daemon has stopped.\n"
    assert manager.show("ActiveState", "heeler.socket") == "inactive"
    assert not manager.socket.exists()
    assert faults(manager) == []

    manager.agent()
    manager.wait_for("StatusText", ONE_SESSION)
    assert manager.socket.stat().st_mode & 0o777 == 0o600
    assert folder.st_mode & 0o777 == 0o700
    assert manager.socket.parent.stat().st_ino == folder.st_ino  # containers have it mounted


def test_a_connection_starts_the_daemon_and_a_lost_socket_is_put_back(manager):
    manager.heeler("service", "install")
    manager.systemctl("stop", "heeler.service")
    assert manager.socket.is_socket()
    assert manager.daemon()["pid"] == int(manager.show("MainPID"))

    manager.socket.unlink()
    wait_until(manager.socket.exists)
    assert manager.daemon()["pid"] == int(manager.show("MainPID"))
    manager.output("bash", "-c", f"kill -9 {manager.show('MainPID')}")
    manager.wait_for("NRestarts", "1")
    manager.wait_for("ActiveState", "active")
    assert manager.daemon()["pid"] == int(manager.show("MainPID"))

    manager.systemctl("stop", "heeler.service")
    assert faults(manager) == [f"{manager.socket} has been removed"]
    manager.heeler("serve", "--background")
    assert manager.daemon()["pid"] == int(manager.show("MainPID"))


def test_a_daemon_with_its_own_socket_and_journal_is_none_of_systemds_business(manager, home):
    manager.heeler("service", "install")
    pid, other = manager.show("MainPID"), {"HEELER_SOCKET": str(home.path / "other.sock")}
    other["XDG_STATE_HOME"] = str(home.path / "other")
    daemon = manager.start(HEELER, "serve", "--background", env=other)
    wait_until((home.path / "other.sock").exists)
    manager.heeler("stop", env=other)
    assert daemon.wait(60) == 0
    assert manager.show("MainPID") == pid


def test_a_killed_daemon_is_restarted_with_no_client_to_ask_for_it(manager):
    manager.heeler("service", "install")
    manager.output("bash", "-c", f"kill -9 {manager.show('MainPID')}")
    manager.wait_for("NRestarts", "1")
    assert manager.daemon()["pid"] == int(manager.show("MainPID"))


def test_a_blocked_event_loop_is_restarted_and_the_log_says_where_it_hung(manager):
    manager.override("WatchdogSec=2", plug_in(manager))
    manager.heeler("service", "install")
    # The watchdog is fed while all is well: for longer than it would wait.
    started = int(manager.show("ActiveEnterTimestampMonotonic"))
    wait_until(lambda: int(manager.show("WatchdogTimestampMonotonic")) > started + 2e6)
    assert manager.show("NRestarts") == "0"

    manager.agent("hang")
    manager.wait_for("NRestarts", "1")
    wait_until(lambda: any("probe.py" in line and "in detect" in line for line in manager.log))


def test_hardening_takes_effect_and_spares_the_judge_its_credential_and_a_child(
    manager, home, model
):
    key = manager.write("judge key", "from-the-credential\n")
    url = model.url.replace("127.0.0.1", "localhost")  # so that a name is resolved
    manager.write(".config/heeler/config.toml", f'[judge]\nurl = "{url}"\nmodel = "j"')
    script = "#!/bin/sh\ngrep -E '^(Umask|NoNewPrivs|Seccomp):' /proc/self/status\n"
    child = manager.write("bin/notify-send", script, 0o700)
    manager.override(
        f"LoadCredential=judge-key:{key}",
        f"Environment=PATH={child.parent}:/usr/bin:/bin",
        plug_in(manager),
    )
    manager.heeler("service", "install")
    model.judge(verdict("stalled"))

    assert manager.agent("look around").stdout.readline() == "nudged\n", home.story()
    assert model.judged[0].headers["authorization"] == "Bearer from-the-credential"
    seen = json.loads((home.path / "seen.json").read_text())
    assert seen["child"].split() == ["Umask:", "0077", "NoNewPrivs:", "1", "Seccomp:", "2"]
    assert seen["refused"] == ["writable code", "netlink", "namespace", "setuid", "priority"]
    assert seen["descriptors"] > 1024


@pytest.mark.parametrize("name", ["50%h of $HOME ${x} 号", 'it\'s "a\\b" %h $HOME'])
def test_odd_paths_and_folders_that_only_the_shell_knows_reach_the_daemon(manager, home, name):
    script = f'#!/bin/sh\ntouch "$0.ran"\nexec {shlex.quote(HEELER)} "$@"\n'
    command = manager.write(f"{name}/heeler", script, 0o700)
    folder = command.parent
    manager.write(folder / "config/heeler/config.toml", "[gate]\nmisspelt = 1")
    env = {
        "HEELER_COMMAND": str(command),
        "HEELER_SOCKET": str(folder / "s.sock"),
        "XDG_CONFIG_HOME": str(folder / "config"),
        "XDG_STATE_HOME": str(folder / "state"),
    }
    manager.heeler("service", "install", env=env)
    daemon = manager.daemon(env=env)
    assert (folder / "heeler.ran").exists()
    assert daemon["journal"] == str(folder / "state/heeler/journal.sqlite3")
    assert "misspelt" in daemon["config_problems"][0]
    assert (folder / "s.sock.lock").read_text().strip() == manager.show("MainPID")
    assert not manager.socket.parent.exists()
    manager.heeler("stop", env=env)
    assert manager.show("ActiveState", "heeler.socket") == "inactive"


@pytest.mark.parametrize("manager", ["my $config 号"], indirect=True)
def test_the_units_go_where_the_manager_looks_for_them(manager):
    manager.heeler("service", "install")
    assert manager.show("FragmentPath") == str(manager.units / "heeler.service")


def test_a_first_install_that_cannot_start_leaves_no_units(manager):
    broken = manager.write("broken", "#!/bin/sh\nexit 3\n", 0o700)
    result = manager.run(HEELER, "service", "install", env={"HEELER_COMMAND": str(broken)})
    assert result.returncode == 1
    assert "journalctl --user -u heeler" in result.stderr
    assert list(manager.units.iterdir()) == []
    assert not manager.socket.exists()


def test_faults_are_named_and_installing_again_mends_them(manager):
    manager.heeler("service", "install")
    manager.systemctl("disable", "heeler.socket")
    unit = manager.units / "heeler.service"
    text = unit.read_text().replace(HEELER, "/moved/heeler")
    unit.write_text(text.replace("Restart=on-failure", "Restart=no"))
    manager.systemctl("daemon-reload")
    manager.run("systemctl", "--user", "restart", "heeler.service")
    assert faults(manager) == [
        "heeler.service was edited, or is for another heeler or other folders",
        "heeler.socket does not start at login",
        "the service has failed",
    ]
    manager.heeler("service", "install")
    assert faults(manager) == []


def test_a_masked_unit_is_left_alone(manager):
    manager.systemctl("mask", "heeler.service")
    result = manager.run(HEELER, "service", "install")
    assert "systemctl --user unmask heeler.service" in result.stderr
    assert [path.name for path in manager.units.iterdir()] == ["heeler.service"]


def test_after_systemd_has_given_up_the_next_agent_starts_the_service_again(manager):
    settings = "[Unit]\nStartLimitBurst=1\n"
    manager.write(manager.units / "heeler.service.d/limit.conf", settings, 0o644)
    manager.heeler("service", "install")
    manager.output("bash", "-c", f"kill -9 {manager.show('MainPID')}")
    manager.wait_for("ActiveState", "failed", "heeler.socket")
    assert faults(manager) == ["the service has failed"]
    manager.agent()
    manager.wait_for("StatusText", ONE_SESSION)
