"""A real terminal: one tmux server of its own for each."""

import itertools
import shlex
import subprocess

from tests.harness.installs import require
from tests.harness.waiting import wait_until

numbers = itertools.count()


class Terminal:
    def __init__(self, home, *command, columns=100, rows=40):
        self._tmux = [require("tmux"), "-u", "-S", str(home.path / f"tmux{next(numbers)}")]
        self._env = home.env
        size = ["-x", str(columns), "-y", str(rows), "-c", str(home.project)]
        config = home.write("tmux.conf", "set -g escape-time 0\nset -g remain-on-exit on\n")
        self._run("-f", str(config), "new-session", "-d", *size, "exec " + shlex.join(command))

    def screen(self, *options):
        return self._run("capture-pane", "-p", *options)

    def wait_for(self, text):
        wait_until(lambda: text in self.screen(), self.screen)

    def wait_until_gone(self, text):
        wait_until(lambda: text not in self.screen(), self.screen)

    def press(self, *keys):
        self._run("send-keys", *keys)

    def type(self, text):
        self._run("send-keys", "-l", "--", text)

    def submit(self, text):
        before = self.screen().count(text)
        self.type(text)
        wait_until(lambda: self.screen().count(text) > before, self.screen)
        self.press("Enter")

    def has_exited(self):
        return self._run("display-message", "-p", "#{pane_dead}").strip() == "1"

    def pid(self):
        return int(self._run("display-message", "-p", "#{pane_pid}"))

    def hang_up(self):
        self._run("kill-server")

    def close(self):
        pid = self._run("display-message", "-p", "#{?pane_dead,,#{pane_pid}}").strip()
        if pid:
            subprocess.run(["kill", "-KILL", "--", f"-{pid}"], capture_output=True)
        self._run("kill-server")

    def _run(self, *arguments):
        done = subprocess.run([*self._tmux, *arguments], env=self._env, capture_output=True)
        return done.stdout.decode(errors="replace")
