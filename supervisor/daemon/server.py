"""The daemon's task tree, from start-up to a clean shutdown."""

import os
import signal
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import structlog
import trio

from actors.fleet import accounts, queue
from actors.messages.chain import Chain
from supervisor import hosts
from supervisor.config.file import ConfigFile
from supervisor.config.session import SessionConfig
from supervisor.daemon.answers import Answers
from supervisor.daemon.connection import Connection
from supervisor.daemon.deletions import Deletions
from supervisor.daemon.listener import Claim, peer_uid
from supervisor.daemon.night import forget_runs, take_up
from supervisor.daemon.restarts import Restarts
from supervisor.journal import housekeeping
from supervisor.journal.store import Store
from supervisor.journal.writer import Journal
from supervisor.notify.notifier import Notifier
from supervisor.sessions.registry import Registry
from supervisor.sessions.services import Services, WallClock, midnight
from supervisor.systemd import signals
from supervisor.version import VERSION
from supervisor.wire import jsonrpc
from supervisor.wire.peer import Peer

DAY_SECONDS = 86400

log = structlog.get_logger()


class Daemon:
    def __init__(self, chain: Chain, config: Path, journal: Path) -> None:
        claims, self._claims = trio.open_memory_channel[accounts.Claimed | accounts.Lifted](
            accounts.INBOX_SIZE
        )
        places, self._places = trio.open_memory_channel[queue.Place](accounts.INBOX_SIZE)
        self._config = ConfigFile(config, last_good=journal.with_name("last-good-config.toml"))
        configure = partial(SessionConfig, self._config, hosts.read_settings)
        self.services = Services(
            chain, configure, config, Journal(journal), WallClock(), claims, places
        )
        self._stopping, self._restarts = trio.Event(), Restarts()

    def shut_down(self) -> None:
        self._stopping.set()

    async def run_until_signalled(self, claim: Claim) -> None:
        async with trio.open_nursery() as nursery:
            await nursery.start(self._watch_signals)
            async with trio.open_nursery() as running:
                await running.start(self.run, claim)
                claim.mark_ready()
            nursery.cancel_scope.cancel()

    async def run(
        self, claim: Claim, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        services = self.services
        # Sessions save themselves as they close, so the journal has to outlive them.
        journal_scope = trio.CancelScope(shield=True)
        async with trio.open_nursery() as outer:
            try:
                await outer.start(self._run_journal, journal_scope)
                now = services.clock.now()
                spent = await services.journal.ask(lambda store: store.tokens_since(midnight(now)))
                services.spending.add(now, spent)
                services.quotas.restore(
                    await services.journal.ask(lambda store: store.readings(now))
                )
                async with trio.open_nursery() as nursery:
                    self._registry = registry = Registry(services, nursery)
                    self._notifier = notifier = Notifier(
                        services.clock,
                        self._config,
                        services.journal.path,
                        registry.summaries,
                        Answers(registry, services.journal).pass_on,
                    )
                    services.watchers.append(notifier.observe)
                    shared: dict[str, Callable[[], Awaitable[None]]] = {
                        "the accounts actor": partial(registry.run_accounts, self._claims),
                        "the queue": partial(registry.run_queue, self._places, self._max_running),
                        "the taking up of runs": take_up,
                        "the notifier": notifier.run,
                        "the loading of sessions": registry.take_up_due,
                        "housekeeping": self._tidy_daily,
                        "the watchdog's feed": signals.feed_watchdog,
                        "the listener": partial(self._listen, claim, nursery),
                    }
                    for name, task in shared.items():
                        nursery.start_soon(self._restarts.keep_running, name, task)
                    self._announce()
                    task_status.started()
                    await self._stopping.wait()
                    log.info("stopping")
                    signals.notify("STOPPING=1")
                    registry.shut_down()
                    nursery.cancel_scope.cancel()
            finally:
                journal_scope.cancel()

    async def _run_journal(
        self, scope: trio.CancelScope, task_status: trio.TaskStatus[None]
    ) -> None:
        with scope:
            await self.services.journal.run(task_status)

    def _max_running(self) -> int:
        return self._config.daemon_settings().queue.max_running

    def _announce(self) -> None:
        log.info("ready", version=VERSION, pid=os.getpid())
        for problem in self._config.problems:
            log.warning("bad configuration", detail=problem)
        signals.notify("READY=1")
        status = signals.StatusLine()
        self.services.watchers.append(status.update)

    async def _watch_signals(self, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as received:
            task_status.started()
            async for _ in received:
                self.shut_down()

    async def _listen(self, claim: Claim, connections: trio.Nursery) -> None:
        """Accepts on the claim's sockets, and makes them and the journal again if they go."""
        accepting: dict[socket.socket, trio.CancelScope] = {}

        async def accept(listener: socket.socket, scope: trio.CancelScope) -> None:
            with scope:
                copy = trio.SocketListener(trio.socket.from_stdlib_socket(listener.dup()))
                await trio.serve_listeners(self._serve, [copy], handler_nursery=connections)

        with closing(Deletions()) as deletions:
            async with trio.open_nursery() as nursery:
                while not claim.is_ousted():
                    deletions.watch(path.parent for path in claim.paths)
                    whole = claim.renew()
                    for deleted in accepting.keys() - claim.listeners.values():
                        accepting.pop(deleted).cancel()
                    for new in claim.listeners.values() - accepting.keys():
                        accepting[new] = trio.CancelScope()
                        nursery.start_soon(accept, new, accepting[new])
                    if await self.services.journal.ask(Store.open):
                        self._registry.save_all()
                    await deletions.wait(poll=not whole)
                log.warning("another daemon has taken over the journal")
                claim.give_way()
                self.shut_down()

    async def _serve(self, stream: trio.SocketStream) -> None:
        # A Peer writes without waiting, which a stream can't do.
        with socket.socket(fileno=stream.socket.detach()) as connection:
            try:
                async with trio.open_nursery() as nursery:
                    peer = Peer(connection, nursery)
                    if (uid := peer_uid(connection)) != os.getuid():
                        log.warning("refused another user", uid=uid)
                        peer.fail(
                            None, jsonrpc.RpcError(jsonrpc.REFUSED, "this is not your daemon")
                        )
                        return
                    await Connection(
                        peer,
                        self.services,
                        self._registry,
                        self._config,
                        self._restarts,
                        self._notifier,
                        self.shut_down,
                    ).serve()
            except Exception:  # a bug that one connection meets must not end the others
                log.exception("connection failed")

    async def _tidy_daily(self) -> None:
        while True:
            if days := self._config.daemon_settings().journal.keep_days:
                before = self.services.clock.now() - days * DAY_SECONDS
                await housekeeping.tidy(self.services.journal, before)
                await trio.to_thread.run_sync(forget_runs, self.services.journal.path, before)
            await trio.sleep(DAY_SECONDS)
