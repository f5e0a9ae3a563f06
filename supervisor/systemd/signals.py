"""systemd's notify protocol. Outside systemd, all of this does nothing."""

import contextlib
import os
import socket

import trio

from actors.standing.summary import Summary


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.setblocking(False)
            out.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


async def feed_watchdog() -> None:
    """A task of the event loop, so the feeding stops if the loop does."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    ours = os.environ.get("WATCHDOG_PID") in (None, str(os.getpid()))
    while microseconds.isdigit() and int(microseconds) and ours:
        notify("WATCHDOG=1")
        await trio.sleep(int(microseconds) / 3e6)


class StatusLine:
    """What `systemctl --user status heeler` shows."""

    def __init__(self) -> None:
        self._attached: set[str] = set()
        self._needy: set[str] = set()
        self._shown = ""
        self._show()

    def update(self, summary: Summary) -> None:
        needy = summary["attached"] and bool(summary["need"])
        for group, member in ((self._attached, summary["attached"]), (self._needy, needy)):
            (group.add if member else group.discard)(summary["id"])
        self._show()

    def _show(self) -> None:
        line = f"STATUS=Sessions: {len(self._attached)} attached, {len(self._needy)} need you"
        if line != self._shown:
            self._shown = line
            notify(line)
