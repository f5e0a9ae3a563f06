"""Runs one attached session: feeds its line, and acts on what comes out of the far end."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import structlog
import trio
from msgspec.structs import replace

from actors import line
from actors.fleet import accounts
from actors.messages import events
from actors.messages.effects import (
    Answer,
    Effect,
    GotThrough,
    Held,
    Note,
    Notice,
    Reply,
    Store,
    View,
)
from actors.messages.envelope import Context, Envelope
from actors.messages.jobs import Job
from actors.messages.state import SessionState
from actors.standing import summarise
from actors.standing.summary import Summary
from supervisor import hosts
from supervisor.config.options import with_options
from supervisor.config.session import SessionConfig
from supervisor.journal.store import Entry, Saved
from supervisor.sessions import work
from supervisor.sessions.services import Services
from supervisor.wire.jsonrpc import INTERNAL_ERROR, RpcError
from supervisor.wire.messages import Attach, Configure, Detach
from supervisor.wire.peer import Peer

# A session that gets this far ahead of its actors is flooding, and is detached.
INBOX_EVENTS = 512
INBOX_BYTES = 16 * 1024 * 1024
MAX_CRASHES = 3
CRASH_WINDOW_SECONDS = 60
# These come with every tool call, and what they change is safe to lose, so they wait for no write.
FREQUENT = (events.ToolCall, events.ToolResult, events.Output, events.Turn, events.Presence)
# A burst of them looks at the configuration file once in this long.
CONFIG_SECONDS = 0.05

log = structlog.get_logger()


@dataclass(eq=False, slots=True)
class Ticket:
    """Someone who waits for the reply to an event."""

    answer: Callable[[Reply], None]
    fail: Callable[[RpcError], None]


class Session:
    def __init__(self, attach: Attach, peer: Peer, services: Services) -> None:
        self.id = attach.session
        self.peer = peer
        started = attach.started or services.clock.now()
        self.config = SessionConfig(
            services.config,
            hosts.read_settings,
            attach.agent,
            attach.options,
            started,
            attach.files,
        )
        # Set once the session is saved and its id is free for another connection.
        self.released = trio.Event()
        self._attached = True
        self._exited = False
        self._name = attach.options.get("HEELER_NAME", "")
        self._run = attach.options.get("HEELER_RUN", "")
        self._services = services
        agent = replace(attach.agent, resume=with_options(attach.agent.resume, attach.options))
        self._context = Context(agent, self.config.settings, services.chain)
        self._head, self._inbox = trio.open_memory_channel[Envelope](INBOX_EVENTS)
        # What is on its way through the line: each event's size and ticket, oldest first.
        self._travelling: deque[tuple[int, Ticket | None]] = deque()
        self._travelling_bytes = 0
        self._held: dict[Held, Ticket] = {}
        self._told: set[str] = set()
        self._config_seen = 0.0
        self._view: View | None = None
        self._claim: accounts.Claim | None = None
        self._position = ""
        self._unsupervised = False
        # The last envelope to reach the far end, which carries every actor's state.
        self.latest: Envelope | None = None

    def post(self, event: events.Event, ticket: Ticket | None = None, size: int = 0) -> None:
        if len(self._travelling) >= INBOX_EVENTS or self._travelling_bytes + size > INBOX_BYTES:
            self.detach(Detach("the session sent events faster than they can be handled"))
            return
        now = self._services.clock.now()
        if not isinstance(event, FREQUENT) or abs(now - self._config_seen) > CONFIG_SECONDS:
            self._config_seen = now
            if self.config.refresh():
                self._reconfigured()
        self._travelling.append((size, ticket))
        self._travelling_bytes += size
        self._head.send_nowait(
            Envelope(event, self._context, now, self._services.spending.today(now))
        )

    def configure(self, configure: Configure) -> None:
        self.config.use(configure.files)
        self._reconfigured()

    def detach(self, detach: Detach) -> None:
        if not self.peer.nursery.cancel_scope.cancel_called:
            log.info("detaching", session=self.id, reason=detach.reason)
            self._release_held()
            self.peer.tell(detach)
            self.peer.close()

    def summary(self) -> Summary:
        assert self.latest
        agent = self._context.agent
        summary: Summary = {
            **summarise.standing(self.latest),
            "id": self.id,
            "agent": agent.name,
            "name": self._name,
            "cwd": agent.cwd,
            "project": agent.project,
            "branch": agent.branch,
            "headless": agent.headless,
            "resume": agent.resume,
            "run": self._run,
            "attached": self._attached,
            "exited": self._exited,
            "updated": self._services.clock.now(),
        }
        if self._unsupervised:
            summary["state"] = "unsupervised"
        return summary

    async def run(self, snapshot: events.Snapshot, ticket: Ticket) -> None:
        """Until the connection closes. Nothing may be posted before `ticket` is answered."""
        state = await self._services.journal.ask(lambda store: store.load(self.id))
        self._reconfigured()
        self.post(events.Attached(snapshot, known=state is not None), ticket)
        crashes: deque[float] = deque(maxlen=MAX_CRASHES)
        while True:
            try:
                await self._run_line(self.latest.state if self.latest else state or SessionState())
            except Exception:
                log.exception("actor crashed", session=self.id)
            crashes.append(trio.current_time())
            self._abandon_requests()
            if len(crashes) == MAX_CRASHES and crashes[-1] - crashes[0] < CRASH_WINDOW_SECONDS:
                break
            self._record([Note("crash", "an actor crashed; restarted from the saved state")])
            self._head, self._inbox = trio.open_memory_channel[Envelope](INBOX_EVENTS)
            self.post(events.Restarted())
        self._unsupervised = True
        reason = f"heeler crashed {MAX_CRASHES} times on this session, which now runs unsupervised"
        self._record([Note("crash", reason)])
        self.detach(Detach(reason, retry=False))

    async def leave(self) -> None:
        """The agent is exiting. Returns once everything it sent is in the journal."""
        self._exited = True
        handled = trio.Event()
        self.post(events.Leaving(), Ticket(lambda _: handled.set(), lambda _: handled.set()))
        await handled.wait()
        await self._save().wait()

    async def close(self) -> None:
        self._attached = False
        self._abandon_requests()
        self._update_claim(None)
        if self.latest:
            why = "the agent exited" if self._exited else "the connection closed"
            self._record([Note("state", f"detached: {why}", {"state": "detached"})])
            with trio.CancelScope(shield=True):
                await self._save().wait()

    async def _run_line(self, state: SessionState) -> None:
        async with trio.open_nursery() as nursery:
            line.start(nursery, state, self._inbox, self._do_job, partial(self._finish, nursery))

    async def _finish(self, nursery: trio.Nursery, env: Envelope) -> None:
        before, self.latest = self.latest, env
        moved = self._take_notes(env)
        if moved or _worth_saving(before, env):
            await self._save().wait()
        self._deliver(env, nursery)

    def _deliver(self, env: Envelope, nursery: trio.Nursery) -> None:
        if env.view != self._view:
            self._view = env.view
            self.peer.tell(env.view)
        for effect in env.effects:
            self._carry_out(effect, nursery)
        self._update_claim(accounts.claim_of(env.unstall))
        size, ticket = self._travelling.popleft()
        self._travelling_bytes -= size
        if ticket and env.held:
            self._held[env.held] = ticket
        elif ticket:
            ticket.answer(env.reply)

    def _carry_out(self, effect: Effect, nursery: trio.Nursery) -> None:
        match effect:
            case Notice() | Store():
                self.peer.tell(effect)
            case Answer(held, reply):
                if ticket := self._held.pop(held, None):
                    ticket.answer(reply)
            case GotThrough(limit):
                self._services.limits.send_nowait(accounts.Lifted(limit))
            case _:
                nursery.start_soon(self._post_result, partial(work.give, effect, self.peer))

    async def _do_job(self, job: Job) -> None:
        await self._post_result(partial(work.do, job, self.peer, self._services))

    async def _post_result(self, task: Callable[[], Awaitable[events.Event | None]]) -> None:
        if event := await task():
            self.post(event)

    def _update_claim(self, claim: accounts.Claim | None) -> None:
        if claim != self._claim:
            self._claim = claim
            self._services.limits.send_nowait(accounts.Claimed(self.id, claim))

    def _take_notes(self, env: Envelope) -> bool:
        """Returns whether the state that `status` shows has changed."""
        notes = list(env.notes)
        position, _, _ = summarise.position(env)
        if moved := position != self._position:
            self._position = position
            notes.append(Note("state", position.replace("_", " "), {"state": position}))
        if notes:
            self._record(notes)
        return moved

    def _record(self, notes: list[Note]) -> None:
        now = self._services.clock.now()
        self._services.journal.record(Entry(self.id, now, note) for note in notes)
        for note in notes:
            if note.kind == "tokens":
                self._services.spending.add(now, sum(note.data.values()))
            if note.kind == "plugin":
                log.warning("plug-in failed", session=self.id, detail=note.text)
            elif self._context.settings.unstall.debug:
                log.info(note.kind, session=self.id, detail=note.text)

    def _save(self) -> trio.Event:
        assert self.latest
        summary = self.summary()
        for watcher in self._services.watchers:
            watcher(summary)
        return self._services.journal.save_soon(Saved(summary, self.latest.state))

    def _reconfigured(self) -> None:
        self._context = Context(self._context.agent, self.config.settings, self._services.chain)
        for problem in self.config.problems:
            if problem not in self._told:
                log.warning("bad configuration", session=self.id, detail=problem)
                self.peer.tell(Notice(problem, "warning"))
        self._told = set(self.config.problems)

    def _release_held(self) -> None:
        while self._held:
            self._held.popitem()[1].answer(Reply())

    def _abandon_requests(self) -> None:
        self._release_held()
        for _, ticket in self._travelling:
            if ticket:
                ticket.fail(RpcError(INTERNAL_ERROR, "the session was interrupted"))
        self._travelling.clear()
        self._travelling_bytes = 0


def _worth_saving(before: Envelope | None, env: Envelope) -> bool:
    if before is None:
        return True
    same_phase = type(env.unstall.phase) is type(before.unstall.phase)
    if isinstance(env.event, FREQUENT) and same_phase and not env.reply.block:
        return False
    return env.state != before.state
