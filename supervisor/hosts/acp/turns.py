"""A session's turns: what may still be sent to the agent, and what the client is owed.

A *turn* is what the client sees: its prompt, and the one answer. Within it the agent may get
several prompts. Each turn has a thread and the client's cancel comes on another, hence the lock.
"""

import threading
import time
from collections.abc import Callable

from supervisor.hosts.acp import messages
from supervisor.hosts.acp.messages import Fields, fields, items
from supervisor.hosts.acp.reply import Reply

POLL_SECONDS = 0.05
# An agent that ignores a cancel must not keep the next prompt back for good.
CANCEL_SECONDS = 5


class Turn:
    def __init__(self, request: Fields, earlier: list["Turn"]) -> None:
        self.request, self.earlier = request, earlier
        self.blocks = list(items(fields(request, "params").get("prompt")))
        # The agent's reply to the newest prompt, and whether that has yet to come.
        self.reply: Reply | None = None
        self.running = False
        self.cancelled = False
        # The client has had its answer, so nothing more may be sent for this turn.
        self.answered = False
        # The agent had another turn's prompt at the same time.
        self.overlaps = False
        # Its thread has nothing more to tell the daemon.
        self.over = threading.Event()


class Turns:
    def __init__(
        self,
        ask: Callable[[Fields, Reply], None],
        to_agent: Callable[[bytes], None],
        to_client: Callable[[bytes], None],
    ) -> None:
        self._ask, self._to_agent, self._to_client = ask, to_agent, to_client
        self._lock = threading.Lock()
        self._open: list[Turn] = []
        # Those of the overlapping turns that have yet to end.
        self._overlapping: set[Turn] = set()

    @property
    def replies(self) -> list[Reply]:
        """Those that the agent is at work on."""
        return [turn.reply for turn in self._open if turn.running and turn.reply]

    @property
    def newest(self) -> Turn | None:
        return next(reversed(self._open), None)

    def begin(self, request: Fields) -> Turn:
        """A turn that was being held ends here."""
        with self._lock:
            turn = Turn(request, self._open)
            self._open = [*self._open, turn]
            for earlier in turn.earlier:
                if earlier.reply:
                    self._answer_if_idle(earlier)
        return turn

    def wait_for_earlier(self, turn: Turn, end_hold: Callable[[], object]) -> None:
        """Their prompts reach the agent first and, unless they overlap, their stops the daemon."""
        deadline = time.monotonic() + CANCEL_SECONDS
        for earlier in turn.earlier:
            while not earlier.over.is_set():
                with self._lock:
                    if earlier.running and (not earlier.cancelled or time.monotonic() > deadline):
                        turn.overlaps = earlier.overlaps = True
                        self._overlapping |= {turn, earlier}
                        break
                    if earlier.reply:
                        self._answer_if_idle(earlier)
                if earlier.answered:
                    end_hold()
                earlier.over.wait(POLL_SECONDS)
        turn.earlier = []

    def run(self, turn: Turn, request: Fields, reply: Reply) -> bool:
        """Sends a prompt and waits for its reply. Returns whether the agent is then idle."""
        with self._lock:
            if sent := not turn.answered:
                turn.reply, turn.running = reply, True
                self._ask(request, reply)
        if sent:
            reply.arrived.wait()
        with self._lock:
            turn.running = False
            if turn.cancelled or turn.overlaps:
                self._answer_if_idle(turn)
            self._overlapping.discard(turn)
            return not self._overlapping

    def cancel(self, line: bytes) -> bool:
        """The client's. Returns whether a turn was being held, which the agent would not answer."""
        with self._lock:
            self._to_agent(line)
            unanswered = [turn for turn in self._open if not turn.answered]
            for turn in unanswered:
                turn.cancelled = True
            held = [turn for turn in unanswered if self._answer_if_idle(turn) and turn.reply]
        return bool(held)

    def interrupt(self, line: bytes) -> bool:
        """heeler's own cancel. Returns whether there was a prompt to cancel."""
        with self._lock:
            for reply in (replies := self.replies):
                reply.interrupted = True
            if replies:
                self._to_agent(line)
        return bool(replies)

    def end(self, turn: Turn) -> None:
        with self._lock:
            self._answer_if_idle(turn)
            self._open = [other for other in self._open if other is not turn]
        turn.over.set()

    def _answer_if_idle(self, turn: Turn) -> bool:
        if turn.answered or turn.running:
            return False
        turn.answered = True
        response = turn.reply.response if turn.reply else {}
        if turn.cancelled and fields(response, "result").get("stopReason") != "cancelled":
            response = {"jsonrpc": "2.0", "result": {"stopReason": "cancelled"}}
        self._to_client(messages.written(response | {"id": turn.request["id"]}))
        return True
