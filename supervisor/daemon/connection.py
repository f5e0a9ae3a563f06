"""Routes one connection's requests: an adapter's to its session, a client's to the daemon."""

import os
from collections.abc import Callable
from functools import partial

import trio

from actors.messages.effects import Reply
from actors.messages.events import Event, History, Leaving, Stop, Used
from actors.standing.summary import Summary
from supervisor.config.file import ConfigFile
from supervisor.daemon.restarts import Restarts
from supervisor.notify.notifier import Notifier
from supervisor.sessions import unstall_command
from supervisor.sessions.link import Ticket
from supervisor.sessions.registry import Registry
from supervisor.sessions.services import Services
from supervisor.sessions.session import Session
from supervisor.version import VERSION
from supervisor.wire import PROTOCOL, jsonrpc, messages
from supervisor.wire.jsonrpc import Frame, Id, RpcError
from supervisor.wire.peer import Peer

MAX_ATTACH_BYTES = 1024 * 1024
# More than `plan` takes, since another extension may have written the list.
MAX_STORED_ITEMS, MAX_STORED_CHARS = 200, 500


class Connection:
    def __init__(
        self,
        peer: Peer,
        services: Services,
        registry: Registry,
        config: ConfigFile,
        restarts: Restarts,
        notifier: Notifier,
        shut_down: Callable[[], None],
    ) -> None:
        self._peer, self._services, self._registry = peer, services, registry
        self._config, self._restarts, self._shut_down = config, restarts, shut_down
        self._notifier = notifier
        self._session: Session | None = None
        self._attaching = self._welcomed = False
        self._trial = trio.CancelScope()
        self._watched_run = ""

    async def serve(self) -> None:
        try:
            await self._peer.read(self._handle)
        finally:
            if self._push in self._services.watchers:
                self._services.watchers.remove(self._push)
            if self._session:
                self._session.disconnected(self._peer)
            self._peer.close()

    def _handle(self, frame: Frame, size: int) -> None:
        method, id, peer = frame.method or "", frame.id, self._peer
        if event := messages.EVENTS.get(method):
            ticket = None if id is None else self._ticket(id)
            if ticket and event is Stop:  # whatever goes wrong, the answer is "do nothing"
                ticket.fail = lambda _: peer.reply(id, Reply())
            self._attached().post(_bounded(jsonrpc.read(frame.params, event)), ticket, size)
            return
        match method:
            case "ping":
                peer.reply(id, messages.Empty())
            case "hello":
                peer.reply(id, _welcome(frame))
            case "attach":
                self._attach(frame, size)
            case "configure":
                self._attached().configure(jsonrpc.read(frame.params, messages.Configure).files)
                peer.reply(id, messages.Empty())
            case "describe":
                peer.reply(
                    id, Reply(text=unstall_command.describe(self._attached(), self._services))
                )
            case "try_judge":
                stop = jsonrpc.read(frame.params, Stop)
                self._trial.cancel()
                self._trial = trio.CancelScope()
                peer.nursery.start_soon(self._try_judge, self._attached(), stop, id, self._trial)
            case "leave":
                gone = Ticket(lambda _: peer.reply(id, messages.Empty()), partial(peer.fail, id))
                self._attached().leave(jsonrpc.read(frame.params, Leaving), gone)
            case "status":
                peer.reply(id, self._status())
            case "watch":
                self._watched_run = jsonrpc.read(frame.params, messages.Watch).run
                peer.reply(id, self._status(self._watched_run))
                if self._push not in self._services.watchers:
                    self._services.watchers.append(self._push)
            case "order":
                order = jsonrpc.read(frame.params, messages.Order)
                peer.nursery.start_soon(self._order, order, self._ticket(id), size)
            case "charge":
                charge = jsonrpc.read(frame.params, messages.Charge)
                self._registry.post(charge.session, Used(unmetered=charge.usage), size)
                peer.reply(id, messages.Empty())
            case "test_notify":
                code = jsonrpc.read(frame.params, messages.NotifyTest).code
                peer.nursery.start_soon(self._test_notify, code, id)
            case "shutdown":
                peer.reply(id, messages.Empty())
                self._shut_down()
            case _:
                raise RpcError(jsonrpc.METHOD_NOT_FOUND, f"unknown method {method[:80]!r}")

    def _ticket(self, id: Id) -> Ticket:
        return Ticket(partial(self._peer.reply, id), partial(self._peer.fail, id))

    def _attached(self) -> Session:
        session = self._session
        if not (session and self._welcomed):
            raise RpcError(jsonrpc.REFUSED, "attach first, and wait for the answer")
        if not (session.link and session.link.adapter is self._peer):
            raise RpcError(jsonrpc.REFUSED, "this connection's session has left")
        return session

    def _attach(self, frame: Frame, size: int) -> None:
        welcome = _welcome(frame)
        if self._attaching:
            raise RpcError(jsonrpc.REFUSED, "this connection already has a session")
        if size > MAX_ATTACH_BYTES:
            raise RpcError(jsonrpc.INVALID_PARAMS, "an attach may not be over 1 MiB")
        request = jsonrpc.read(frame.params, messages.Attach)
        if request.snapshot.history:
            _bounded(request.snapshot.history)

        def attached(_: Reply) -> None:
            self._welcomed = True
            self._peer.reply(frame.id, welcome)

        async def attach() -> None:
            ticket = Ticket(attached, partial(self._peer.fail, frame.id))
            self._session = await self._registry.attach(self._peer, request, ticket)

        self._attaching = True
        self._peer.nursery.start_soon(attach)

    async def _order(self, order: messages.Order, ticket: Ticket, size: int) -> None:
        if session := await self._registry.find(order.session):
            session.post(order.command, ticket, size)
        else:
            ticket.fail(RpcError(jsonrpc.REFUSED, "there is no such session"))

    async def _try_judge(
        self, session: Session, stop: Stop, id: Id, scope: trio.CancelScope
    ) -> None:
        text = ""
        with scope:
            text = await unstall_command.try_judge(session, self._peer, stop, self._services)
        self._peer.reply(id, Reply(text=text))

    async def _test_notify(self, code: str, id: Id) -> None:
        self._peer.reply(id, await self._notifier.test(code))

    def _status(self, run: str = "") -> messages.Status:
        services = self._services
        self._config.refresh()
        return messages.Status(
            version=VERSION,
            pid=os.getpid(),
            journal=str(services.journal.path),
            journal_problem=services.journal.problem,
            config_problems=self._config.problems,
            crashes=self._restarts.problems,
            notify_problems=self._notifier.problems,
            config_faults=self._config.faults,
            sessions=[s for s in self._registry.summaries() if run in ("", s["run"])],
        )

    def _push(self, summary: Summary) -> None:
        if self._watched_run in ("", summary["run"]):
            self._peer.write(jsonrpc.notification("session", summary))


