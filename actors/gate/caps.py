"""What a session has used, and whether that is as much as it may."""

import math

from msgspec import Struct
from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.output import Output
from actors.messages.settings import BudgetSettings
from actors.messages.usage import Meter, Usage, show_money

# An adapter that was displaced by another may attach again, with the meter that it had.
METERS_KEPT = 4
HOW_TO_RAISE = "`heeler resume SESSION --{option} N` raises the cap"
HOW_TO_LIFT = "`heeler resume SESSION --{option} 0` goes on without one"


class Raised(Struct, frozen=True):
    """The human's new cap. It stands for as long as the settings say what they said then."""

    setting: float
    cap: float


class Spent(Struct, frozen=True):
    """The part of the gate's state that no prompt resets."""

    usage: Usage = Usage()
    # The last reading of each meter, oldest first.
    meters: tuple[Meter, ...] = ()
    max_tokens: Raised | None = None
    max_cost: Raised | None = None
    # Since the last prompt, a request has had no price, or a reply no figures.
    unpriced: bool = False
    uncounted: bool = False
    # A cap has stopped the present run.
    halted: bool = False


def after(spent: Spent, event: ev.Event) -> Spent:
    match event:
        case ev.ToolCall() | ev.ToolResult() | ev.Output():
            pass
        case ev.Turn(ok, tokens, meter):
            now = _read(spent, meter)
            # A subagent's reading, or a snapshot, may have brought this reply's tokens already.
            uncounted = ok and now.usage.tokens == spent.usage.tokens and not (meter and tokens)
            return now if uncounted == now.uncounted else replace(now, uncounted=uncounted)
        case ev.Used(meter, unmetered=Usage() as more):
            return _read(replace(spent, usage=spent.usage.plus(more)), meter)
        case ev.Used(meter) | ev.Attached(ev.Snapshot(meter=meter)):
            return _read(spent, meter)
        case ev.Request(priced):
            return replace(spent, unpriced=not priced)
        case ev.Prompt() | ev.Command(name="resume"):
            return replace(spent, unpriced=False, uncounted=False, halted=False)
    return spent


def in_force(spent: Spent, settings: BudgetSettings) -> BudgetSettings:
    if not (spent.max_tokens or spent.max_cost):
        return settings
    return BudgetSettings(
        int(_cap(settings.max_tokens, spent.max_tokens)), _cap(settings.max_cost, spent.max_cost)
    )


def reached(spent: Spent, caps: BudgetSettings) -> str:
    """Why the session may use no more, and what to do about it. Empty if it may."""
    if not (caps.max_cost or caps.max_tokens):
        return ""
    usage, option = spent.usage, "max-cost" if caps.max_cost else "max-tokens"
    if 0 < caps.max_cost <= (usage.cost or 0):
        used = f"{'an estimated ' * usage.estimate}{show_money(usage.cost or 0)}"
        how = HOW_TO_RAISE.format(option="max-cost")
        return f"it has used {used}, and its cap is {show_money(caps.max_cost)}; {how}"
    if 0 < caps.max_tokens <= usage.tokens:
        how = HOW_TO_RAISE.format(option="max-tokens")
        return f"it has used {usage.tokens:,} tokens, and its cap is {caps.max_tokens:,}; {how}"
    how = HOW_TO_LIFT.format(option=option)
    if caps.max_cost and spent.unpriced:
        return f"the agent names no price for this model, so a cap on cost can't be kept; {how}"
    if spent.uncounted:
        return f"the model's reply came with no token counts, so a cap can't be kept; {how}"
    return ""


def change(spent: Spent, command: ev.Command, settings: BudgetSettings, out: Output) -> Spent:
    """The human's order `max-cost` or `max-tokens`."""
    money = command.name == "max-cost"
    try:
        cap = float(command.text) if money else int(command.text)
    except ValueError:
        cap = math.nan
    used = (spent.usage.cost or 0) if money else spent.usage.tokens

    def show(amount: float) -> str:
        return show_money(amount) if money else f"{amount:,} tokens"

    if not 0 <= cap <= (1e9 if money else 10**15):
        out.refuse(f"{command.text[:40]!r} is no number of {'dollars' if money else 'tokens'}.")
        return spent
    if 0 < cap <= used:
        out.refuse(f"It has already used {show(used)}, so the cap must be higher than that.")
        return spent
    said = f"now {show(cap)}" if cap else "lifted"
    out.note("command", f"the cap on {'cost' if money else 'tokens'} is {said}")
    out.say(f"The cap on {'cost' if money else 'tokens'} is {said}.")
    if money:
        return replace(spent, max_cost=Raised(settings.max_cost, cap))
    return replace(spent, max_tokens=Raised(settings.max_tokens, cap))


def _cap(setting: float, raised: Raised | None) -> float:
    return raised.cap if raised and raised.setting == setting else setting


def _read(spent: Spent, meter: Meter | None) -> Spent:
    """Only what the meter has gained is added, so nothing is lost or counted twice."""
    if meter is None:
        return spent
    before = next((m.total for m in spent.meters if m.id == meter.id), Usage())
    gain, others = meter.total.since(before), [m for m in spent.meters if m.id != meter.id]
    meters = (*others, Meter(meter.id, before.plus(gain)))[-METERS_KEPT:]
    return replace(spent, usage=spent.usage.plus(gain), meters=meters)
