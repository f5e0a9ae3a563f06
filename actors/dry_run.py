"""Puts one recorded stop through the real actors, with nothing performed and no daemon."""

import time

from msgspec import Struct
from msgspec.structs import replace

from actors import line
from actors.messages.agent import Agent, Can
from actors.messages.chain import Chain
from actors.messages.checklist import Checklist
from actors.messages.envelope import Context, Envelope
from actors.messages.events import Stop
from actors.messages.settings import Settings
from actors.messages.state import SessionState, Tally, TodoState, UnstallState


class RecordedStop(Struct, frozen=True):
    """A stop, with the human's request and the list as they then stood."""

    stop: Stop
    request: str = ""
    checklist: Checklist = Checklist()


def examine(recorded: RecordedStop, settings: Settings, chain: Chain, zone: str = "") -> Envelope:
    """As the first stop after a prompt, in an agent that can do everything."""
    unstall = replace(settings.unstall, enabled=True, shadow=False)
    context = Context(
        Agent("", can=frozenset(Can), zone=zone),
        replace(settings, unstall=unstall, until=None),
        chain,
    )
    state = SessionState(
        TodoState(recorded.checklist), unstall=UnstallState(tally=Tally(recorded.request))
    )
    return line.fold(state, Envelope(recorded.stop, context, recorded.stop.at or time.time()))
