"""Finds the question or request that a message closes with.

A nudge after one could be read as consent, so every doubt is settled in favour of an ask.
"""

import re
from itertools import takewhile

from msgspec import Struct

from actors.messages import sizes
from actors.messages.events import Stop
from actors.reading.patterns import asks as patterns
from actors.reading.patterns.phrases import Phrase
from actors.reading.secrets import last_line, mask
from actors.reading.sentences import Kind, Sentence, closing_sentences
from actors.reading.steps import announces
from actors.reading.wording import position, says, says_in_earnest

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
        question, *options = (_shorten(mask(text)) for text in (stop.question, *stop.options))
        return Ask(question, False, tuple(options[:MAX_OPTIONS]))
    ask = _masked_ask(next(iter(_prose(stop)), ""))
    if stop.planning and stop.reason == "stop" and (ask is None or ask.courtesy):
        return Ask(PLAN_MODE, courtesy=False)
    return ask


def ask_before(stop: Stop) -> Ask | None:
    """A question that the model's last words went past, with no answer from the human."""
    asks = map(_masked_ask, _prose(stop)[1:])
    return next((ask for ask in asks if ask and not ask.courtesy), None)


def _masked_ask(text: str) -> Ask | None:
    """A mask can swallow a question mark, so only the wording comes from the masked text."""
    if not (ask := closing_ask(text)) or (masked := mask(text)) == text:
        return ask
    shown = closing_ask(masked) or Ask(last_line(text, MAX_ASK_CHARS), ask.courtesy)
    return Ask(shown.text, ask.courtesy, shown.options)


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
    courtesy = None
    distance = 0
    sentences = closing_sentences(text)
    for index, sentence in reversed(list(enumerate(sentences))):
        if ask := _ask(sentences, index, distance):
            if not ask.courtesy:
                return Ask(ask.text, False, _options(sentences, index))
            courtesy = courtesy or ask
        if sentence.kind is Kind.PROSE:
            distance += len(sentence.text)
        if distance > REQUEST_REACH:
            break
    return courtesy


def _ask(sentences: list[Sentence], index: int, distance: int) -> Ask | None:
    sentence = sentences[index]
    plain, near = sentence.plain, distance <= OFFER_REACH
    if (
        says_in_earnest(plain, Phrase.REQUEST)
        or patterns.YES_OR_NO.search(plain)
        or (near and (says_in_earnest(plain, Phrase.DEFERENCE) or _hands_over(sentences, index)))
    ):
        optional = False
    elif _is_open_question(sentences, index, distance):
        optional = says(plain, Phrase.OPTIONAL)
    elif says(plain, Phrase.OFFER) and not _only_signs_off(sentences, index):
        optional = True
    else:
        return None
    # The written text, because the weighty word may be a command in inline code.
    courtesy = optional and not says(sentence.text.lower(), Phrase.WEIGHTY)
    if courtesy and not near:
        return None
    return Ask(_shorten(sentence.text), courtesy)


def _hands_over(sentences: list[Sentence], index: int) -> bool:
    """Whether the human is to act first, as in "Merge it, and then I'll tag the release"."""
    sentence = sentences[index]
    if not says(sentence.plain, Phrase.IMPERATIVE):
        return False
    # In a list, a bare imperative is how the agent writes its own plan.
    if sentence.kind is not Kind.PROSE and not says(sentence.plain, Phrase.HUMAN, Phrase.BLOCKED):
        return False
    following = [s for s in sentences[index + 1 :] if s.kind is Kind.PROSE][:1]
    return any(says(s.plain, Phrase.SEQUEL) for s in [sentence, *following])


def _only_signs_off(sentences: list[Sentence], index: int) -> bool:
    """A pleasantry offers nothing, and must not hide a step: "I'll start now. Ask any time"."""
    plain = sentences[index].plain
    start = position(plain, Phrase.PLEASANTRY)
    return start is not None and not says(plain[start:], Phrase.WEIGHTY) and announces(sentences)


def _is_open_question(sentences: list[Sentence], index: int, distance: int) -> bool:
    plain = sentences[index].plain
    if not patterns.QUESTION_MARK.search(plain):
        unmarked = says_in_earnest(plain, Phrase.UNMARKED_QUESTION)
        return unmarked and not _is_on_agenda(sentences, index)
    if _is_on_agenda(sentences, index):
        return False
    if patterns.QUOTED_QUESTION.search(plain):
        return False
    if index == len(sentences) - 1 or says(plain, Phrase.ADDRESSED):
        return True
    following = sentences[index + 1].plain
    if says(plain, Phrase.RHETORICAL) or says(following, Phrase.ANSWER):
        return False
    return distance <= QUESTION_REACH


def _is_on_agenda(sentences: list[Sentence], index: int) -> bool:
    """Whether a question is in a list of what the agent will find out: "Let me check:"."""
    question = sentences[index]
    if question.kind is not Kind.ITEM:
        return False
    lead = next((s.plain for s in reversed(sentences[:index]) if s.kind is not Kind.ITEM), "")
    return (
        lead.endswith((":", "："))
        and says(lead, Phrase.INQUIRY)
        and not says(lead, Phrase.HUMAN, Phrase.IMPERATIVE)
        and not says(question.plain, Phrase.HUMAN, Phrase.SELF, Phrase.WEIGHTY)
    )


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
