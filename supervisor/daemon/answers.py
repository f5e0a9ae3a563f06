"""Gives a session the answer that came from a phone, and finds out what became of it."""

from collections.abc import Awaitable, Callable

import trio
from msgspec.structs import replace

from actors.fleet.attention import needs_human, occasion_of
from actors.messages.effects import Reply
from actors.messages.events import Command
from actors.notifications.notification import Ending, Notification, quoted
from actors.notifications.outbox import PROBABLY, TOO_LATE
from actors.reading.secrets import start_of
from actors.standing.labels import label
from actors.standing.summary import Summary, unattached
from actors.unstall.state import Acting, Holding
from supervisor.daemon import night
from supervisor.journal.writer import Journal
from supervisor.problem import Problem
from supervisor.runs.folder import Folder
from supervisor.sessions.link import ORDER_SECONDS, Ticket
from supervisor.sessions.registry import Registry
from supervisor.sessions.session import Session

# For how long after a daemon's start an agent may still attach again, and an agent take to leave.
RETURN_SECONDS = LEAVE_SECONDS = 20
LOOK_SECONDS = 0.1
DONE = {"approve": "Approved.", "reject": "Rejected.", "resume": "Resumed."}


class Answers:
    def __init__(self, registry: Registry, journal: Journal) -> None:
        self._registry, self._journal = registry, journal
        self._all_back = trio.current_time() + RETURN_SECONDS

    async def pass_on(
        self, notification: Notification, save: Callable[[], Awaitable[None]]
    ) -> Ending:
        """It is called again after a crash. A session that had the answer has then moved on."""
        assert notification.answer
        endings: dict[str, Ending] = {}
        for id, occasion in notification.waiting.items():
            summary = await self._settled(id, occasion)
            if summary and _awaits(summary, occasion):
                notification.tried.append(id)
                await save()
                endings[label(summary)] = await self._give(summary, notification.answer)
            elif summary and id in notification.tried:
                endings[label(summary)] = PROBABLY
        if len(endings) < 2:
            return next(iter(endings.values()), TOO_LATE)
        failed = any(ending.kind == "failed" for ending in endings.values())
        text = "\n".join(f"{name}: {ending.text}" for name, ending in endings.items())
        return Ending(text, "failed" if failed else "done")

    async def _settled(self, id: str, occasion: str) -> Summary | None:
        """How it stands, once its agent is neither about to come back nor about to leave."""
        deadline = trio.current_time() + LEAVE_SECONDS
        while summary := await self._summary(id):
            if not (summary["attached"] or summary["exited"]):
                moving = trio.current_time() < self._all_back  # until then, a dialog looks lost
            elif not _awaits(summary, occasion):
                break
            elif summary["attached"]:
                stays = summary["need"] in ("approval", "dialog") or summary["state"] == "waiting"
                moving = summary["headless"] and not stays
            else:
                moving = summary["reopenable"] and Folder(summary["run"]).keeper is not None
            if not moving or trio.current_time() > deadline:
                break
            await trio.sleep(LOOK_SECONDS)
        return summary

    async def _summary(self, id: str) -> Summary | None:
        saved = None if self._in_memory(id) else await self._journal.load(id)
        if session := self._in_memory(id):
            return session.summary()
        return unattached(saved.summary) if saved else None

    def _in_memory(self, id: str) -> Session | None:
        session = self._registry.sessions.get(id)
        return session if session and session.moment else None

    async def _give(self, summary: Summary, answer: Command) -> Ending:
        said = quoted(answer.text)
        done = DONE.get(answer.name, f"Delivered: {said}")
        if session := self._in_memory(summary["id"]) if summary["attached"] else None:
            problem = await _order(session, replace(answer, about=summary["about"]))
        elif summary["reopenable"]:
            command = replace(answer, about=summary["about"] or None)
            try:
                reply = await night.reopen(summary["run"], summary["id"], command)
            except Problem as obstacle:
                reply = Reply(text=str(obstacle), refused=True)
            problem = reply.text if reply.refused else ""
            done = f"Reopened with: {said}" if answer.name == "reply" else f"{done} It is reopened."
        else:
            problem = "the agent has gone, and heeler can't reopen it"
        if problem:
            return Ending(f"Your answer was not delivered: {start_of(problem, 500)}", "failed")
        return Ending(done, "done")


def _awaits(summary: Summary, occasion: str) -> bool:
    return needs_human(summary) and occasion_of(summary) == occasion


async def _order(session: Session, command: Command) -> str:
    """Returns why it didn't arrive, if it didn't."""
    send, replies = trio.open_memory_channel[Reply](1)
    ticket = Ticket(send.send_nowait, lambda e: send.send_nowait(Reply(text=str(e), refused=True)))
    stop = session.state.unstall.stop_id
    session.post(command, ticket)
    if (reply := await replies.receive()).refused:
        return reply.text
    if command.name in ("approve", "reject"):
        return ""

    def confirmed() -> bool:
        return not (session.state.unstall.words or isinstance(session.state.unstall.phase, Acting))

    if not await _comes_true(confirmed, 2 * ORDER_SECONDS):
        return "the agent has not confirmed it; see `heeler inbox`"
    after = session.state.unstall
    if command.name == "reply":
        return after.undelivered
    return after.phase.reason if isinstance(after.phase, Holding) and after.stop_id == stop else ""


async def _comes_true(holds: Callable[[], bool], seconds: float) -> bool:
    with trio.move_on_after(seconds):
        while not holds():  # noqa: ASYNC110
            await trio.sleep(LOOK_SECONDS)
    return holds()
