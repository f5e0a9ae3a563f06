"""The targets on this machine: the desktop, and `notify.command`."""

import html
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import trio

from actors.notifications.notification import PART_CHARS, Notification
from supervisor.notify.target import Target
from supervisor.plain import one_line, plain
from supervisor.problem import Problem

# The text arrives as arguments, so none of it is read as script.
APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


class Desktop(Target):
    name, pace = "desktop", (1, 0)
    # A server often has the program, but no desktop for it to reach.
    insists = False

    @staticmethod
    def is_there() -> bool:
        return bool(shutil.which("osascript" if sys.platform == "darwin" else "notify-send"))

    async def send(self, notification: Notification) -> str:
        title, body = one_line(notification.title), one_line(notification.brief)
        if sys.platform == "darwin":
            await _run(["osascript", "-e", APPLESCRIPT, title, body])
        else:
            # notify-send expands backslashes in the body, and the desktop reads it as markup.
            literal = html.escape(body, quote=False).replace("\\", "\\\\")
            await _run(["notify-send", "--app-name=heeler", "--", title, literal])
        return ""


class Program(Target):
    name = "command"

    def __init__(self, command: str, folder: Path) -> None:
        super().__init__(command)
        self._command, self._folder = command, folder

    async def send(self, notification: Notification) -> str:
        body = notification.text(lambda text: len(text) <= PART_CHARS)
        text = f"{one_line(notification.title)}\n\n{plain(body)}\n"
        await _run(["/bin/sh", "-c", self._command], text, self._folder)
        return ""


async def _run(command: list[str], text: str = "", folder: Path | None = None) -> None:
    """What it prints is not read, since that may hold its own tokens."""

    async def kill(process: trio.Process) -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    try:
        await trio.run_process(
            command,
            stdin=text.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            start_new_session=True,
            deliver_cancel=kill,
        )
    except subprocess.CalledProcessError as error:
        raise Problem(f"it exited with {error.returncode}") from None
    except OSError as error:
        raise Problem(f"it can't be started: {error.strerror}") from None
