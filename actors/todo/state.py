"""What the todo actor remembers. A step changes its own copy."""

from typing import Literal

from msgspec import Struct

from actors.messages.checklist import Checklist
from actors.messages.effects import Reply


class Proposal(Struct, frozen=True):
    """A valid plan that the human has yet to approve, and the answer it will get."""

    id: str
    checklist: Checklist
    reply: Reply
    reason: str
    at: float
    # Who would pass the answer on. An agent holds its call to `plan` open for it.
    holder: Literal["agent", "stand-in", "nobody"] = "agent"


class TodoState(Struct):
    checklist: Checklist = Checklist()
    # Skills whose text is in the model's history.
    skills: frozenset[str] = frozenset()
    archived: bool = False
    # An Escape left the open items, and the model has not taken them up again.
    interrupted: bool = False
    proposal: Proposal | None = None
    # The id of an earlier plan that got no answer. The human may still have that one in mind.
    lapsed: str = ""
    # The titles of open items that a new plan has left out since the human's last prompt.
    dropped: tuple[str, ...] = ()
    # The list was approved while there was no agent, so the agent's own files don't have it.
    unstored: bool = False
