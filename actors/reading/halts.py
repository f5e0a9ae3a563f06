"""Reads whether the human's prompt tells the agent to stop."""

from itertools import takewhile

from actors.reading.patterns import halts as patterns
from actors.reading.patterns.phrases import Phrase
from actors.reading.wording import says

# What a prompt says last is what it asks for.
END_CHARS = 300


def tells_to_stop(prompt: str) -> bool:
    """Neither "Stop the server" nor "Stop. Use Redis instead." does, since each asks for work."""
    text = _plain(prompt[-END_CHARS:])
    clauses = _clauses(text)
    ending = list(takewhile(_asks_for_nothing, reversed(clauses)))
    stops = [clause for clause in ending if says(clause, Phrase.STOP)]
    forbids = [clause for clause in ending if says(clause, Phrase.NO_MORE_WORK)]
    if len(ending) == len(clauses):
        return bool(stops or forbids)
    # After a request, such words may only say how far to go, or be part of what is asked for.
    before = clauses[-len(ending) - 1]
    if says(before, Phrase.LEADS_INTO) or patterns.LIST.search(text):
        return False
    return any(not says(clause, Phrase.LIMITS_A_REQUEST) for clause in stops + forbids)


def may_tell_to_stop(prompt: str) -> bool:
    """Whether any part of it could be such an order, whatever else it says."""
    # The end is cut from the rest, so what comes before its first mark may be half a clause.
    end = patterns.CLAUSE_END.split(_plain(prompt[-END_CHARS:]), maxsplit=1)[1:]
    clauses = _clauses(_plain(prompt[:END_CHARS])) + _clauses("".join(end))
    return any(says(clause, Phrase.STOP, Phrase.STOP_SOMETHING) for clause in clauses)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("\n", ". ").split())


def _clauses(text: str) -> list[str]:
    return [clause.strip() for clause in patterns.CLAUSE_END.split(text) if clause.strip()]


def _asks_for_nothing(clause: str) -> bool:
    return says(clause, Phrase.STOP, Phrase.NO_MORE_WORK, Phrase.NO_REQUEST)
