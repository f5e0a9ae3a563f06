"""What the standard hooks don't say, and an agent's transcript or a hook of its own does."""

from msgspec import Struct

from actors.messages.usage import Usage


class Said(Struct, frozen=True):
    """The model's newest message, and whether it calls tools."""

    text: str
    calls: bool = False


class Answered(Struct, frozen=True):
    """A request to the model has succeeded."""

    model: str
    usage: Usage
    by_subagent: bool = False


class Failed(Struct, frozen=True):
    """A request has failed. Unless that is `final`, it counts only if the run then ends."""

    error: str
    status: int = 0
    final: bool = False


class Halted(Struct, frozen=True):
    """A guard of the agent's own has ended the run, which heeler must not undo."""

    reason: str


class Refused(Struct, frozen=True):
    """The human or a policy did not let a call run. With no `tool`, it is the newest call."""

    text: str
    tool: str = ""
    arguments: object = None


class Dialog(Struct, frozen=True):
    """The agent asks the human this, or has stopped asking if it is empty."""

    text: str


class Steered(Struct, frozen=True):
    """The human's words have joined the run, with no hook."""

    text: str


class Mode(Struct, frozen=True):
    name: str


class Compacted(Struct, frozen=True):
    pass


class Ended(Struct, frozen=True):
    """The agent is idle. With no stop and no error before this, the human has ended the run."""


News = Said | Answered | Failed | Halted | Refused | Dialog | Steered | Mode | Compacted | Ended
