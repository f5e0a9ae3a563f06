"""A session in brief: what `status --json` prints. Imports are few, as every CLI start pays."""

from typing import Literal, NotRequired, TypedDict

State = Literal[
    "working",
    "needs_you",
    "waiting",
    "gave_up",
    "idle",
    "verified",
    "claimed",
    "failed_check",
    "abandoned",
    "unsupervised",
]


class Item(TypedDict):
    id: int
    title: str
    status: str


class Standing(TypedDict):
    """The part that the actors' state decides."""

    state: State
    since: float
    # What the human is needed for: a `Need`, "approval", "draft" or "dialog". Else empty.
    need: str
    # The question, the plan to approve, or the reason for the hold.
    detail: str
    # When a wait ends.
    until: float | None
    # Equal for sessions that one provider's error has stopped.
    incident: str
    model: str
    todos: list[Item]
    # The titles of open items that a new plan has left out since the human's last prompt.
    dropped: NotRequired[list[str]]
    nudges: int
    paused: bool
    judge: str
    # The last decision, its evidence, and what happens next.
    decision: str
    verdict: str
    cause: str
    reason: str
    last_words: str
    next: str


class Summary(Standing):
    id: str
    agent: str
    name: str
    cwd: str
    project: str
    branch: str
    headless: bool
    resume: str
    # Identifies the `heeler run` that started the agent.
    run: str
    attached: bool
    # The agent said goodbye, as opposed to losing its connection.
    exited: bool
    updated: float
