"""Owns the sessions. One stays in memory only while it has an agent or a deadline."""

from functools import partial

import structlog
import trio

from actors.messages import events
from supervisor.config.session import Origin
from supervisor.journal.store import Saved
from supervisor.sessions.link import Adapter, Ticket
from supervisor.sessions.services import Services
from supervisor.sessions.session import Session
from supervisor.wire.messages import Attach

log = structlog.get_logger()


class Registry:
    def __init__(self, services: Services, nursery: trio.Nursery) -> None:
        self.sessions: dict[str, Session] = {}
        self._services, self._nursery = services, nursery

    async def attach(self, adapter: Adapter, attach: Attach, ticket: Ticket) -> Session:
        id = attach.session
        saved = None if id in self.sessions else await self._services.journal.load(id)
        await trio.lowlevel.checkpoint_if_cancelled()  # the adapter may have hung up meanwhile
        origin = Origin.of(attach, self._services.clock.now())
        session = self.sessions.get(id) or self._start(id, origin, saved)
        log.info("attached", session=id, agent=attach.agent.name, cwd=attach.agent.cwd)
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

    def post(self, id: str, event: events.Event) -> None:
        if session := self.sessions.get(id):
            session.post(event)

    def shut_down(self) -> None:
        for session in self.sessions.values():
            session.shut_down()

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
        del self.sessions[id]
