"""Reads whether the human's prompt tells the agent to stop."""

from itertools import takewhile

from actors.reading.patterns import halts as patterns

# What a prompt says last is what it asks for.
END_CHARS = 300


def tells_to_stop(prompt: str) -> bool:
    """Neither "Stop the server" nor "Stop. Use Redis instead." does, since each asks for work."""
    text = _plain(prompt[-END_CHARS:])
    clauses = _clauses(text)
    ending = list(takewhile(_asks_for_nothing, reversed(clauses)))
    stops = [clause for clause in ending if patterns.STOP.fullmatch(clause)]
    forbids = [clause for clause in ending if patterns.NO_MORE_WORK.fullmatch(clause)]
    if len(ending) == len(clauses):
        return bool(stops or forbids)
    # After a request, such words may only say how far to go, or be part of what is asked for.
    before = clauses[-len(ending) - 1]
    if patterns.LEADS_INTO.search(before) or patterns.LIST.search(text):
        return False
    return any(not patterns.LIMITS_A_REQUEST.search(clause) for clause in stops + forbids)


def may_tell_to_stop(prompt: str) -> bool:
    """Whether any part of it could be such an order, whatever else it says."""
    clauses = _clauses(_plain(prompt[:END_CHARS])) + _clauses(_plain(prompt[-END_CHARS:]))[1:]
    return any(patterns.STOP.fullmatch(c) or patterns.STOP_SOMETHING.search(c) for c in clauses)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("\n", ". ").split())


def _clauses(text: str) -> list[str]:
    return [clause.strip() for clause in patterns.CLAUSE_END.split(text) if clause.strip()]


def _asks_for_nothing(clause: str) -> bool:
    halts = patterns.STOP.fullmatch(clause) or patterns.NO_MORE_WORK.fullmatch(clause)
    return bool(halts or patterns.NO_REQUEST.match(clause))
