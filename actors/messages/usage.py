"""What a session has used, and how full an account's quota windows are."""

from typing import Annotated

from msgspec import Meta, Struct

from actors.messages.agent import Model

Tokens = Annotated[int, Meta(ge=0, le=10**15)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]
LONGEST_WINDOW_MINUTES = 31 * 1440


class Usage(Struct, frozen=True):
    """No token is in two of the four kinds: `input` is without the cache's."""

    input: Tokens = 0
    cache_read: Tokens = 0
    cache_write: Tokens = 0
    # Reasoning included.
    output: Tokens = 0
    # In US dollars. None if the agent names no price.
    cost: Dollars | None = None
    # The money is worked out from a price list, and is not what the provider has billed.
    estimate: bool = True

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    def plus(self, other: "Usage") -> "Usage":
        priced = [usage for usage in (self, other) if usage.cost is not None]
        return Usage(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
            # Rounded, so that ten times ten cents reach a cap of one dollar.
            round(sum(usage.cost or 0 for usage in priced), 9) if priced else None,
            not priced or any(usage.estimate for usage in priced),
        )

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(
            max(self.input - earlier.input, 0),
            max(self.cache_read - earlier.cache_read, 0),
            max(self.cache_write - earlier.cache_write, 0),
            max(self.output - earlier.output, 0),
            None if self.cost is None else max(self.cost - (earlier.cost or 0), 0),
            self.estimate,
        )


class Meter(Struct, frozen=True):
    """All that one adapter has seen the session use. A reading may be lost, or sent twice."""

    # An adapter that starts counting from nothing takes a new one.
    id: Annotated[str, Meta(max_length=64)]
    total: Usage = Usage()


class Window(Struct, frozen=True):
    """A span in which the provider allows an account so much: five hours, or a week."""

    minutes: Annotated[int, Meta(ge=1, le=LONGEST_WINDOW_MINUTES)]
    used_percent: Annotated[float, Meta(ge=0, le=1e6)]
    resets_at: Annotated[float, Meta(ge=0, le=1e11)]

    @property
    def name(self) -> str:
        if self.minutes % 60:
            return f"{self.minutes}-minute"
        span = (
            f"{self.minutes // 60}-hour" if self.minutes % 1440 else f"{self.minutes // 1440}-day"
        )
        return {"5-hour": "five-hour", "7-day": "weekly"}.get(span, span)


class Quota(Struct, frozen=True):
    """The windows that the provider of `model` has just reported."""

    model: Model
    windows: Annotated[tuple[Window, ...], Meta(max_length=8)]


class Reading(Struct, frozen=True):
    """The last that any session has heard of one window."""

    # No agent says whether its account is another agent's too, so each has its own.
    agent: str
    account: str
    window: Window
    at: float


def show_money(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 or cost == round(cost, 2) else f"${cost:.4f}"
