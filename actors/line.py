"""A session's four actors as trio tasks: todo → gate → unstall → checkpoint.

An actor is two pure functions. `step` takes its state and a message, and returns its next state,
the message for the next actor, and what it wants done. `jobs` says which slow work should be
running in that state. This file alone runs them, and alone sees more than one actor's state.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, TypeVar

import trio
from msgspec import Struct
from msgspec.structs import replace

from actors.checkpoint import actor as checkpoint
from actors.checkpoint.state import CheckpointState
from actors.gate import actor as gate
from actors.gate.state import GateState
from actors.messages.effects import View
from actors.messages.events import Alarm
from actors.messages.facts import FromGate, FromTodo, FromUnstall, Moment
from actors.messages.jobs import Job
from actors.messages.output import Output
from actors.todo import actor as todo
from actors.todo.state import TodoState
from actors.unstall import actor as unstall
from actors.unstall.situation import Situation
from actors.unstall.state import UnstallState

# Between actors. The head's inbox is the caller's, and takes the bursts.
CHANNEL_SIZE = 8

State = TypeVar("State")
In = TypeVar("In")
Out = TypeVar("Out")
# Does a job, and posts its result at the head of the line.
Work = Callable[[Job], Awaitable[None]]


class SessionState(Struct, frozen=True):
    """What the journal saves, as JSON. A new field needs a default, and a rename a migration."""

    todo: TodoState
    gate: GateState
    unstall: UnstallState
    checkpoint: CheckpointState

    @classmethod
    def new(cls) -> "SessionState":
        return cls(TodoState(), GateState(), UnstallState(), CheckpointState())


class Result(Struct, frozen=True):
    """What leaves the line for each event. The state is saved before the output is acted on."""

    moment: Moment
    state: SessionState
    output: Output
    view: View


class Parcel(Struct, Generic[In], frozen=True):
    """A message on its way. The earlier actors' states and output ride along, unseen by steps."""

    message: In
    states: tuple[Any, ...] = ()
    output: Output | None = None


def start(
    nursery: trio.Nursery,
    state: SessionState,
    inbox: trio.MemoryReceiveChannel[Parcel[Moment]],
    work: Work,
    finish: Callable[[Result], Awaitable[None]],
) -> None:
    to_gate, from_todo = trio.open_memory_channel[Parcel[FromTodo]](CHANNEL_SIZE)
    to_unstall, from_gate = trio.open_memory_channel[Parcel[FromGate]](CHANNEL_SIZE)
    to_checkpoint, from_unstall = trio.open_memory_channel[Parcel[FromUnstall]](CHANNEL_SIZE)

    async def end(parcel: Parcel[tuple[Moment, View]]) -> None:
        await finish(_result(parcel))  # in the last actor's own task, which saves a hop

    for task in (
        _actor(todo.step, todo.jobs, state.todo, inbox, partial(_send, to_gate), work),
        _actor(gate.step, None, state.gate, from_todo, partial(_send, to_unstall), work),
        _actor(
            unstall.step,
            unstall.jobs,
            state.unstall,
            from_gate,
            partial(_send, to_checkpoint),
            work,
        ),
        _actor(checkpoint.step, None, state.checkpoint, from_unstall, end, work),
    ):
        nursery.start_soon(task)


def fold(state: SessionState, moment: Moment) -> Result:
    """One event through every actor at once, with no jobs run: to see what would happen."""
    from_todo = _step(todo.step, state.todo, Parcel(moment))
    from_gate = _step(gate.step, state.gate, from_todo)
    from_unstall = _step(unstall.step, state.unstall, from_gate)
    return _result(_step(checkpoint.step, state.checkpoint, from_unstall))


def situation(state: SessionState, moment: Moment) -> Situation:
    """What unstall would be told now, for a question about it that changes nothing."""
    from_todo = _step(todo.step, state.todo, Parcel(replace(moment, event=Alarm(0))))
    return Situation(state.unstall, _step(gate.step, state.gate, from_todo).message)


def _actor(
    step: Callable[[State, In], tuple[State, Out, Output]],
    jobs: Callable[[State, In], tuple[Job, ...]] | None,
    saved: State,
    inbox: trio.MemoryReceiveChannel[Parcel[In]],
    pass_on: Callable[[Parcel[Out]], Awaitable[None]],
    work: Work,
) -> Callable[[], Awaitable[None]]:
    async def do(job: Job, scope: trio.CancelScope) -> None:
        with scope:
            await work(job)

    async def run() -> None:
        state, wanted = saved, tuple[Job, ...]()
        running: list[tuple[Job, trio.CancelScope]] = []
        async with trio.open_nursery() as children:
            while True:
                received = await inbox.receive()
                parcel = _step(step, state, received)
                state = parcel.states[-1]
                if jobs and wanted != (wanted := jobs(state, received.message)):
                    for job, scope in running:
                        if job not in wanted:
                            scope.cancel()
                    running = [(job, scope) for job, scope in running if job in wanted]
                    for job in wanted:
                        if all(job != other for other, _ in running):
                            running.append((job, trio.CancelScope()))
                            children.start_soon(do, *running[-1])
                await pass_on(parcel)

    return run


def _step(
    step: Callable[[State, In], tuple[State, Out, Output]], state: State, parcel: Parcel[In]
) -> Parcel[Out]:
    state, message, output = step(state, parcel.message)
    return Parcel(message, (*parcel.states, state), output.after(parcel.output))


def _result(parcel: Parcel[tuple[Moment, View]]) -> Result:
    moment, view = parcel.message
    return Result(moment, SessionState(*parcel.states), parcel.output or Output(), view)


async def _send(outbox: trio.MemorySendChannel[Parcel[In]], parcel: Parcel[In]) -> None:
    try:
        outbox.send_nowait(parcel)  # `send` would cost a trip through the scheduler
    except trio.WouldBlock:
        await outbox.send(parcel)
