"""Runs one session: feeds its line, saves what comes out of the far end, and then acts on it."""

from collections import deque
from collections.abc import Callable
from functools import partial

import structlog
import trio
from msgspec import Struct
from msgspec.structs import replace

from actors import line
from actors.fleet import accounts, queue
from actors.messages import events
from actors.messages.effects import Answer, Effect, GotThrough, Note, Notice, Order, Send, Store
from actors.messages.facts import Context, Moment
from actors.messages.jobs import Job
from actors.messages.settings import Settings
from actors.standing import summarise
from actors.standing.summary import Standing, Summary, unattached
from actors.unstall import actor as unstall
from supervisor.config.options import kept_run, with_options
from supervisor.config.session import Origin
from supervisor.journal.store import Entry, Saved
from supervisor.sessions import work
from supervisor.sessions.link import Adapter, Link, Ticket
from supervisor.sessions.services import Services
from supervisor.wire.jsonrpc import INTERNAL_ERROR, RpcError
from supervisor.wire.messages import AgentFile, Attach, Detach

# An adapter that gets this far ahead of the actors is flooding, and is detached.
INBOX_EVENTS = 512
INBOX_BYTES = 16 * 1024 * 1024
MAX_CRASHES = 3
CRASH_WINDOW_SECONDS = 60
# A burst of frequent events looks at the configuration file once in this long.
CONFIG_SECONDS = 0.05

log = structlog.get_logger()


class Travelling(Struct):
    """An event that is on its way through the line."""

    size: int
    ticket: Ticket | None
    # What comes of an event goes to the adapter that was attached when it entered.
    link: Link | None


