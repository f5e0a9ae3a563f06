"""Small changes to unstall's state. Every change of phase goes through `enter`."""

from typing import Any, Literal

from msgspec.structs import replace

from actors.messages.chain import Evidence
from actors.messages.effects import Notice
from actors.messages.envelope import Envelope
from actors.messages.events import Stop
from actors.messages.state import Phase


def enter(env: Envelope, phase: Phase, kind: str, decision: str, **data: Any) -> Envelope:
    """Change phase, and record why."""
    since = env.unstall.since if type(phase) is type(env.unstall.phase) else env.now
    return change(env, phase=phase, since=since, decision=decision).note(kind, decision, **data)


def change(env: Envelope, **changes: Any) -> Envelope:
    return replace(env, unstall=replace(env.unstall, **changes))


def count(env: Envelope, **changes: Any) -> Envelope:
    return change(env, tally=replace(env.unstall.tally, **changes))


def tell(env: Envelope, text: str, level: Literal["info", "warning"] = "info") -> Envelope:
    """Only the TUI's notices can be turned off: headless, they are the run's only account."""
    wanted = env.settings.unstall.notify or env.agent.headless
    return env.do(Notice(text, level)) if wanted else env


def last_stop(env: Envelope) -> Stop:
    assert env.unstall.stop, "only a session that is idle on a stop gets here"
    return env.unstall.stop


def evidence(env: Envelope, stop: Stop | None = None) -> Evidence:
    todos = () if env.todo.interrupted else env.todo.checklist.todos
    request = env.unstall.tally.request
    return Evidence(stop or last_stop(env), request, todos, env.agent, env.settings)
