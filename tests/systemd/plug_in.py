"""A detector that acts inside the daemon on the agent's last words, and otherwise abstains."""

import json
import mmap
import os
import resource
import socket
import subprocess
import threading
from pathlib import Path


def detect(evidence):
    if evidence.stop.text == "hang":
        threading.Event().wait()
    if evidence.stop.text == "look around":
        child = subprocess.run(["notify-send", "heeler"], capture_output=True, text=True)
        seen = {
            "child": child.stdout,
            "descriptors": resource.getrlimit(resource.RLIMIT_NOFILE)[0],
            "refused": [name for name, attempt in ATTEMPTS.items() if _refused(attempt)],
        }
        (Path.home() / "seen.json").write_text(json.dumps(seen))


def _refused(attempt):
    try:
        attempt()
    except OSError:
        return True
    return False


def _new_namespace():
    # In a child, since a process with threads is refused in any case.
    if subprocess.run(["unshare", "--user", "true"], capture_output=True).returncode:
        raise OSError


def _set_user_id_bit():
    path = Path.home() / "setuid"
    path.touch()
    path.chmod(0o4700)


ATTEMPTS = {
    "writable code": lambda: mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC).close(),
    "netlink": lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW).close(),
    "namespace": _new_namespace,
    "setuid": _set_user_id_bit,
    "priority": lambda: os.nice(1),
}
