"""What the checkpoint actor remembers. A step changes its own copy."""

from msgspec import Struct


class CheckpointState(Struct):
    # The human spoke while items were open, and the model has yet to answer.
    continuing: bool = False
    plan_hidden: bool = False
    files_changed: bool = False
    # For stored delivery: turns since the last checkpoint, and whether one is owed.
    turns: int = 0
    due: bool = False
