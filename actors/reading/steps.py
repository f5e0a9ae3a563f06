"""Tells a step that the agent announced and never took from one that it is waiting to take.

"I'll run the build and report back" and "I'll report back once the build is through" share most
of their words. So a sentence is read clause by clause, and the first that says either decides.
"""

from actors.reading.patterns.phrases import Phrase
from actors.reading.sentences import Kind, Sentence
from actors.reading.wording import position, says, says_in_earnest, split

# A remark this short may follow an announcement: "This should be quick."
REMARK_CHARS = 80
# An announcement counts in this many of the last sentences of prose.
REACH_SENTENCES = 4

_SETTLES = (Phrase.REPORT, Phrase.BACKGROUND, Phrase.FLOURISH)


def announces(sentences: list[Sentence]) -> bool:
    """Whether the last prose, whatever list or code follows it, names a step to take now."""
    if _last_item_is_a_step(sentences):
        return True
    prose = [sentence for sentence in sentences if sentence.kind is Kind.PROSE][-REACH_SENTENCES:]
    if prose and says(prose[-1].plain, Phrase.OWN_PROMISE) and not _names_a_job(prose):
        return True
    promised, remarks = False, 0
    for sentence in reversed(prose):
        plain = sentence.plain
        promised = promised or says(plain, Phrase.PROMISE)
        # "I'm building the image. I'll report back." is what an agent says of a running job.
        if promised and says(plain, Phrase.UNDER_WAY):
            return False
        if is_step(plain):
            return True
        if says(plain, *_SETTLES) or says_in_earnest(plain, Phrase.BLOCKED):
            return False
        # What hangs on an earlier step doesn't hide it: "If that fails, I'll revert."
        if says(plain, Phrase.PROMISE, Phrase.PLEASANTRY) or _is_put_off(plain):
            continue
        remarks += 1
        if remarks > 1 or not _is_remark(sentence, sentences):
            return False
    return False


def is_step(plain: str) -> bool:
    """Whether a sentence names something that the agent could have done before it stopped."""
    if says(plain, Phrase.FLOURISH) or says_in_earnest(plain, Phrase.BLOCKED):
        return False
    waits = False
    for clause in split(plain, Phrase.JOINT):
        held_at = position(clause, Phrase.CONDITION, Phrase.PROVISO)
        if says(clause, Phrase.NO_STEP):
            waits = True
        else:
            waits = waits or says(clause, Phrase.BACKGROUND)
            now = says(clause[:held_at], Phrase.IMMEDIATE)
            if says(clause, Phrase.ANNOUNCEMENT) and (now or not (waits or held_at is not None)):
                return True
        if held_at is not None:
            return False
    return False


def awaits_job(closing: list[Sentence], sentences: list[Sentence]) -> bool:
    """Whether `closing` says that a job is running, or promises something for when one ends."""
    if any(says(sentence.plain, Phrase.BACKGROUND) for sentence in closing):
        return True
    promises = any(
        says(s.plain, Phrase.CONDITION) and says(s.plain, Phrase.ANNOUNCEMENT, Phrase.PROMISE)
        for s in closing
    )
    return promises and _names_a_job(sentences[-REACH_SENTENCES:])


def _last_item_is_a_step(sentences: list[Sentence]) -> bool:
    """Some models write the whole reply as a list. Other lists are advice, so only "I" counts."""
    if not sentences or sentences[-1].kind is not Kind.ITEM:
        return False
    item = [s.plain for s in sentences[-REACH_SENTENCES:] if s.line == sentences[-1].line]
    return any(says(plain, Phrase.SELF) and is_step(plain) for plain in item)


def _is_put_off(plain: str) -> bool:
    return says(plain, Phrase.ANNOUNCEMENT) and says(plain, Phrase.CONDITION, Phrase.PROVISO)


def _is_remark(sentence: Sentence, sentences: list[Sentence]) -> bool:
    """A short sentence with only prose on either side. After a list or code, it is a result."""
    index = next(i for i, other in enumerate(sentences) if other is sentence)
    around = sentences[max(index - 1, 0) :]
    return (
        len(sentence.text) <= REMARK_CHARS
        and all(other.kind is Kind.PROSE for other in around)
        and not says(sentence.plain, Phrase.NO_STEP)
    )


def _names_a_job(sentences: list[Sentence]) -> bool:
    return any(says(s.plain, Phrase.JOB, Phrase.BACKGROUND, Phrase.UNDER_WAY) for s in sentences)