def _bounded(event: Event) -> Event:
    """A list that comes from an agent's own files has not been through the todo actor's checks."""
    if isinstance(event, History) and (checklist := event.checklist):
        rules = checklist.skipped_rules
        texts = [t.title for t in checklist.todos] + [t for r in rules for t in (r.rule, r.reason)]
        if max(len(checklist.todos), len(rules)) > MAX_STORED_ITEMS:
            raise RpcError(jsonrpc.INVALID_PARAMS, f"a list may have {MAX_STORED_ITEMS} items")
        if any(len(text) > MAX_STORED_CHARS for text in texts):
            raise RpcError(
                jsonrpc.INVALID_PARAMS, f"an item may have {MAX_STORED_CHARS} characters"
            )
    return event


def _welcome(frame: Frame) -> messages.Welcome:
    """The version is read first and alone, since a newer adapter's other fields may differ."""
    theirs = jsonrpc.read(frame.params, messages.Hello).protocol
    if theirs != PROTOCOL:
        raise RpcError(
            jsonrpc.UNSUPPORTED_PROTOCOL,
            f"the adapter speaks protocol {theirs} and this daemon ({VERSION}) speaks {PROTOCOL}; "
            "upgrade heeler and restart it with `heeler stop`",
        )
    return messages.Welcome(PROTOCOL, VERSION, os.getpid(), knows_facts=True)
