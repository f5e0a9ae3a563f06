"""How a shared actor waits: for its next message, or until its next deadline."""

from typing import TypeVar

import trio

from actors.messages.clock import Clock

T = TypeVar("T")


async def receive(
    inbox: trio.MemoryReceiveChannel[T], clock: Clock, until: float | None
) -> T | None:
    async def time_out(when: float) -> None:
        await clock.sleep_until(when)
        nursery.cancel_scope.cancel()

    message = None
    async with trio.open_nursery() as nursery:
        if until is not None:
            nursery.start_soon(time_out, until)
        message = await inbox.receive()
        nursery.cancel_scope.cancel()
    return message
