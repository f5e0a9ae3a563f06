"""Orders for the mod. It has no socket to listen on, so it asks for them one by one."""

import contextlib
import itertools
import queue
import threading
from typing import Any

from supervisor.hosts.claude.messages import Answer

CANCEL_POLL_SECONDS = 0.05


class Orders:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, queue.SimpleQueue[Answer]] = {}

    def give(self, kind: str, **fields: Any) -> None:
        self._queue.put({"kind": kind, **fields})

    def ask(self, kind: str, cancelled: threading.Event | None = None, **fields: Any) -> Answer:
        order = next(self._numbers)
        answers = self._waiting[order] = queue.SimpleQueue()
        self.give(kind, order=order, **fields)
        while not (cancelled and cancelled.is_set()):
            with contextlib.suppress(queue.Empty):
                return answers.get(timeout=CANCEL_POLL_SECONDS)
        self._waiting.pop(order, None)
        self.give("cancel", order=order)
        return Answer(order, problem="cancelled")

    def next(self) -> dict[str, Any]:
        return self._queue.get()

    def answered(self, answer: Answer) -> None:
        if answers := self._waiting.pop(answer.order, None):
            answers.put(answer)
