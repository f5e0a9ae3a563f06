"""Tells when a file is deleted from some folders. On Linux, an idle daemon never wakes for it."""

import contextlib
import math
import sys
from collections.abc import Iterable
from pathlib import Path

import trio

if sys.platform == "linux":
    from inotify_simple import INotify, flags

    GONE = flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF

# How often to look where the kernel can't tell.
POLL_SECONDS = 2
# `rm -r` fails if a file comes back before it has finished.
SETTLE_SECONDS = 0.2


class Deletions:
    def __init__(self) -> None:
        self._kernel, self._watching = None, False
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # a user may have only so many
                self._kernel = INotify()

    def watch(self, folders: Iterable[Path]) -> None:
        if not self._kernel:
            return
        self._watching = True
        for folder in folders:
            try:
                self._kernel.add_watch(folder, GONE)
            except OSError:
                self._watching = False

    async def wait(self, *, poll: bool) -> None:
        """Returns when something may have gone since `watch`."""
        with trio.move_on_after(math.inf if self._watching and not poll else POLL_SECONDS):
            if not self._kernel:
                await trio.sleep_forever()
            await trio.lowlevel.wait_readable(self._kernel)
            await trio.sleep(SETTLE_SECONDS)
            self._kernel.read(timeout=0)

    def close(self) -> None:
        if self._kernel:
            self._kernel.close()
