"""What the judge is asked, and how its answer is read."""

import json
import re
from collections.abc import Awaitable, Callable

import trio
from msgspec import Struct

from actors.messages import sizes
from actors.messages.chain import Evidence, Judge
from actors.messages.events import Judged, Message
from actors.messages.finding import Cause, Finding, Verdict
from actors.messages.settings import JudgeSettings
from actors.reading.secrets import mask, mended
from actors.unstall import texts
from actors.unstall.detectors import checked

MAX_REQUEST_CHARS = 2000
THINKING = re.compile(r".*</(?:think|thinking|reasoning)>", re.DOTALL)
# The verdict comes last, so that is all of a long answer that is searched.
MAX_ANSWER_CHARS = 8000
MAX_QUOTED_CHARS = 300
VERDICTS = {
    "stalled": Verdict.STALLED,
    "finished": Verdict.FINISHED,
    "waiting": Verdict.WAITING,
    "ok": Verdict.FINISHED,  # what prompts written for pi-unstall ask for
}


class Question(Struct, frozen=True):
    system: str
    text: str


class Completion(Struct, frozen=True):
    text: str
    tokens: int = 0


Complete = Callable[[Question, JudgeSettings], Awaitable[Completion]]


async def consult(evidence: Evidence, judge: Judge | None, complete: Complete) -> Judged:
    """Ask the plug-in judge, or else a model. A timeout is a failure; a cancellation is not."""
    stop, settings = evidence.stop.id, evidence.settings.judge
    try:
        with trio.fail_after(settings.timeout_seconds):
            if judge:
                return Judged(stop, await _ask_plug_in(judge, evidence))
            completion = await complete(question(evidence), settings)
    except trio.TooSlowError:
        return Judged(stop, None, "failed", f"no answer in {settings.timeout_seconds:g} s")
    except Exception as error:
        return Judged(stop, None, "failed", _quoted(str(error) or repr(error)))
    if finding := read_answer(completion.text):
        return Judged(stop, finding, tokens=completion.tokens)
    return Judged(stop, None, "unparsable", repr(_quoted(completion.text)), completion.tokens)


async def _ask_plug_in(judge: Judge, evidence: Evidence) -> Finding:
    try:
        return checked(await judge(evidence))
    except* SystemExit:  # it comes in a group if the judge has tasks of its own
        raise RuntimeError("the plug-in called sys.exit()") from None


def _quoted(text: str) -> str:
    """The start of the judge's words. They are masked first, since a cut could split a secret."""
    text = text[:MAX_ANSWER_CHARS].encode(errors="replace").decode()  # JSON allows lone surrogates
    return mask(text)[:MAX_QUOTED_CHARS]


def question(evidence: Evidence) -> Question:
    stop = evidence.stop
    tail = bounded_tail(stop.tail or (Message("assistant", stop.text),), evidence.settings.judge)
    record = {
        "user_request": mask(evidence.request)[:MAX_REQUEST_CHARS],
        "todos": [{"title": mask(todo.title), "status": todo.status} for todo in evidence.todos],
        "last_messages": [{"role": message.role, "text": message.text} for message in tail],
    }
    text = texts.JUDGE_DATA.format(record=json.dumps(record, ensure_ascii=False, indent=1))
    return Question(evidence.settings.judge_prompt or texts.JUDGE, text)


def bounded_tail(tail: tuple[Message, ...], settings: JudgeSettings) -> tuple[Message, ...]:
    """The newest messages that fit. They are masked first, since a cut could split a secret."""
    kept, room = [], settings.max_tail_chars
    for message in reversed(tail[-settings.tail_messages :]):
        if room <= 0:
            break
        kept.append(Message(message.role, mask(mended(message.text, sizes.TAIL_CHARS))[-room:]))
        room -= len(kept[-1].text)
    return tuple(reversed(kept))


def read_answer(text: str) -> Finding | None:
    """The last JSON object with a verdict, wherever it stands after the model's thinking."""
    if thinking := THINKING.match(text):
        text = text[thinking.end() :]
    elif "<think" in text:
        return None  # cut off while thinking: any verdict in there is a draft
    text = text[-MAX_ANSWER_CHARS:]
    for start in reversed([match.start() for match in re.finditer(r'\{\s*"', text)]):
        try:
            answer, _ = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if "verdict" in answer:
            verdict = VERDICTS.get(str(answer["verdict"]).strip().lower())
            reason = _quoted(str(answer.get("reason") or "the judge gave no reason"))
            return Finding(verdict, Cause.JUDGED, reason) if verdict else None
    return None
