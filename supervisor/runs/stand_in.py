"""The adapter of a session whose agent is not running. It decides nothing: the daemon does."""

import math
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from actors.messages import events
from actors.messages.agent import Agent, Can
from actors.messages.effects import CompactHistory, Notice, Reply, Send, SetModel, View
from actors.messages.files import Look
from actors.messages.jobs import RunCheck
from supervisor.client import text as texts
from supervisor.client.attachment import Attachment
from supervisor.client.check import run_check
from supervisor.client.look import look
from supervisor.client.session import METHODS
from supervisor.client.workspace import located
from supervisor.config.options import RUN_VARIABLES
from supervisor.hosts.host import Conversation, Host, Reopening
from supervisor.problem import Problem
from supervisor.wire import PROTOCOL, messages
from supervisor.wire.jsonrpc import RpcError

# Nobody can press Escape or quit in an agent that isn't there, so nothing of the kind is missed.
CAN = frozenset({Can.WAKE, Can.SEE_ESCAPE, Can.SEE_QUIT, Can.RUN_CHECK, Can.LOOK})
# A dead agent's adapter may keep its connection for a moment.
ATTACH_SECONDS = 8
DAEMON_SECONDS = 45
LOOK_SECONDS = 1


class StandIn:
    def __init__(
        self,
        host: Host,
        conversation: Conversation,
        ended: events.Ended,
        reopening: Callable[[Conversation, str], Reopening],
        say: Callable[[str], None],
    ) -> None:
        """`reopening` gives the command for a prompt, or raises a Problem that says why not."""
        self._host, self._conversation, self._ended = host, conversation, ended
        self._reopening, self._say = reopening, say
        self._attachment = Attachment(self, None)
        self._wake = queue.SimpleQueue[None]()
        self._lock = threading.Lock()
        self._gone_at = math.inf
        self._leaving = False
        # Why it is not attached.
        self.reason = ""
        self.settled = False
        # What the daemon has asked for, and the command that does it.
        self.order: tuple[Send, Reopening] | None = None

    def open(self) -> bool:
        self._attachment.open()
        return self._attachment.comes_back(ATTACH_SECONDS)

    def report(self, event: events.Event) -> Reply | None:
        if isinstance(event, events.Ended):
            self._ended = event
        elif isinstance(event, events.Command):
            self._ended = replace(self._ended, by_hand=False)
        if link := self._attachment.link:
            with suppress(RpcError):
                return link.call(METHODS[type(event)], texts.repaired(event), Reply)
        return None

    def wait(self, go_on: Callable[[], bool]) -> None:
        """Until there is an order or there will be none. `go_on` is asked every second."""
        while not (self.order or self.settled or self.displaced) and go_on():
            if time.monotonic() > self._gone_at + DAEMON_SECONDS:
                break
            with suppress(queue.Empty):
                self._wake.get(timeout=LOOK_SECONDS)
        with self._lock:
            self._leaving = True

    def wake(self) -> None:
        """Safe in a signal handler."""
        self._wake.put(None)

    @property
    def displaced(self) -> bool:
        """An agent has attached to the session, so it is no longer this run's to look after."""
        return self._attachment.refused

    def leave(self, signal: str = "") -> None:
        if link := self._attachment.link:
            with suppress(RpcError):
                link.call("leave", events.Leaving(signal), messages.Empty)
        self.close()

    def close(self) -> None:
        self._attachment.close()

    # The side that faces the daemon.

    def describe(self) -> object:
        can = CAN | self._host.can_when_closed
        agent = Agent(self._host.name, self._conversation.cwd, can, headless=True, stand_in=True)
        snapshot = events.Snapshot(again=not self._ended.unstarted, ended=self._ended)
        options = {name: os.environ[name] for name in RUN_VARIABLES if name in os.environ}
        id, files = self._conversation.id, self._host.own_files()
        return texts.repaired(
            messages.Attach(PROTOCOL, id, located(agent), snapshot, files, options)
        )

    def confirm(self) -> bool:
        self._gone_at = math.inf
        return True

    def attached(self, link: object) -> None:
        """The snapshot has said all that there is."""

    def detached(self, reason: str) -> None:
        self.reason, self._gone_at = reason, time.monotonic()
        if self.order:  # to attach again would be to say that the new agent has ended too
            self.close()
        self.wake()

    def handle(self, message: object, cancelled: threading.Event) -> object:
        try:
            match message:
                case View(settled=settled):
                    self.settled = settled
                    self.wake()
                case Notice(text):
                    self._say(text)
                case Send():
                    self._take(message)
                case SetModel(model=name):
                    provider, _, id = name.partition("/")
                    model = replace(self._conversation.model, provider=provider, id=id)
                    self._reopening(changed := replace(self._conversation, model=model), "continue")
                    self._conversation = changed
                case CompactHistory():
                    self._host.compact(self._conversation)
                case RunCheck():
                    return run_check(message, self._conversation.cwd, cancelled)
                case Look():
                    return look(message, self._conversation.cwd)
        except Problem as problem:
            return messages.Done(str(problem))
        return None

    def _take(self, order: Send) -> None:
        reopening = self._reopening(self._conversation, order.text)
        with self._lock:
            if self.order or self._leaving:
                raise Problem("its keeper has moved on")
            self.order = order, reopening
        self.wake()
