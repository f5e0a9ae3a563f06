"""Finds the question or request that a message closes with.

A nudge after one could be read as consent, so every doubt is settled in favour of an ask.
"""

from msgspec import Struct

from actors.reading.patterns import asks as patterns
from actors.reading.sentences import Kind, Sentence, closing_sentences

MAX_ASK_CHARS = 300

# How many characters of prose may follow before an ask no longer closes the message. Lists,
# headings and code don't count, since they are usually the options or the thing to approve.
REQUEST_REACH = 700
QUESTION_REACH = 200
OFFER_REACH = 160


class Ask(Struct, frozen=True):
    text: str
    # A mere offer of optional extra work, or a pleasantry.
    courtesy: bool


def closing_ask(text: str) -> Ask | None:
    """The last real ask near the end of `text`, else the last courtesy, else None."""
    courtesy = following = None
    distance = 0
    for sentence in reversed(closing_sentences(text)):
        if ask := _ask(sentence, following, distance):
            if not ask.courtesy:
                return ask
            courtesy = courtesy or ask
        if sentence.kind is Kind.PROSE:
            distance += len(sentence.text)
        if distance > REQUEST_REACH:
            break
        following = sentence
    return courtesy


def _ask(sentence: Sentence, following: Sentence | None, distance: int) -> Ask | None:
    plain = sentence.plain
    defers = distance <= OFFER_REACH and patterns.DEFERENCE.search(plain)
    if defers or patterns.REQUEST.search(plain):
        optional = False
    elif _is_open_question(sentence, following, distance):
        optional = bool(patterns.OPTIONAL.search(plain))
    elif patterns.OFFER.search(plain):
        optional = True
    else:
        return None
    # The written text, because the weighty word may be a command in inline code.
    courtesy = optional and not patterns.WEIGHTY.search(sentence.text.lower())
    if courtesy and distance > OFFER_REACH:
        return None
    return Ask(_shorten(sentence.text), courtesy)


def _is_open_question(sentence: Sentence, following: Sentence | None, distance: int) -> bool:
    plain = sentence.plain
    if not patterns.QUESTION_MARK.search(plain):
        return bool(patterns.UNMARKED_QUESTION.search(plain))
    if patterns.QUOTED_QUESTION.search(plain):
        return False
    if following is None:
        return True
    if patterns.ADDRESSED.search(plain):
        return True
    if patterns.RHETORICAL.search(plain) or patterns.ANSWER.search(following.plain):
        return False
    return distance <= QUESTION_REACH


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_ASK_CHARS else "…" + text[1 - MAX_ASK_CHARS :]
