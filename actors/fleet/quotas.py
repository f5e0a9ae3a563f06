"""The quota windows that sessions have reported, and the share of them kept for the human."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict, replace

from actors.messages.agent import Model
from actors.messages.clock import clock_time
from actors.messages.effects import Note
from actors.messages.facts import Moment
from actors.messages.usage import Quota, Reading
from actors.reading.secrets import mask

# Bounds the memory, whatever an adapter reports.
MOST_READINGS = 256
ACCOUNT_CHARS = 300


class Reserved(Struct, frozen=True):
    until: float
    reason: str


def held_back(moment: Moment, model: Model) -> Reserved | None:
    """Until when heeler must start, nudge and reopen nothing in this session. None if it may now.

    With an empty `model`, as before the first request, the account is not known yet. Every account
    that is known for the session's agent then counts.
    """
    agent, settings = moment.context.agent, moment.context.settings
    if not (reserve := settings.quota.reserve_percent):
        return None
    account = account_of(model) if model.provider else None
    full = [
        reading.window
        for reading in moment.readings
        if reading.agent == agent.name
        and account in (None, reading.account)
        and reading.window.resets_at > moment.now
        and reading.window.used_percent >= 100 - reserve
    ]
    if not full:
        return None
    last = max(full, key=lambda window: window.resets_at)
    return Reserved(
        last.resets_at + settings.recovery.reset_margin_seconds,
        f"the {last.name} window is {last.used_percent:.0f}% used until "
        f"{clock_time(last.resets_at, moment.now, agent.zone)}, and {reserve:g}% is your reserve",
    )


def account_of(model: Model) -> str:
    whole = " ".join(filter(None, (model.provider, model.endpoint, model.account)))
    return mask(whole)[:ACCOUNT_CHARS]


class Quotas:
    """Shared by all sessions. The journal keeps it as notes, from which a new daemon starts."""

    def __init__(self) -> None:
        self.readings: tuple[Reading, ...] = ()

    def restore(self, readings: Iterable[Reading]) -> None:
        self.readings = tuple(readings)[-MOST_READINGS:]

    def hear(self, agent: str, quota: Quota, now: float) -> list[Note]:
        """Returns a note for each window that has moved by a whole point, or has begun anew."""
        account, notes = account_of(quota.model), []
        known = {
            (r.agent, r.account, r.window.minutes): r
            for r in self.readings
            if r.window.resets_at > now
        }
        for window in (w for w in quota.windows if w.resets_at > now):
            # No window lasts longer than its own length, so a later time was misstated.
            window = replace(window, resets_at=min(window.resets_at, now + window.minutes * 60))
            before = known.pop((agent, account, window.minutes), None)
            known[agent, account, window.minutes] = Reading(agent, account, window, now)
            if before is None or int(before.window.used_percent) != int(window.used_percent):
                text = f"{account}: the {window.name} window is {window.used_percent:.0f}% used"
                notes.append(
                    Note("quota", text, {"agent": agent, "account": account} | asdict(window))
                )
        self.restore(known.values())
        return notes
