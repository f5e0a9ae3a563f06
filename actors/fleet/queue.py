"""The queue actor: only so many detached runs work at once, in the order of their submission."""

from collections.abc import Callable
from typing import Literal

import trio
from msgspec import Struct

from actors.fleet.mailbox import receive
from actors.messages.clock import Clock
from actors.messages.events import Admitted
from actors.unstall.state import RETURN_SECONDS, Holding, Idle, Queued, UnstallState

Wish = Literal["wants", "holds", "lost"]


class Place(Struct, frozen=True):
    """A run's first session is only a placeholder, so the run is what has the place."""

    run: str
    session: str
    submitted: float
    # None when it neither works nor could.
    wish: Wish | None


Inbox = trio.MemoryReceiveChannel[Place]


def wish_of(state: UnstallState, *, needs_human: bool) -> Wish | None:
    if isinstance(state.phase, Holding | Idle) or needs_human:
        return None
    if not state.attached:
        return "lost"
    if isinstance(state.phase, Queued):
        return None if state.phase.after else "wants"
    return "holds" if state.placed else None


class Queue:
    """The decisions, with no clock and no channel."""

    def __init__(self) -> None:
        self._waiting: dict[str, Place] = {}
        # Each with the time at which it loses its place, if it has lost its connection.
        self._working: dict[str, float | None] = {}

    def hear(self, place: Place, now: float) -> None:
        self._waiting.pop(place.run, None)
        self._working.pop(place.run, None)
        if place.wish == "wants":
            self._waiting[place.run] = place
        elif place.wish:
            self._working[place.run] = now + RETURN_SECONDS if place.wish == "lost" else None

    def admit(self, now: float, places: int) -> list[str]:
        """Returns the sessions that may now go on."""
        self._working = {run: end for run, end in self._working.items() if not end or end > now}
        free = max(places - len(self._working), 0)
        first = sorted(self._waiting.values(), key=lambda place: place.submitted)[:free]
        for place in first:
            del self._waiting[place.run]
            self._working[place.run] = None
        return [place.session for place in first]

    def next_tick(self) -> float | None:
        return min(filter(None, self._working.values()), default=None) if self._waiting else None


async def run(
    inbox: Inbox, clock: Clock, places: Callable[[], int], post: Callable[[str, Admitted], None]
) -> None:
    queue = Queue()
    while True:
        if place := await receive(inbox, clock, queue.next_tick()):
            queue.hear(place, clock.now())
        if not inbox.statistics().current_buffer_used:  # else it would decide on half the news
            for session in queue.admit(clock.now(), places()):
                post(session, Admitted())
