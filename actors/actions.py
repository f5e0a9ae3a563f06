"""What a recovery may ask for. heeler checks the guards and bounds again before it acts."""

from msgspec import Struct


class _Action(Struct, frozen=True, tag=True, kw_only=True):
    # Shown to the human instead of the standard notice.
    notice: str = ""


class Nudge(_Action, frozen=True):
    """Send the continue text, followed by `hint`."""

    hint: str = ""


class Wait(_Action, frozen=True):
    """Nudge at `until`, in seconds since the epoch."""

    until: float


class Hold(_Action, frozen=True):
    """Leave it to the human."""

    reason: str


class Compact(_Action, frozen=True):
    """Compact the history, then nudge."""


class SwitchModel(_Action, frozen=True):
    """Change to one of `recovery.fallback_models`, then nudge."""

    model: str


Action = Nudge | Wait | Hold | Compact | SwitchModel
