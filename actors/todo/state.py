"""What the todo actor remembers. A step changes its own copy."""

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
