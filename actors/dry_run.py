"""Puts one recorded stop through the real actors, with nothing performed and no daemon."""

import time

from msgspec import Struct
from msgspec.structs import replace

from actors import line
from actors.checkpoint.state import CheckpointState
from actors.gate.state import GateState
from actors.messages.actions import Compact, SwitchModel
from actors.messages.agent import Agent, Can
from actors.messages.chain import Chain
from actors.messages.checklist import Checklist
from actors.messages.events import Stop
from actors.messages.facts import Context, Moment
from actors.messages.finding import Cause, Verdict
from actors.messages.settings import Settings
from actors.reading.halts import tells_to_stop
from actors.todo.state import TodoState
from actors.unstall.situation import Situation
from actors.unstall.state import (
    Acting,
    Controls,
    Counts,
    Holding,
    Judging,
    Need,
    Phase,
    UnstallState,
    Waiting,
)

# Any other wait is a probe, as of a refused key or of a limit with no known end.
PASSES_BY_ITSELF = (Cause.TRANSIENT, Cause.EMPTY)


class RecordedStop(Struct, frozen=True):
    """A stop, with the human's request and the list as they then stood."""

    stop: Stop
    request: str = ""
    checklist: Checklist = Checklist()


def examine(
    recorded: RecordedStop,
    settings: Settings,
    chain: Chain,
    zone: str = "",
    can: frozenset[Can] = frozenset(Can),
) -> Situation:
    """As the first stop after a prompt, in a TUI."""
    unstall = replace(settings.unstall, enabled=True, shadow=False)
    context = Context(
        Agent("", can=can, zone=zone),
        replace(settings, unstall=unstall, until=None),
        chain,
    )
    controls = Controls(told_to_stop=tells_to_stop(recorded.request))
    unstalling = UnstallState(counts=Counts(recorded.request), controls=controls)
    todo = TodoState(recorded.checklist)
    state = line.SessionState(todo, GateState(), unstalling, CheckpointState())
    moment = Moment(recorded.stop, context, recorded.stop.at or time.time())
    return line.situation(line.fold(state, moment).state, moment)


def action_of(phase: Phase) -> str:
    match phase:
        case Acting(action=Compact()):
            return "compact"
        case Acting(action=SwitchModel()):
            return "switch"
        case Acting():
            return "nudge"
        case Judging():
            return "judge"
        case Waiting():
            return "wait"
        case Holding(need=need) if need not in (Need.QUESTION, Need.OPEN_TODOS):
            return "hold"
    return "nothing"


def idle_from(state: UnstallState, stop: Stop) -> float | None:
    """When heeler would have had the agent working again; for a suspicion, if the judge agreed.

    None where it would not have tried, or where nothing shows when a try would have got through.
    """
    finding = state.finding
    match state.phase:
        case _ if stop.at is None:
            return None
        case Waiting(until=until) if finding.resume_at or finding.cause in PASSES_BY_ITSELF:
            return until
        case Acting():
            return stop.at
        case Judging() if finding.verdict is Verdict.SUSPECT and not state.controls.unanswered:
            return stop.at
    return None
