"""What a recovery may ask for. heeler checks the guards and bounds again before it acts."""

from msgspec import Struct


class _Action(Struct, frozen=True, kw_only=True):
    # Shown to the human instead of the standard notice.
    notice: str = ""


class Nudge(_Action, frozen=True, tag="Nudge"):
    """Send the continue text, followed by `hint`."""

    hint: str = ""


class Wait(_Action, frozen=True, tag="Wait"):
    """Nudge at `until`, in seconds since the epoch."""

    until: float


class Hold(_Action, frozen=True, tag="Hold"):
    """Leave it to the human."""

    reason: str


class Compact(_Action, frozen=True, tag="Compact"):
    """Compact the history, then nudge."""


class SwitchModel(_Action, frozen=True, tag="SwitchModel"):
    """Change to one of `recovery.fallback_models`, then nudge."""

    model: str


Action = Nudge | Wait | Hold | Compact | SwitchModel
