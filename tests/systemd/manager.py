"""A real systemd user manager, run as `nobody` in namespaces of its own."""

import contextlib
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.harness.home import HEELER, finish
from tests.harness.waiting import wait_until

HERE = Path(__file__).parent
PROJECT = HERE.parent.parent
NOBODY = 65534
UNSHARE = ("unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")
AS_NOBODY = (f"--setuid={NOBODY}", f"--setgid={NOBODY}")


@functools.cache
def obstacle():
    if not Path("/usr/lib/systemd/systemd").exists():
        return "systemd is not installed"
    if os.getuid():
        return "only root can give another user a manager"
    if missing := [p for p in ("unshare", "nsenter", "setpriv") if not shutil.which(p)]:
        return f"{missing[0]} is not installed"
    if not Path("/sys/fs/cgroup/systemd").is_dir():
        return "the stand-in cgroup tree needs a host with cgroup v1"
    return subprocess.run([*UNSHARE, "true"], capture_output=True, text=True).stderr


class Manager:
    """Process ids here are those of the namespace, and mean nothing outside it."""

    def __init__(self, home, config=".config", reads=()):
        if reason := obstacle():
            pytest.skip(f"no user manager: {reason}")
        self.home, self.log = home, []
        runtime = home.path / "run"
        runtime.mkdir(mode=0o700)
        home.env["XDG_RUNTIME_DIR"] = str(runtime)
        self.socket = runtime / "heeler/heeler.sock"
        self.units = home.path / config / "systemd/user"
        self._journald = socket.socket(socket.AF_UNIX)
        self._journald.bind(str(home.path / "journald.sock"))
        self._journald.listen()
        threading.Thread(target=self._collect_logs, daemon=True).start()
        self._hand_over()
        needed = sorted({Path(p).resolve() for p in (sys.base_prefix, sys.prefix, PROJECT, *reads)})
        self._box = home.start(
            *(*UNSHARE, "bash", HERE / "box.sh", *needed),
            env={"XDG_CONFIG_HOME": str(home.path / config)},
            stdin=subprocess.PIPE,
            umask=0o022,
        )
        wait_until(lambda: (runtime / "systemd/private").exists() or self._box.poll() is not None)
        assert self._box.poll() is None, self._box.stderr.read()

    def start(self, *command, **options):
        spaces = f"/proc/{self._box.pid}/ns"
        enter = (f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children", *AS_NOBODY)
        return self.home.start("nsenter", *enter, *command, **options)

    def run(self, *command, **options):
        return finish(self.start(*command, **options))

    def output(self, *command, **options):
        result = self.run(*command, **options)
        assert result.returncode == 0, (result.stderr, self.log)
        return result.stdout

    def heeler(self, *arguments, **options):
        return self.output(HEELER, *arguments, **options)

    def systemctl(self, *arguments):
        return self.output("systemctl", "--user", *arguments).strip()

    def show(self, name, unit="heeler.service"):
        return self.systemctl("show", "--value", f"--property={name}", unit)

    def wait_for(self, name, value, unit="heeler.service"):
        wait_until(lambda: self.show(name, unit) == value, lambda: self.log)

    def status(self, **options):
        return json.loads(self.heeler("service", "status", "--json", **options))

    def daemon(self, **options):
        """What the daemon says of itself, through the socket."""
        return json.loads(self.heeler("status", "--json", **options))["daemon"]

    def agent(self, *final_words):
        """An attached session, which stops with each of these and then stays."""
        agent = self.start(sys.executable, HERE / "agent.py", *final_words, stdin=subprocess.PIPE)
        assert agent.stdout.readline() == "attached\n", self.log
        return agent

    def write(self, name, content, mode=0o600):
        path = self.home.write(name, content)
        path.chmod(mode)
        self._hand_over()
        return path

    def expect_unit(self, name):
        """The stand-in cgroup tree makes no folder by itself."""
        group = f"/sys/fs/cgroup/systemd/app.slice/{name}"
        self.output("mkdir", group)
        self.output("ln", "-s", "/dev/null", f"{group}/cgroup.procs")

    def override(self, *settings):
        lines = "\n".join(["[Service]", *settings, ""])
        self.write(self.units / "heeler.service.d/override.conf", lines, 0o644)

    def close(self):
        self._box.stdin.close()
        self._box.wait()
        self._journald.shutdown(socket.SHUT_RDWR)
        self._journald.close()

    def _hand_over(self):
        for folder, _, files in os.walk(self.home.path):
            for name in (".", *files):
                with contextlib.suppress(FileNotFoundError):
                    os.lchown(Path(folder, name), NOBODY, NOBODY)

    def _collect_logs(self):
        """In journald's place. Only one daemon writes at a time."""
        with contextlib.suppress(OSError):
            while True:
                with self._journald.accept()[0] as stream, stream.makefile() as lines:
                    for line in lines:
                        self.log.append(line.rstrip("\n"))
