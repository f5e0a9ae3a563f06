"""A check that never ends, with every sort of child, and a way to see which of them still run."""

import contextlib
import os

import psutil

from tests.harness.waiting import wait_until

# `timeout` and a shell's job control both move a child into a process group of its own.
SCRIPT = """\
echo $$ > "$1/shell"
sleep 600 & echo $! > "$1/child"
python3 -c 'import os, time; os.setpgid(0, 0); time.sleep(600)' & echo $! > "$1/own-group"
(python3 -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! > "$1/daemon")
env -i python3 -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! > "$1/no-environment"
(trap '' TERM HUP INT; exec sleep 600) & echo $! > "$1/deaf"
echo started; touch "$1.ready"; wait
"""


class EndlessCheck:
    def __init__(self, home):
        self._home, self._pids, self._processes = home, home.path / "pids", {}
        self._pids.mkdir()
        self.command = f"sh {home.write('check.sh', SCRIPT)} {self._pids}"

    def wait_until_started(self):
        wait_until(self._pids.with_suffix(".ready").exists, self._home.story)
        for file in self._pids.iterdir():
            self._processes[file.name] = psutil.Process(int(file.read_text()))
        for name in ("own-group", "daemon", "no-environment"):
            wait_until(lambda name=name: self._leads_a_group(name))
        assert len(self.alive()) == 6

    def runner(self):
        """The process that started the check."""
        parents = self._processes["shell"].parents()
        return next(parent for parent in parents if parent.name() not in ("sh", "dash", "bash"))

    def alive(self):
        found = []
        for name, process in self._processes.items():
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(name)
        return found

    def wait_until_gone(self, **options):
        wait_until(lambda: not self.alive(), self.alive, **options)

    def close(self):
        for process in self._processes.values():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def _leads_a_group(self, name):
        pid = self._processes[name].pid
        return os.getpgid(pid) == pid
