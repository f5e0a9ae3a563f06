"""What a notification can be sent to."""

import zlib
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from actors.notifications.notification import Notification
from actors.notifications.outbox import Heard, Reading
from supervisor.config.file import read_secret
from supervisor.config.session import beside
from supervisor.problem import Problem

# For one delivery.
TIMEOUT_SECONDS = 15

Hear = Callable[[Heard], Awaitable[Reading]]


class Busy(Problem):
    """The channel has said how long to stay away."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Target:
    """Each method raises a Problem that has no token and no URL in it."""

    name: str
    # So many requests may go at once, and after that one in so many seconds.
    pace: tuple[int, float] = (5, 2)
    # It can change what it has sent, and it hears answers.
    edits = hears = False
    # A failure is tried again, and is shown until a delivery succeeds.
    insists = True

    def __init__(self, address: str) -> None:
        # What was sent to an earlier address has not been seen at this one.
        self.key = f"{self.name} {zlib.crc32(address.encode()):08x}"

    async def send(self, notification: Notification) -> str:
        """Returns its own id for the message, if it has one."""
        raise NotImplementedError

    async def edit(self, notification: Notification, post: str) -> None:
        """Shows the notification's ending, in place of its buttons."""
        raise NotImplementedError

    async def listen(self, hear: Hear, connected: Callable[[], None]) -> None:
        """Until the link breaks. What is heard before `hear` returns may be heard again."""
        raise NotImplementedError


async def read_token(config: Path, key: str, name: str) -> str:
    """Read at each use, so that a new token needs no restart. Empty if `name` is."""
    if not name:
        return ""
    return await trio.to_thread.run_sync(read_secret, beside(config, name), f"notify.{key} {name}")