class Session:
    def __init__(
        self,
        id: str,
        origin: Origin,
        saved: Saved | None,
        services: Services,
        unload: Callable[[], None],
    ) -> None:
        """`unload` is called once the session is saved, and has neither an agent nor a deadline."""
        self.id, self._services, self._unload = id, services, unload
        self.state = saved.state if saved else line.SessionState.new()
        # The event that last reached the far end. There is none until the first has.
        self.moment: Moment | None = None
        self.link: Link | None = None
        # Kept until the next event, so that listing a fleet is quick.
        self._standing: Standing | None = None
        self._known = saved is not None
        self._exited = bool(saved and saved.summary["exited"])
        self._unsupervised = bool(saved and saved.summary["state"] == "unsupervised")
        self._position = saved.summary["state"] if saved else ""
        self._come_from(origin, ())
        self._open_line()
        self._travelling: deque[Travelling] = deque()
        self._travelling_bytes = 0
        self._usage_unsaved = False
        self._config_seen = 0.0
        self._claim: accounts.Claim | None = None
        self._place: queue.Place | None = None
        # The id of the placeholder that this session has taken over from.
        self.replaces = ""
        self._scope = trio.CancelScope()

    # The connection.

    def attach(self, adapter: Adapter, attach: Attach, ticket: Ticket) -> None:
        """Nothing may be posted for this adapter before `ticket` is answered."""
        origin = Origin.of(attach, self._services.clock.now())
        if attach.agent.stand_in and self._known:
            origin = self._stood_in_for(origin)
        if self.link and self._context.agent.stand_in:  # no news, so the line isn't told
            self.link.detach(Detach("the agent has started", retry=False))
        elif self.link:
            self.detach(Detach("the session was opened elsewhere", retry=False))
        self.link = Link(adapter, self._objection, self.post)
        self._exited, self._unsupervised, self._position = False, False, ""
        self._come_from(origin, attach.files)
        self.post(events.Attached(attach.snapshot, self._known), ticket)
        self._known = True

    def keeps_out(self, attach: Attach) -> str:
        """Why a stand-in may not attach. Two processes on one session would fork its history."""
        if not attach.agent.stand_in:
            return ""
        if self.link:
            return "the session has an agent"
        if self._known and kept_run(attach.options) != self._context.settings.kept_run:
            return "the session has since been opened in another way"
        return ""

    def give_way(self) -> Saved:
        """A detached run's placeholder ends, and its first real session goes on from this."""
        saved = Saved(self.summary(), self.state, self._origin)
        if self.link:
            self.link.detach(Detach("the agent has started", retry=False))
        self.link = None
        self._scope.cancel()
        return saved

    def detach(self, detach: Detach) -> None:
        if link := self.link:
            log.info("detaching", session=self.id, reason=detach.reason)
            link.detach(detach)
            self.disconnected(link.adapter)

    def disconnected(self, adapter: Adapter) -> None:
        if self.link and self.link.adapter is adapter:
            self.link = None
            self.post(events.Lost())

    def leave(self, leaving: events.Leaving, ticket: Ticket | None) -> None:
        """`ticket` is answered once everything that the agent sent is in the journal."""
        self.post(leaving, ticket)
        self.link, self._exited = None, True

    def configure(self, files: tuple[AgentFile, ...]) -> None:
        self.config.use(files)
        self._reconfigured()

    def current_settings(self) -> Settings:
        if self.config.refresh():
            self._reconfigured()
        return self.config.settings

    # The head of the line.

    def post(self, event: events.Event, ticket: Ticket | None = None, size: int = 0) -> None:
        """An event with a `size` came over the socket, and counts against the limits."""
        flooding = (
            len(self._travelling) >= INBOX_EVENTS or self._travelling_bytes + size > INBOX_BYTES
        )
        if size and flooding:
            self.detach(Detach("the session sent events faster than they can be handled"))
            if ticket:
                ticket.fail(RpcError(INTERNAL_ERROR, "the session is flooded"))
            return
        now = self._services.clock.now()
        if not isinstance(event, events.FREQUENT) or abs(now - self._config_seen) > CONFIG_SECONDS:
            self._config_seen = now
            self.current_settings()
        self._travelling.append(Travelling(size, ticket, self.link))
        self._travelling_bytes += size
        spending, quotas = self._services.spending, self._services.quotas
        if isinstance(event, (events.Turn, events.Used)) and event.quota:
            self._record(quotas.hear(self._context.agent.name, event.quota, now))
        event = unstall.as_meant(self.state.unstall, event, self._context.settings)
        moment = Moment(event, self._context, now, spending.today(now), quotas.readings)
        self._head.send_nowait(line.Parcel(moment))

    async def run(self) -> None:
        """Until the session is unloaded. An actor that raises restarts from the saved state."""
        crashes: deque[float] = deque(maxlen=MAX_CRASHES)
        with self._scope:
            while True:
                try:
                    async with trio.open_nursery() as nursery:
                        line.start(nursery, self.state, self._inbox, self._do_job, self._finish)
                except Exception:
                    log.exception("actor crashed", session=self.id)
                crashes.append(trio.current_time())
                self._abandon_requests()
                if len(crashes) == MAX_CRASHES and crashes[-1] - crashes[0] < CRASH_WINDOW_SECONDS:
                    break
                self._record([Note("crash", "an actor crashed; restarted from the saved state")])
                self._open_line()
                self.post(events.Restarted())
                if not self.link:
                    self.post(events.Lost())
            self._give_up()

    def shut_down(self) -> None:
        """The daemon is stopping. The next one finds the session as if its agent had been lost."""
        if link := self.link:
            link.detach(Detach("the daemon has stopped"))
            self._fail_travelling()
            self.link = None
        self.save_again()

    def save_again(self) -> None:
        if self.moment:
            self._save()

    def claim_again(self) -> None:
        if self._claim:
            self._services.accounts.send_nowait(accounts.Claimed(self.id, self._claim))
        if self._place:
            self._services.queue.send_nowait(self._place)

    def summary(self) -> Summary:
        assert self.moment
        self._standing = self._standing or summarise.standing(self.state, self.moment)
        agent, options = self._context.agent, self._origin.options
        summary: Summary = {
            **self._standing,
            "id": self.id,
            "agent": agent.name,
            "name": options.get("HEELER_NAME", ""),
            "cwd": agent.cwd,
            "project": agent.project,
            "branch": agent.branch,
            "headless": agent.headless,
            "ungated": agent.ungated,
            "resume": agent.resume,
            "pane": agent.pane,
            "run": options.get("HEELER_RUN", ""),
            "reopenable": bool(self._context.settings.kept_run),
            "detached": self._context.settings.submitted is not None,
            "stand_in": agent.stand_in,
            "attached": self.state.unstall.attached,
            "exited": self._exited and not self.state.unstall.attached,
            "updated": self._services.clock.now(),
        }
        if self._unsupervised:
            return {**summary, "state": "unsupervised", "attached": False, "accepts": []}
        return summary if self.link and summary["attached"] else unattached(summary)

    # The far end.

    async def _finish(self, result: line.Result) -> None:
        before, self.state, self.moment = self.state, result.state, result.moment
        self._standing = None
        if not _is_routine(before, result) and (
            self._take_notes(result, before) or _worth_saving(before, result)
        ):
            await self._save().wait()
        elif result.state.gate.spent.usage != before.gate.spent.usage:
            self._usage_unsaved = True
        arrived = self._travelling.popleft()
        # Once for a burst. The run need not wait for it: its meter makes up for a lost write.
        if self._usage_unsaved and not self._travelling:
            self._save()
        ticket, link = arrived.ticket, arrived.link
        self._travelling_bytes -= arrived.size
        if link:
            link.show(result.view)
        for effect in result.output.effects:
            self._carry_out(effect, link)
        self._update_claim(accounts.claim_of(result.state.unstall))
        self._update_place()
        if ticket and link and result.output.held:
            link.held[result.output.held] = ticket
        elif ticket and link and _steers(result):
            link.after_orders(partial(ticket.answer, result.output.reply or work.NOTHING))
        elif ticket:
            ticket.answer(result.output.reply or work.NOTHING)
        if not (self.link or self._travelling or unstall.is_due(self.state.unstall)):
            self._unload()
            self._scope.cancel()

    def _carry_out(self, effect: Effect, link: Link | None) -> None:
        match effect:
            case GotThrough(limit):
                self._services.accounts.send_nowait(accounts.Lifted(limit))
            case _ if link is None:
                pass
            case Notice() | Store():
                link.adapter.tell(effect)
            case Answer(held, reply):
                if ticket := link.held.pop(held, None):
                    ticket.answer(reply)
            case _:
                link.give(effect)

    def _objection(self, order: Order) -> events.OrderResult | None:
        return unstall.objection(self.state.unstall, order)

    async def _do_job(self, job: Job) -> None:
        if event := await work.do(job, self.link.adapter if self.link else None, self._services):
            self.post(event)

    def _update_claim(self, claim: accounts.Claim | None) -> None:
        if claim != self._claim:
            self._claim = claim
            self._services.accounts.send_nowait(accounts.Claimed(self.id, claim))

    def _update_place(self) -> None:
        place, settings = None, self._context.settings
        if settings.submitted is not None:
            need = summarise.position(self.state).need
            idle = self._unsupervised or need not in ("", "undelivered")
            wish = queue.wish_of(self.state.unstall, needs_human=idle)
            place = queue.Place(settings.kept_run, self.id, settings.submitted, wish)
        elif self._place:  # the human has opened it by hand
            place = replace(self._place, wish=None)
        if place and place != self._place:
            self._place = place
            self._services.queue.send_nowait(place)

    def _take_notes(self, result: line.Result, before: line.SessionState) -> bool:
        """Returns whether the state that `status` shows has changed."""
        notes, attached = result.output.notes, result.state.unstall.attached
        position = summarise.position(result.state).state if attached else self.summary()["state"]
        if before.unstall.attached and not attached:
            why = "the agent exited" if self._exited else "the connection closed"
            notes = [*notes, Note("state", f"detached: {why}", {"state": "detached"})]
            # What is left for the human goes on counting in `report`.
            self._position = "" if self.summary()["need"] else position
        if moved := position != self._position:
            self._position = position
            notes = [*notes, Note("state", position.replace("_", " "), {"state": position})]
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
        self._usage_unsaved = False
        summary, state = self.summary(), self.state.unstall
        for watcher in self._services.watchers:
            watcher(summary)
        due = not self._unsupervised and (state.attached or unstall.is_due(state))
        saved = Saved(summary, self.state, self._origin, due, self.replaces)
        return self._services.journal.save_soon(saved)

    # Starting, and starting again.

    def _come_from(self, origin: Origin, files: tuple[AgentFile, ...]) -> None:
        self._origin = origin
        self.config = self._services.configure(origin, files)
        self._reconfigured()

    def _stood_in_for(self, stand_in: Origin) -> Origin:
        """The session stays what it was, though it can now do only what the stand-in can."""
        agent, can = self._origin.agent, stand_in.agent.can
        agent = replace(agent, can=can, headless=True, pane="", stand_in=True)
        return replace(self._origin, agent=agent, options=stand_in.options)

    def _reconfigured(self) -> None:
        agent = self._origin.agent
        agent = replace(agent, resume=with_options(agent.resume, self._origin.options))
        self._context = Context(agent, self.config.settings, self._services.chain)
        for problem in self.link.warn(self.config.problems) if self.link else ():
            log.warning("bad configuration", session=self.id, detail=problem)

    def _open_line(self) -> None:
        # `post` bounds what comes from outside. The daemon's own events must never be turned away.
        self._head, self._inbox = trio.open_memory_channel[line.Parcel[Moment]](2 * INBOX_EVENTS)

    def _abandon_requests(self) -> None:
        if self.link:
            self.link.release()
        self._fail_travelling()
        self._travelling.clear()
        self._travelling_bytes = 0

    def _fail_travelling(self) -> None:
        for event in self._travelling:
            if event.ticket:
                event.ticket.fail(RpcError(INTERNAL_ERROR, "the session was interrupted"))

    def _give_up(self) -> None:
        reason = f"heeler crashed {MAX_CRASHES} times on this session, which now runs unsupervised"
        self._record([Note("crash", reason)])
        self._unsupervised = True
        self._update_claim(None)
        self._update_place()
        if link := self.link:
            link.detach(Detach(reason, retry=False))
            self.link = None
        self._unload()
        self.save_again()


def _is_routine(before: line.SessionState, result: line.Result) -> bool:
    """Whether the run is just going on. What that changes is safe to lose, so nothing is saved."""
    event, output = result.moment.event, result.output
    if not isinstance(event, events.FREQUENT) or output.notes or output.effects:
        return False
    then, now = before.unstall, result.state.unstall
    # These decide whether a nudge is barred or a check is owed, and they seldom change.
    return (
        type(now.phase) is type(then.phase)
        and now.controls == then.controls
        and (now.counts.worked, now.unchecked_since) == (then.counts.worked, then.unchecked_since)
    )


def _steers(result: line.Result) -> bool:
    """The run waits for this reply, and must not go on before the human's words have joined it."""
    sends = result.output.effects and any(isinstance(e, Send) for e in result.output.effects)
    return bool(sends) and isinstance(result.moment.event, events.ToolResult)


def _worth_saving(before: line.SessionState, result: line.Result) -> bool:
    return result.state != before or isinstance(
        result.moment.event, events.Attached | events.Leaving
    )
