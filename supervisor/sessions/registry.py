"""Owns the sessions. One stays in memory only while it has an agent or a deadline."""

from collections import deque
from collections.abc import Callable
from functools import partial

import structlog
import trio

from actors.fleet import accounts, queue
from actors.messages import events
from actors.standing.summary import Summary
from supervisor.config.options import kept_run, submitted
from supervisor.config.session import Origin
from supervisor.journal.store import Saved
from supervisor.sessions.link import Adapter, Ticket
from supervisor.sessions.services import Services
from supervisor.sessions.session import Session
from supervisor.wire.jsonrpc import REFUSED, RpcError
from supervisor.wire.messages import Attach

# Version 0.1.0's `heeler run` can't read today's journal, and asks `status` as it ends.
JUST_LEFT_SECONDS, MAX_JUST_LEFT = 10, 100

log = structlog.get_logger()


class Registry:
    def __init__(self, services: Services, nursery: trio.Nursery) -> None:
        self.sessions: dict[str, Session] = {}
        self._just_left: deque[Summary] = deque(maxlen=MAX_JUST_LEFT)
        self._services, self._nursery = services, nursery

    async def attach(self, adapter: Adapter, attach: Attach, ticket: Ticket) -> Session | None:
        id, journal = attach.session, self._services.journal
        run = kept_run(attach.options) if submitted(attach.options) else ""
        placeholder = await self.find(run) if run not in ("", id) else None
        saved = None if id in self.sessions else await journal.load(id)
        await trio.lowlevel.checkpoint_if_cancelled()  # the adapter may have hung up meanwhile
        if placeholder and placeholder.moment and self.sessions.get(run) is placeholder:
            before = self.sessions.pop(run).give_way()
            saved = saved or before
        origin = Origin.of(attach, self._services.clock.now())
        if id not in self.sessions:
            self._start(id, saved.origin if saved else origin, saved)
        session = self.sessions[id]
        if reason := session.keeps_out(attach):
            ticket.fail(RpcError(REFUSED, reason))
            if not (session.link or session.moment):
                session.post(events.Lost())
            return None
        log.info("attached", session=id, agent=attach.agent.name, cwd=attach.agent.cwd)
        session.replaces = run if placeholder else session.replaces
        session.attach(adapter, attach, ticket)
        return session

    async def find(self, id: str) -> Session | None:
        """Post to it before anything is awaited, or it may have been unloaded again."""
        saved = None if id in self.sessions else await self._services.journal.load(id)
        if saved and id not in self.sessions:
            self._start(id, saved.origin, saved).post(events.Lost())
        return self.sessions.get(id)

    async def take_up_due(self) -> None:
        """At start-up: the sessions that an earlier daemon left with an agent or a deadline."""
        for id in await self._services.journal.due():
            await self.find(id)

    def summaries(self) -> list[Summary]:
        """Of the sessions in memory, those that are not yet saved, and runs that have just left."""
        since = self._services.clock.now() - JUST_LEFT_SECONDS
        found = {
            summary["id"]: summary for summary in self._just_left if summary["updated"] > since
        }
        found |= {saved.summary["id"]: saved.summary for saved in self._services.journal.unsaved}
        found |= {id: session.summary() for id, session in self.sessions.items() if session.moment}
        return list(found.values())

    def post(self, id: str, event: events.Event, size: int = 0) -> None:
        if session := self.sessions.get(id):
            session.post(event, size=size)

    async def run_accounts(self, inbox: accounts.Inbox) -> None:
        self._claim_again()
        await accounts.run(inbox, self._services.clock, self.post)

    async def run_queue(self, inbox: queue.Inbox, places: Callable[[], int]) -> None:
        self._claim_again()
        await queue.run(inbox, self._services.clock, places, self.post)

    def save_all(self) -> None:
        for session in self.sessions.values():
            session.save_again()

    def shut_down(self) -> None:
        for session in self.sessions.values():
            session.shut_down()

    def _claim_again(self) -> None:
        """A shared actor's state is made of the sessions' claims, so it restarts from those."""
        for session in self.sessions.values():
            session.claim_again()

    def _start(self, id: str, origin: Origin, saved: Saved | None) -> Session:
        session = Session(id, origin, saved, self._services, partial(self._unload, id))
        self.sessions[id] = session
        self._nursery.start_soon(self._run, session)
        return session

    async def _run(self, session: Session) -> None:
        try:
            await session.run()
        except Exception:  # a bug that one session meets must not end the others
            log.exception("session failed", session=session.id)
            if self.sessions.get(session.id) is session:
                self._unload(session.id)

    def _unload(self, id: str) -> None:
        session = self.sessions.pop(id)
        if session.moment and (summary := session.summary())["run"] and summary["headless"]:
            self._just_left = deque((s for s in self._just_left if s["id"] != id), MAX_JUST_LEFT)
            self._just_left.append(summary)
