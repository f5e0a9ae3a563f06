"""Tokens, money and quota windows in words. `~` marks an estimate where there is no room."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import groupby

from actors.messages.clock import clock_time
from actors.messages.usage import Usage, Window, show_money
from actors.standing.summary import Spending
from supervisor.journal.reader import QuotaWindow
from supervisor.plain import one_line


def figure(spending: Spending | None) -> str:
    """The one figure that says most: the money, or else the tokens."""
    if not spending:
        return ""
    usage = _usage(spending)
    if usage.cost is None:
        return _rounded(usage.tokens)
    return f"{'~' * usage.estimate}${usage.cost:.{0 if usage.cost >= 99.5 else 2}f}"


def brief(spending: Spending | None) -> str:
    if not spending:
        return ""
    usage = _usage(spending)
    tokens = " of ".join(map(_rounded, [usage.tokens, *filter(None, [spending["max_tokens"]])]))
    if usage.cost is None:
        return f"{tokens} tokens"
    money = " of ".join(map(show_money, [usage.cost, *filter(None, [spending["max_cost"]])]))
    return f"{tokens} tokens, {'est. ' * usage.estimate}{money}"


def whole(spending: Spending | None) -> str:
    if not spending:
        return ""
    caps = [
        f"{spending['max_tokens']:,} tokens" if spending["max_tokens"] else "",
        show_money(spending["max_cost"]) if spending["max_cost"] else "",
    ]
    capped = f"\nThe cap is {' or '.join(filter(None, caps))}." if any(caps) else ""
    return _in_full(_usage(spending)) + capped


def by_session(sessions: Iterable[tuple[str, Spending | None]]) -> Iterator[str]:
    """A line for each that has figures, and one for their sum."""
    used = [(label, _usage(spending)) for label, spending in sessions if spending]
    yield from (f"{one_line(label)}: {_in_full(usage)}" for label, usage in used)
    if len(used) > 1:
        total = reduce(Usage.plus, (usage for _, usage in used))
        unpriced = sum(usage.cost is None for _, usage in used) if total.cost is not None else 0
        yield f"In all: {_in_full(total)}" + f", and no price for {unpriced} of them" * (
            unpriced > 0
        )


def reached(spending: Spending | None) -> str:
    """The options of `heeler resume` that raise the caps which the session has reached."""
    if not spending:
        return ""
    usage = _usage(spending)
    options = [
        "--max-tokens N" * (0 < spending["max_tokens"] <= usage.tokens),
        "--max-cost USD" * (0 < spending["max_cost"] <= (usage.cost or 0)),
    ]
    return " ".join(filter(None, options))


def accounts(windows: list[QuotaWindow], now: float) -> Iterator[str]:
    for (agent, account), own in groupby(windows, lambda w: (w["agent"], w["account"])):
        each = (
            f"{Window(w['minutes'], w['used_percent'], w['resets_at']).name} "
            f"{int(w['used_percent'])}% used, resets {clock_time(w['resets_at'], now)}"
            for w in own
        )
        yield f"Quota of {agent} at {account}: {'; '.join(each)}"


def _usage(s: Spending) -> Usage:
    return Usage(
        s["input"], s["cache_read"], s["cache_write"], s["output"], s["cost"], s["estimate"]
    )


def _in_full(usage: Usage) -> str:
    tokens = (
        f"{usage.tokens:,} tokens ({usage.input:,} input, {usage.cache_read:,} cache read, "
        f"{usage.cache_write:,} cache write, {usage.output:,} output)"
    )
    if usage.cost is None:
        return tokens
    return f"{tokens}, {'an estimated ' * usage.estimate}{show_money(usage.cost)}"


def _rounded(tokens: int) -> str:
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if tokens >= size * 0.9995:
            return (
                f"{tokens / size:.3g}{unit}" if tokens < size * 999.5 else f"{tokens // size}{unit}"
            )
    return str(tokens)
