"""A throwaway HOME with an empty environment, and heeler inside it."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from supervisor import paths
from supervisor.daemon import listener
from supervisor.journal import reader
from tests.harness.waiting import PATIENCE, wait_until

HEELER = str(Path(sys.executable).with_name("heeler"))


class Home:
    def __init__(self):
        # Not pytest's tmp_path, which can be too long for a socket.
        self.path = Path(tempfile.mkdtemp(prefix="heeler-", dir="/tmp")).resolve()
        self.project = self.path / "my project"
        self.project.mkdir()
        self.socket = self.path / ".local/state/heeler/heeler.sock"
        self.journal = self.socket.with_name("journal.sqlite3")
        self.env = {"HOME": str(self.path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.terminals, self._processes = [], []

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure(self, toml):
        return self.write(".config/heeler/config.toml", toml)

    def log_in_with_these_variables(self):
        """For a run that heeler reopens from the login shell."""
        self.write(
            ".profile", "".join(f"export {k}={shlex.quote(v)}\n" for k, v in self.env.items())
        )

    def add_to_path(self, *folders):
        self.env["PATH"] = os.pathsep.join([*map(str, folders), self.env["PATH"]])

    def start(self, *command, env=None, **options):
        """A process that is ended with the home, if it still runs."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        defaults = {"cwd": self.project, "text": True, "start_new_session": True, **pipes}
        process = subprocess.Popen(command, env=self.env | (env or {}), **defaults | options)
        self._processes.append(process)
        return process

    def run(self, *command, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return finish(self.start(*command, **options), input)

    def heeler(self, *arguments, **options):
        return self.run(HEELER, *arguments, **options)

    def serve(self, *command, **options):
        """Start a daemon, and wait until it is ready."""
        with (self.path / "serve.log").open("a") as log:
            daemon = self.start(*command or (HEELER, "serve"), stdout=log, stderr=log, **options)
        wait_until(lambda: self.daemon_pid() == daemon.pid, self.daemon_log)
        return daemon

    def daemon_pid(self):
        """Of this home's daemon, whoever started it."""
        lock = paths.lock_file(self.socket)
        with contextlib.suppress(OSError, ValueError):
            pid = int(lock.read_text())
            state = subprocess.run(
                ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True
            ).stdout
            return pid if state.strip()[:1] not in (b"", b"Z") else None
        return None

    def daemon_log(self):
        logs = (self.path / "serve.log", self.socket.with_name("daemon.log"))
        return "".join(log.read_text() for log in logs if log.exists())

    def call(self, method, params=None):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(str(self.socket))
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(connection.makefile().readline())["result"]

    def sessions(self):
        """Attached sessions as they are now, and the others as they were saved."""
        live = []
        with contextlib.suppress(OSError, ValueError):
            live = self.call("status")["sessions"]
        return live + list(reader.summaries(self.journal, skip={s["id"] for s in live}))

    def wait_for_session(self, **fields):
        def found():
            return next((s for s in self.sessions() if fields.items() <= s.items()), None)

        return wait_until(found, self.story)

    def notes(self, kind=None):
        return [n["text"] for n in reader.records(self.journal, None) if kind in (None, n["kind"])]

    def wait_for_note(self, kind, text=""):
        return wait_until(
            lambda: next((n for n in self.notes(kind) if text in n), None), self.story
        )

    def story(self):
        notes = reader.records(self.journal, None)
        lines = [f"{n['kind']}: {n['text']}" for n in notes]
        lines += [f"now: {s['state']} {s['need']} {s['detail']}" for s in self.sessions()]
        return "\n".join([*lines, self.daemon_log()])

    def strays(self):
        """The processes of this home's runs, which are nobody's children here."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                is_ours = process.environ().get("HOME") == str(self.path)
                if is_ours and process.pid != self.daemon_pid():
                    found.append(process)
        return found

    def kill_strays(self):
        """All at once, as a power cut would."""
        while strays := self.strays():
            for end in (psutil.Process.suspend, psutil.Process.kill):
                for process in strays:
                    with contextlib.suppress(psutil.Error):
                        end(process)

    def close(self):
        # What outlives a terminal or a detached run may start another daemon.
        if self.terminals or any(self.journal.parent.glob("runs/*/output.log")):
            self.kill_strays()
        for process in self._processes:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                with contextlib.suppress(OSError):
                    pipe.close()
        # An adapter may have started a daemon that is not ready yet, and so has no pid on file.
        wait_until(self._end_daemon)
        shutil.rmtree(self.path, ignore_errors=True)

    def _end_daemon(self):
        try:
            with contextlib.suppress(FileNotFoundError), listener.exclusive(self.socket):
                pass
        except listener.AlreadyRunning:
            if pid := self.daemon_pid():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return False
        return True


def finish(process, input=None):
    stdout, stderr = process.communicate(input, timeout=2 * PATIENCE)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
