"""A session's four actors as trio tasks: todo → gate → unstall → checkpoint."""

from collections.abc import Awaitable, Callable
from functools import partial

import trio
from msgspec import Struct
from msgspec.structs import replace

from actors.checkpoint import actor as checkpoint
from actors.gate import actor as gate
from actors.messages.envelope import Envelope
from actors.messages.jobs import Job
from actors.messages.state import SessionState
from actors.todo import actor as todo
from actors.unstall import actor as unstall

# Between actors. The head's inbox is the caller's, and takes the bursts.
CHANNEL_SIZE = 8

Inbox = trio.MemoryReceiveChannel[Envelope]
Next = Callable[[Envelope], Awaitable[None]]
# Does a job, and posts its result at the head of the line.
Work = Callable[[Job], Awaitable[None]]


class Actor(Struct, frozen=True):
    # Also the name of its field in `Envelope` and `SessionState`.
    name: str
    step: Callable[[Envelope], Envelope]
    jobs: Callable[[Envelope], tuple[Job, ...]] | None = None


ACTORS = (
    Actor("todo", todo.step, todo.jobs),
    Actor("gate", gate.step),
    Actor("unstall", unstall.step, unstall.jobs),
    Actor("checkpoint", checkpoint.step),
)


def start(
    nursery: trio.Nursery, state: SessionState, inbox: Inbox, work: Work, finish: Next
) -> None:
    """Start the actors from `state`. The last calls `finish` itself, which saves a hop."""
    for actor in ACTORS[:-1]:
        outbox, next_inbox = trio.open_memory_channel[Envelope](CHANNEL_SIZE)
        nursery.start_soon(_run, actor, state, inbox, partial(_pass_on, outbox), work)
        inbox = next_inbox
    nursery.start_soon(_run, ACTORS[-1], state, inbox, finish, work)


def fold(state: SessionState, env: Envelope) -> Envelope:
    """One event through every actor at once, with no jobs run: for replays and tests."""
    for actor in ACTORS:
        env = actor.step(replace(env, **{actor.name: getattr(state, actor.name)}))
    return env


async def _run(actor: Actor, saved: SessionState, inbox: Inbox, pass_on: Next, work: Work) -> None:
    state = getattr(saved, actor.name)
    running: list[tuple[Job, trio.CancelScope]] = []

    async def do(job: Job, scope: trio.CancelScope) -> None:
        with scope:
            await work(job)

    async with trio.open_nursery() as children:
        while True:
            env = actor.step(replace(await inbox.receive(), **{actor.name: state}))
            state = getattr(env, actor.name)
            wanted = actor.jobs(env) if actor.jobs else ()
            for job, scope in running:
                if job not in wanted:
                    scope.cancel()
            running = [(job, scope) for job, scope in running if job in wanted]
            for job in wanted:
                if all(job != other for other, _ in running):
                    running.append((job, trio.CancelScope()))
                    children.start_soon(do, *running[-1])
            await pass_on(env)


async def _pass_on(outbox: trio.MemorySendChannel[Envelope], env: Envelope) -> None:
    try:
        outbox.send_nowait(env)  # `send` would cost a trip through the scheduler
    except trio.WouldBlock:
        await outbox.send(env)
