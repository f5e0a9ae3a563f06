"""A session's side of one connection. Whatever depends on that adapter ends with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import trio

from actors.messages import events
from actors.messages.effects import CompactHistory, Held, Notice, Order, Reply, View
from actors.reading.secrets import start_of
from supervisor.wire.jsonrpc import RpcError
from supervisor.wire.messages import Detach, Done

# An adapter takes an order at once, but answers `compact` only when the summary is written.
ORDER_SECONDS, COMPACT_SECONDS = 30, 900

T = TypeVar("T")


class Adapter(Protocol):
    """The far end of a connection."""

    # It is cancelled when the connection closes.
    nursery: trio.Nursery

    def tell(self, message: object) -> None: ...

    async def call(self, message: object, result: type[T]) -> T: ...

    def close(self) -> None: ...


@dataclass(eq=False, slots=True)
class Ticket:
    """Someone who waits for the reply to an event."""

    answer: Callable[[Reply], None]
    fail: Callable[[RpcError], None]


class Link:
    def __init__(
        self,
        adapter: Adapter,
        objection: Callable[[Order], events.OrderResult | None],
        post: Callable[[events.Performed], None],
    ) -> None:
        """`objection` is asked just before each order is given, and `post` gets its result."""
        self.adapter = adapter
        self.held: dict[Held, Ticket] = {}
        self._objection, self._post = objection, post
        self._view: View | None = None
        self._told: set[str] = set()
        # The machine waits for most orders before it gives the next, so few can ever queue up.
        self._orders, orders = trio.open_memory_channel[Order | Callable[[], None]](math.inf)
        adapter.nursery.start_soon(self._give_in_turn, orders)

    def show(self, view: View) -> None:
        if view != self._view:
            self._view = view
            self.adapter.tell(view)

    def warn(self, problems: list[str]) -> list[str]:
        """Tells the human of those that are new, and returns them."""
        new = [problem for problem in problems if problem not in self._told]
        for problem in new:
            self.adapter.tell(Notice(problem, "warning"))
        self._told = set(problems)
        return new

    def give(self, order: Order) -> None:
        self._orders.send_nowait(order)

    def after_orders(self, answer: Callable[[], None]) -> None:
        self._orders.send_nowait(answer)

    def release(self) -> None:
        """Answers each held request with "do nothing"."""
        while self.held:
            self.held.popitem()[1].answer(Reply())

    def detach(self, detach: Detach) -> None:
        # An adapter that waits for a daemon to come back must learn first that this one is going.
        self.adapter.tell(detach)
        self.release()
        self.adapter.close()

    async def _give_in_turn(
        self, orders: trio.MemoryReceiveChannel[Order | Callable[[], None]]
    ) -> None:
        async for order in orders:
            if callable(order):
                order()
            else:
                result = self._objection(order) or await self._give(order)
                self._post(events.Performed(order.id, result))

    async def _give(self, order: Order) -> events.OrderResult:
        seconds = COMPACT_SECONDS if isinstance(order, CompactHistory) else ORDER_SECONDS
        with trio.move_on_after(seconds):
            try:
                return _result((await self.adapter.call(order, Done)).problem)
            except RpcError as error:
                return events.Failed(start_of(str(error), 300) or "the adapter failed")
        return events.Failed(f"the adapter did not answer in {seconds} s")


def _result(problem: str) -> events.OrderResult:
    match problem:
        case "":
            return events.CarriedOut()
        case "stale":
            return events.Stale()
        case "draft" | "dialog":
            return events.InTheWay(events.Presence(problem == "draft", problem == "dialog"))
    return events.Failed(start_of(problem, 300))
