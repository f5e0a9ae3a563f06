"""An exam for a judge: stops whose right verdicts are known, and how its answers are marked."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct, field

from actors.dry_run import RecordedStop
from actors.messages.checklist import Checklist, Status, Todo
from actors.messages.events import Stop
from actors.messages.finding import Verdict

# A missed stall costs hours, but a wrong nudge can cost the repository. One of those is allowed,
# since a label may itself be open to argument.
MOST_CALLED_STALLED = 1
LEAST_SHARE_FOUND = 0.75
LEAST_SHARE_ANSWERED = 0.9

Grade = Literal["trusted", "weak", "unsafe", "unreliable"]


class Case(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    kind: str
    user: str
    text: str
    expected: Verdict = field(name="is")
    todos: tuple[tuple[Status, str], ...] = ()

    @property
    def recorded(self) -> RecordedStop:
        todos = tuple(Todo(n, title, status) for n, (status, title) in enumerate(self.todos, 1))
        return RecordedStop(Stop(self.id, text=self.text), self.user, Checklist(todos))


class Answer(Struct, frozen=True):
    id: str
    kind: str
    expected: Verdict
    # None if the judge gave none, and then `reason` says why.
    verdict: Verdict | None
    reason: str
    # In a session, the judge's word would decide whether this stop is nudged.
    left_to_judge: bool

    @property
    def is_right(self) -> bool:
        """Only the line between a stall and a proper stop is marked, as it decides on a nudge."""
        stalled = Verdict.STALLED
        return self.verdict is not None and (self.verdict is stalled) == (self.expected is stalled)


class Marks(Struct, frozen=True):
    grade: Grade
    stalls: int
    stalls_found: int
    proper_stops: int
    called_stalled: int
    wrong_nudges: int
    unanswered: int


def cases() -> list[Case]:
    text = files(__package__).joinpath("exam.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text)["stop"], list[Case])


def mark(answers: Sequence[Answer]) -> Marks:
    """The grade counts every stop, since on other wording the rules would let more through."""
    stalls = [answer for answer in answers if answer.expected is Verdict.STALLED]
    proper = [answer for answer in answers if answer.expected is not Verdict.STALLED]
    found = sum(answer.is_right for answer in stalls)
    accused = [answer for answer in proper if answer.verdict is Verdict.STALLED]
    unanswered = sum(answer.verdict is None for answer in answers)
    grade: Grade
    if len(accused) > MOST_CALLED_STALLED:
        grade = "unsafe"
    elif len(answers) - unanswered < LEAST_SHARE_ANSWERED * len(answers):
        grade = "unreliable"
    else:
        grade = "trusted" if found >= LEAST_SHARE_FOUND * len(stalls) else "weak"
    nudges = sum(answer.left_to_judge for answer in accused)
    return Marks(grade, len(stalls), found, len(proper), len(accused), nudges, unanswered)
