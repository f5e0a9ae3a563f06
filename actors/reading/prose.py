"""Reads the final message of a normal stop, from its text alone.

Few such stops are stalls, so only a printed tool call is called one. A suspicion costs a judge
call, but a stall that is cleared is never looked at again, so suspicion is tried first.
"""

import re

from actors.messages.finding import Cause, Finding, Verdict
from actors.reading.patterns import prose as patterns
from actors.reading.patterns.phrases import Phrase
from actors.reading.sentences import MAX_CHARS, Kind, Sentence, closing_sentences, outside_code
from actors.reading.steps import announces, awaits_job
from actors.reading.wording import says, says_in_earnest

# A wait or a report counts in this many of the last sentences.
CLOSING_SENTENCES = 2
# Enough of a sentence to hold its last words.
END_CHARS = 40
# This many lines of code among the last ones show that a message ends inside a program.
CODE_LINES, LAST_LINES = 3, 6

_INLINE_CODE = re.compile(r"`[^`\n]{1,300}`")


def read_prose(text: str, *, list_finished: bool = False) -> Finding:
    """`list_finished` says that the todo list has just been completed."""
    text = text[-MAX_CHARS:].strip()
    if _prints_call(text):
        return Finding(Verdict.STALLED, Cause.PRINTED_CALL, "printed a tool call as text")
    sentences = closing_sentences(text)
    if announces(sentences):
        return Finding(Verdict.SUSPECT, Cause.ANNOUNCED, "announced a step and stopped")
    if _breaks_off(text, sentences):
        return Finding(Verdict.SUSPECT, Cause.BROKEN_OFF, "broke off in mid-thought")

    prose = [sentence for sentence in sentences if sentence.kind is Kind.PROSE]
    closing = prose[-CLOSING_SENTENCES:]
    stops, blocked = _any(closing, Phrase.STOPPING), _is_blocked(closing)
    if stops and not blocked and _any(closing, Phrase.EXCUSE) and _any(sentences, Phrase.LEFT_OVER):
        return Finding(Verdict.SUSPECT, Cause.GAVE_UP, "gave an excuse to stop with work left")
    if not blocked and awaits_job(closing, sentences):
        return Finding(Verdict.WAITING, Cause.BACKGROUND, "is waiting for a background job")
    accounts = list_finished and _any(sentences, Phrase.REPORT, Phrase.PAST_WORK)
    if accounts and not _leaves_work(closing[-1:]):
        return Finding(Verdict.FINISHED, Cause.REPORTED, "completed the list and reported it")
    if blocked:
        return Finding(Verdict.WAITING, Cause.BLOCKED, "needs something from you")
    reports = _any(prose[:1] + closing, Phrase.REPORT) or _any(closing[-1:], Phrase.FLOURISH)
    if reports and not _leaves_work(sentences):
        return Finding(Verdict.FINISHED, Cause.REPORTED, "reported the work as done")
    if _trails_off(text, sentences):
        return Finding(Verdict.SUSPECT, Cause.BROKEN_OFF, "seems to have broken off")
    return Finding(Verdict.UNKNOWN, reason="the wording settles nothing")


def is_sure_form(text: str, finding: Finding) -> bool:
    """Whether a suspicion can stand without a judge. Most other announcements are proper stops."""
    text = text[-MAX_CHARS:].strip()
    if finding.cause == Cause.ANNOUNCED:
        return text.rstrip(" \t\n*_").endswith((":", "："))
    if finding.cause != Cause.BROKEN_OFF:
        return False
    sentences = closing_sentences(text)
    if not _breaks_off(text, sentences):
        return False
    if sentences[-1].kind is Kind.CODE:
        # In a message that was cut to its end, a bare fence may close a block that began earlier.
        fences = patterns.FENCE_LINE.findall(text)
        return len(fences) == 1 or any(fences[-1:])
    # Markup that was closed wasn't cut off, and "You need to log in:" may wait for the human.
    return not (text.endswith(">") or _is_blocked(sentences[-1:]))


def admits_failure(text: str) -> bool:
    """Whether the message closes by saying that its writer could not do something."""
    return _any(closing_sentences(text)[-CLOSING_SENTENCES:], Phrase.FAILURE)


def _any(sentences: list[Sentence], *phrases: Phrase) -> bool:
    return any(says(sentence.plain, *phrases) for sentence in sentences)


def _is_blocked(sentences: list[Sentence]) -> bool:
    return any(says_in_earnest(sentence.plain, Phrase.BLOCKED) for sentence in sentences)


def _leaves_work(sentences: list[Sentence]) -> bool:
    plains = (s.plain for s in sentences if not says(s.plain, Phrase.FLOURISH))
    return any(says(plain, Phrase.LEFT_OVER, Phrase.PROMISE) for plain in plains)


def _prints_call(text: str) -> bool:
    """Whether the message ends in call syntax that is not set as code, as an example would be."""
    if not patterns.CALL_END.search(text[-12:]):
        return False
    bare = _INLINE_CODE.sub("", "\n".join(line or "" for line in outside_code(text)))
    return bool(patterns.CALL_START.search(bare) or patterns.JSON_CALL.search(bare))


def _breaks_off(text: str, sentences: list[Sentence]) -> bool:
    if not sentences:
        return False
    last = sentences[-1]
    if last.kind is Kind.CODE:
        return not text.endswith(("```", "~~~"))
    end = last.plain[-END_CHARS:]
    return last.kind is Kind.HEADING or bool(
        patterns.DANGLING_MARK.search(end) or says(end, Phrase.DANGLING)
    )


def _trails_off(text: str, sentences: list[Sentence]) -> bool:
    """Weaker signs of the same, which a finished message sometimes shows too."""
    last_is_prose = sentences and sentences[-1].kind is Kind.PROSE
    if last_is_prose and says(sentences[-1].plain[-END_CHARS:], Phrase.LOOSE_END):
        return True
    if len(sentences) < 2 or sentences[-1].kind is Kind.CODE:
        return False
    before, last = sentences[-2:]
    # A writer who ended one sentence of a paragraph with a full stop would end the next with one.
    if last.kind is Kind.PROSE and before.line == last.line and before.text.endswith("."):
        return bool(patterns.BARE_WORDS.fullmatch(last.text))
    # A long message arrives cut to its end, so the fence that opened a program may be missing.
    lines = [line or "" for line in outside_code(text)[-LAST_LINES:]]
    code = sum(bool(patterns.CODE_LINE.search(line)) for line in lines)
    return code >= CODE_LINES and not patterns.CODE_END.search(text[-1:])
