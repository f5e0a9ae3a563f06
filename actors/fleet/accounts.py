"""The accounts actor: sessions that hit one account's limit wait as one incident.

When the limit should have lifted, one session goes first, under a lease. If it gets through, the
rest follow one by one; if it hits the limit again, they all wait as long as it does. But heeler
can't always tell two accounts or two models' limits apart, so another session's word holds nobody
back for more than an hour past their own time.
"""

import math
from collections.abc import Callable

import trio
from msgspec import Struct
from msgspec.structs import replace

from actors.fleet.mailbox import receive
from actors.messages.clock import Clock
from actors.messages.events import Postponed, Released
from actors.unstall.state import Acting, Starting, UnstallState, Waiting, Working

LEASE_SECONDS = 180
STAGGER_SECONDS = 5
ON_ANOTHERS_WORD_SECONDS = 3600
# Each session has one claim, so this is only reached if the actor has stopped.
INBOX_SIZE = 65536


class Claim(Struct, frozen=True):
    """A session's place in an incident. With no `until`, it is trying the provider now."""

    limit: str
    until: float | None
    # The reset that the provider named to this session itself, if it did.
    own: float | None = None

    @property
    def latest(self) -> float:
        return self.own + ON_ANOTHERS_WORD_SECONDS if self.own else math.inf


class Claimed(Struct, frozen=True):
    session: str
    # None when the session no longer waits.
    claim: Claim | None


class Lifted(Struct, frozen=True):
    limit: str


class Incident(Struct):
    # Oldest first. A failed probe keeps its place, so its count of attempts paces everyone.
    members: dict[str, Claim]
    leader: str | None = None
    # When the lease runs out, or when the next session may follow.
    next_at: float = 0
    lifted: bool = False


Inbox = trio.MemoryReceiveChannel[Claimed | Lifted]
Dispatch = list[tuple[str, Released | Postponed]]


def claim_of(state: UnstallState) -> Claim | None:
    if not (state.attached and state.errors and state.errors.limit):
        return None
    match state.phase:
        case Waiting(until=until):
            own = state.finding.resume_at
            # A reset that has passed, or that the session probes ahead of, doesn't bound its wait.
            awaited = own is not None and state.since < own <= until
            return Claim(state.errors.limit, until, own if awaited else None)
        case Acting() | Starting() | Working():
            return Claim(state.errors.limit, None)
    return None


class Incidents:
    """The decisions, with no clock and no channel."""

    def __init__(self) -> None:
        self._open: dict[str, Incident] = {}

    def hear(self, message: Claimed | Lifted, now: float) -> Dispatch:
        if isinstance(message, Lifted):
            if incident := self._open.get(message.limit):
                next_at = incident.next_at if incident.lifted else now + STAGGER_SECONDS
                incident.lifted, incident.leader, incident.next_at = True, None, next_at
            return []
        session, claim = message.session, message.claim
        for limit in [limit for limit in self._open if not claim or limit != claim.limit]:
            self._leave(limit, session)
        if claim is None:
            return []
        incident = self._open.setdefault(claim.limit, Incident({}))
        before = incident.members.get(session)
        incident.members[session] = claim
        if claim.until is None or (before and before.until is not None):
            return []
        # The provider has just refused this session.
        if incident.lifted or incident.leader == session:
            incident.lifted, incident.leader, incident.next_at = False, None, 0
        return _postpone(incident, claim.until, now) if before else []

    def tick(self, now: float) -> Dispatch:
        dispatch: Dispatch = []
        for incident in self._open.values():
            for session, claim in incident.members.items():
                if claim.until is None or now < _turn_of(claim, claim.until, incident):
                    continue
                incident.members[session] = Claim(claim.limit, None)
                incident.leader = None if incident.lifted else session
                incident.next_at = now + (STAGGER_SECONDS if incident.lifted else LEASE_SECONDS)
                dispatch.append((session, Released()))
        return dispatch

    def next_tick(self) -> float | None:
        times = [
            _turn_of(claim, claim.until, incident)
            for incident in self._open.values()
            for claim in incident.members.values()
            if claim.until is not None
        ]
        return min(times, default=None)

    def _leave(self, limit: str, session: str) -> None:
        incident = self._open[limit]
        incident.members.pop(session, None)
        if incident.leader == session:
            incident.leader, incident.next_at = None, 0
        if not incident.members:
            del self._open[limit]


def _turn_of(claim: Claim, until: float, incident: Incident) -> float:
    return max(until, min(incident.next_at, claim.latest))


def _postpone(incident: Incident, until: float, now: float) -> Dispatch:
    dispatch: Dispatch = []
    for session, claim in incident.members.items():
        later = min(until, claim.latest if claim.own else now + ON_ANOTHERS_WORD_SECONDS)
        if claim.until is not None and claim.until < later:
            incident.members[session] = replace(claim, until=later)
            dispatch.append((session, Postponed(later)))
    return dispatch


async def run(
    inbox: Inbox,
    clock: Clock,
    post: Callable[[str, Released | Postponed], None],
) -> None:
    incidents = Incidents()
    while True:
        message = await receive(inbox, clock, incidents.next_tick())
        now = clock.now()
        dispatch = incidents.hear(message, now) if message else []
        for session, event in dispatch + incidents.tick(now):
            post(session, event)
