"""The daemon's task tree, from start-up to a clean shutdown."""

import errno
import os
import signal
import socket
from functools import partial
from pathlib import Path

import structlog
import trio

from actors.fleet import accounts
from actors.messages.chain import Chain
from supervisor import hosts
from supervisor.config.file import ConfigFile
from supervisor.config.session import SessionConfig
from supervisor.daemon.connection import Connection
from supervisor.daemon.listener import mark_ready, peer_uid
from supervisor.journal.writer import Journal
from supervisor.notify import notifier
from supervisor.sessions.registry import Registry
from supervisor.sessions.services import Services, WallClock, midnight
from supervisor.systemd import signals
from supervisor.version import VERSION
from supervisor.wire import jsonrpc
from supervisor.wire.peer import Peer

OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS}
ACCEPT_RETRY_SECONDS = 0.1
DAY_SECONDS = 86400

log = structlog.get_logger()


class Daemon:
    def __init__(self, chain: Chain, config: Path, journal: Path) -> None:
        claims, self._claims = trio.open_memory_channel[accounts.Claimed | accounts.Lifted](
            accounts.INBOX_SIZE
        )
        self._config = ConfigFile(config, last_good=journal.with_name("last-good-config.toml"))
        configure = partial(SessionConfig, self._config, hosts.read_settings)
        self.services = Services(chain, configure, config, Journal(journal), WallClock(), claims)
        self._stopping = trio.Event()

    def shut_down(self) -> None:
        self._stopping.set()

    async def run_until_signalled(self, listener: socket.socket) -> None:
        async with trio.open_nursery() as nursery:
            await nursery.start(self._watch_signals)
            async with trio.open_nursery() as running:
                await running.start(self.run, listener)
                mark_ready(Path(listener.getsockname()))
            nursery.cancel_scope.cancel()

    async def run(
        self, listener: socket.socket, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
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
                async with trio.open_nursery() as nursery:
                    self._registry = registry = Registry(services, nursery)
                    nursery.start_soon(accounts.run, self._claims, services.clock, registry.post)
                    await nursery.start(notifier.run, services, self._config)
                    nursery.start_soon(registry.take_up_due)
                    nursery.start_soon(self._prune_daily)
                    nursery.start_soon(signals.feed_watchdog)
                    nursery.start_soon(self._accept, listener, nursery)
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

    async def _accept(self, listener: socket.socket, nursery: trio.Nursery) -> None:
        listener.setblocking(False)
        starved = False
        while True:
            await trio.lowlevel.wait_readable(listener)
            try:
                connection, _ = listener.accept()
            except (BlockingIOError, ConnectionError):
                continue
            except OSError as error:
                if error.errno not in OUT_OF_RESOURCES:
                    raise
                if not starved:
                    log.error("can't accept connections for now", error=str(error))
                starved = True
                await trio.sleep(ACCEPT_RETRY_SECONDS)
            else:
                starved = False
                nursery.start_soon(self.serve_connection, connection)

    async def serve_connection(self, connection: socket.socket) -> None:
        with connection:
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
                        peer, self.services, self._registry, self._config, self.shut_down
                    ).serve()
            except Exception:  # a bug that one connection meets must not end the others
                log.exception("connection failed")

    async def _prune_daily(self) -> None:
        while True:
            await self._prune()
            await trio.sleep(DAY_SECONDS)

    async def _prune(self) -> None:
        if days := self._config.daemon_settings().journal.keep_days:
            before, attached = (
                self.services.clock.now() - days * DAY_SECONDS,
                set(self._registry.sessions),
            )
            await self.services.journal.ask(lambda store: store.prune(before, attached))
