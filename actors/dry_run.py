"""Puts one recorded stop through the real actors, with nothing performed and no daemon."""

import time

from msgspec import Struct
from msgspec.structs import replace

from actors import line
from actors.checkpoint.state import CheckpointState
from actors.gate.state import GateState
from actors.messages.agent import Agent, Can
from actors.messages.chain import Chain
from actors.messages.checklist import Checklist
from actors.messages.events import Stop
from actors.messages.facts import Context, Moment
from actors.messages.settings import Settings
from actors.todo.state import TodoState
from actors.unstall.situation import Situation
from actors.unstall.state import Counts, UnstallState


class RecordedStop(Struct, frozen=True):
    """A stop, with the human's request and the list as they then stood."""

    stop: Stop
    request: str = ""
    checklist: Checklist = Checklist()


def examine(recorded: RecordedStop, settings: Settings, chain: Chain, zone: str = "") -> Situation:
    """As the first stop after a prompt, in an agent that can do everything."""
    unstall = replace(settings.unstall, enabled=True, shadow=False)
    context = Context(
        Agent("", can=frozenset(Can), zone=zone),
        replace(settings, unstall=unstall, until=None),
        chain,
    )
    todo, unstalling = TodoState(recorded.checklist), UnstallState(counts=Counts(recorded.request))
    state = line.SessionState(todo, GateState(), unstalling, CheckpointState())
    moment = Moment(recorded.stop, context, recorded.stop.at or time.time())
    return line.situation(line.fold(state, moment).state, moment)
