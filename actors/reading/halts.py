"""Reads whether the human's prompt tells the agent to stop."""

from itertools import takewhile

from actors.reading.patterns import halts as patterns

# What a prompt says last is what it asks for.
END_CHARS = 300


def tells_to_stop(prompt: str) -> bool:
    """Neither "Stop the server" nor "Stop. Use Redis instead." does, since each asks for work."""
    text = " ".join(prompt[-END_CHARS:].lower().replace("’", "'").replace("\n", ". ").split())
    clauses = [clause.strip() for clause in patterns.CLAUSE_END.split(text) if clause.strip()]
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


def _asks_for_nothing(clause: str) -> bool:
    halts = patterns.STOP.fullmatch(clause) or patterns.NO_MORE_WORK.fullmatch(clause)
    return bool(halts or patterns.NO_REQUEST.match(clause))
