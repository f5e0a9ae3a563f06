"""Reads the final message of a normal stop, from its text alone.

Few such stops are stalls, so only a printed tool call is called one. A suspicion costs a judge
call, but a stall that is cleared is never looked at again, so suspicion is tried first.
"""

import re

from actors.messages.finding import Cause, Finding, Verdict
from actors.reading.patterns import prose as patterns
from actors.reading.sentences import MAX_CHARS, Kind, Sentence, closing_sentences, outside_code

# A remark this short may follow an announcement: "This should be quick."
REMARK_CHARS = 80
# A wait or a report counts in this many of the last sentences.
CLOSING_SENTENCES = 2

_I = re.compile(r"\bi\b|我")
_INLINE_CODE = re.compile(r"`[^`\n]{1,300}`")


def read_prose(text: str, *, list_finished: bool = False) -> Finding:
    """`list_finished` says that the todo list has just been completed."""
    text = text[-MAX_CHARS:].strip()
    if _prints_call(text):
        return Finding(Verdict.STALLED, Cause.PRINTED_CALL, "printed a tool call as text")
    sentences = closing_sentences(text)
    if _announces(sentences):
        return Finding(Verdict.SUSPECT, Cause.ANNOUNCED, "announced a step and stopped")
    if _breaks_off(text, sentences):
        return Finding(Verdict.SUSPECT, Cause.BROKEN_OFF, "broke off in mid-thought")

    prose = [sentence for sentence in sentences if sentence.kind is Kind.PROSE]
    closing = prose[-CLOSING_SENTENCES:]
    if _any(patterns.BACKGROUND, closing):
        return Finding(Verdict.WAITING, Cause.BACKGROUND, "is waiting for a background job")
    if list_finished:
        reports = _any(patterns.REPORT, sentences) or _any(patterns.PAST_WORK, sentences)
        if reports and not _any(patterns.LEFT_OVER, closing[-1:]):
            return Finding(Verdict.FINISHED, Cause.REPORTED, "completed the list and reported it")
    if _any(patterns.BLOCKED, closing):
        return Finding(Verdict.WAITING, Cause.BLOCKED, "needs something from you")
    if _any(patterns.REPORT, prose[:1] + closing) and not _any(patterns.LEFT_OVER, sentences):
        return Finding(Verdict.FINISHED, Cause.REPORTED, "reported the work as done")
    return Finding(Verdict.UNKNOWN, reason="the wording settles nothing")


def is_sure_form(text: str, finding: Finding) -> bool:
    """Whether a suspicion can stand without a judge. Most other announcements are proper stops."""
    leads_nowhere = finding.cause == Cause.ANNOUNCED and text.rstrip(" \t\n*_").endswith(
        (":", "：")
    )
    return leads_nowhere or finding.cause == Cause.BROKEN_OFF


def admits_failure(text: str) -> bool:
    """Whether the message closes by saying that its writer could not do something."""
    return _any(patterns.FAILURE, closing_sentences(text)[-CLOSING_SENTENCES:])


def _any(pattern: re.Pattern[str], sentences: list[Sentence]) -> bool:
    return any(pattern.search(sentence.plain) for sentence in sentences)


def _prints_call(text: str) -> bool:
    """Whether the message ends in call syntax that is not set as code, as an example would be."""
    if not patterns.CALL_END.search(text[-12:]):
        return False
    bare = _INLINE_CODE.sub("", "\n".join(line or "" for line in outside_code(text)))
    return bool(patterns.CALL_START.search(bare) or patterns.JSON_CALL.search(bare))


def _announces(sentences: list[Sentence]) -> bool:
    """Whether the last prose, whatever list or code follows it, names a step to take now."""
    # Some models write the whole reply as a list. Other lists are advice, so only "I" counts.
    final = sentences[-1] if sentences else None
    if final and final.kind is Kind.ITEM and _I.search(final.plain) and _is_step(final):
        return True
    prose = [sentence for sentence in sentences if sentence.kind is Kind.PROSE]
    if not prose:
        return False
    last = prose[-1]
    if _is_step(last):
        return True
    if len(prose) < 2 or len(last.text) > REMARK_CHARS or last is not sentences[-1]:
        return False
    settled = (patterns.REPORT, patterns.BLOCKED, patterns.BACKGROUND, patterns.NO_STEP)
    return (
        prose[-2] is sentences[-2]
        and _is_step(prose[-2])
        and not any(pattern.search(last.plain) for pattern in settled)
    )


def _is_step(sentence: Sentence) -> bool:
    plain = sentence.plain
    if not patterns.ANNOUNCEMENT.search(plain):
        return False
    deferred = (patterns.NO_STEP, patterns.CONDITION, patterns.BLOCKED, patterns.BACKGROUND)
    return not any(pattern.search(plain) for pattern in deferred)


def _breaks_off(text: str, sentences: list[Sentence]) -> bool:
    if not sentences:
        return False
    last = sentences[-1]
    if last.kind is Kind.CODE:
        return not text.endswith(("```", "~~~"))
    return last.kind is Kind.HEADING or bool(patterns.DANGLING.search(last.plain[-40:]))
