"""Finds the question or request that a message closes with.

A nudge after one could be read as consent, so every doubt is settled in favour of an ask.
"""

import re
from itertools import takewhile

from msgspec import Struct

from actors.messages import sizes
from actors.messages.events import Stop
from actors.reading.patterns import asks as patterns
from actors.reading.sentences import Kind, Sentence, closing_sentences

MAX_ASK_CHARS = 300
MAX_OPTIONS = 10
# How a stop's tail shows a tool call.
CALL_LINE = re.compile(r"^\[[\w.:-]+ [{\[\"].*$", re.MULTILINE)
PLAN_MODE = "It is in plan mode, so what follows is your decision."

# How many characters of prose may follow before an ask no longer closes the message. Lists,
# headings and code don't count, since they are usually the options or the thing to approve.
REQUEST_REACH = 700
QUESTION_REACH = 200
OFFER_REACH = 160


class Ask(Struct, frozen=True):
    text: str
    # A mere offer of optional extra work, or a pleasantry.
    courtesy: bool
    options: tuple[str, ...] = ()


def ask_at(stop: Stop) -> Ask | None:
    """What a run ends by asking. The model may ask, call a tool, and then end with no text."""
    if stop.reason == "aborted":
        return None
    if stop.question:
        return Ask(_shorten(stop.question), False, tuple(map(_shorten, stop.options[:MAX_OPTIONS])))
    ask = closing_ask(next(iter(_prose(stop)), ""))
    if stop.planning and stop.reason == "stop" and (ask is None or ask.courtesy):
        return Ask(PLAN_MODE, courtesy=False)
    return ask


def ask_before(stop: Stop) -> Ask | None:
    """A question that the model's last words went past, with no answer from the human."""
    asks = map(closing_ask, _prose(stop)[1:])
    return next((ask for ask in asks if ask and not ask.courtesy), None)


def _prose(stop: Stop) -> list[str]:
    """What the model has said since the last prompt, newest first."""
    run = takewhile(lambda message: message.role != "user", reversed(stop.tail))
    said = [
        CALL_LINE.sub("", m.text[-sizes.TEXT_CHARS :]).strip() for m in run if m.role == "assistant"
    ]
    last = stop.text[-sizes.TEXT_CHARS :].strip()
    # The tail usually ends in the final message, perhaps cut shorter.
    if last and not (said and said[0] and last.endswith(said[0])):
        said.insert(0, last)
    elif last:
        said[0] = last
    return list(filter(None, said))


def closing_ask(text: str) -> Ask | None:
    """The last real ask near the end of `text`, else the last courtesy, else None."""
    courtesy = following = None
    distance = 0
    sentences = closing_sentences(text)
    for index, sentence in reversed(list(enumerate(sentences))):
        if ask := _ask(sentence, following, distance):
            if not ask.courtesy:
                return Ask(ask.text, False, _options(sentences, index))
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


def _options(sentences: list[Sentence], index: int) -> tuple[str, ...]:
    """The list that follows the ask's paragraph, or else the one that comes just before it."""
    ask = sentences[index]
    after = [s for s in sentences[index:] if s.line != ask.line]
    before = [s for s in sentences[:index] if s.line != ask.line]
    # A line such as "Options:" may stand between.
    if after and after[0].kind is Kind.PROSE and after[0].text.endswith((":", "：")):
        del after[0]
    lines = _leading_items(after) or _leading_items(before[::-1])[::-1]
    return tuple(line[:MAX_ASK_CHARS] for line in lines[:MAX_OPTIONS]) if len(lines) > 1 else ()


def _leading_items(sentences: list[Sentence]) -> list[str]:
    return list(dict.fromkeys(s.line for s in takewhile(lambda s: s.kind is Kind.ITEM, sentences)))


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_ASK_CHARS else "…" + text[1 - MAX_ASK_CHARS :]
