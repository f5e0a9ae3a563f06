"""The built-in recoveries. The first that returns an action wins."""

import random

from actors.messages.actions import Action, Compact, Hold, Nudge, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.chain import Recovery, Stall
from actors.messages.finding import Cause
from actors.reading.errors import same_error
from actors.unstall import texts

FIRST_BACKOFF_SECONDS = 5
LONGEST_BACKOFF_SECONDS = 600
TRANSIENT_PATIENCE_SECONDS = 3600
# A transient error that has gone on this long is worth a change of model.
LASTING_SECONDS = 300
PROBE_SECONDS = (900, 1800, 3600)
# For a reset time that has just passed: soon, but not in a tight loop.
SOONEST_PROBE_SECONDS = 30
RETRY_SECONDS = 2

ADVICE: dict[str, str] = {
    Cause.BILLING: "Add credit or raise the spending limit",
    Cause.SETUP: "Check the model's name and the provider's settings",
    Cause.FILTERED: "The provider's filter refused the request; reword it",
    Cause.AUTH: "Log in again or replace the key",
    Cause.BAD_HISTORY: "The provider rejects this history; go back a step or compact",
    Cause.UNKNOWN: "The same error came back",
    Cause.OVERFLOW: "The context is too long and compacting didn't help; use a larger model",
    Cause.TRANSIENT: "The provider is not expected back within the hour",
}


def fall_back(stall: Stall) -> Action | None:
    evidence, errors = stall.evidence, stall.errors
    if errors is None or Can.SWITCH_MODEL not in evidence.agent.can:
        return None
    lasts_until = max(stall.now, stall.finding.resume_at or 0)
    lasting = errors.cause == Cause.TRANSIENT and lasts_until - errors.since >= LASTING_SECONDS
    if not lasting and errors.cause not in (Cause.QUOTA, Cause.BILLING, Cause.AUTH):
        return None
    tried = {evidence.stop.model.name}
    if stall.fallback:
        tried.update((stall.fallback.home, *stall.fallback.tried))
    untried = [model for model in evidence.settings.recovery.fallback_models if model not in tried]
    return SwitchModel(untried[0]) if untried else None


def wait_for_reset(stall: Stall) -> Action | None:
    if stall.finding.cause != Cause.QUOTA:
        return None
    attempts = _attempts(stall)
    probe = stall.now + PROBE_SECONDS[min(attempts, len(PROBE_SECONDS) - 1)]
    if stall.finding.resume_at is None:
        return Wait(probe)
    until = stall.finding.resume_at + stall.evidence.settings.recovery.reset_margin_seconds
    if until > stall.now:
        return Wait(until)
    # A provider that keeps naming a time in the past has named none.
    return Wait(probe if attempts else stall.now + SOONEST_PROBE_SECONDS)


def back_off(stall: Stall) -> Action | None:
    if stall.finding.cause != Cause.TRANSIENT:
        return None
    delay = min(FIRST_BACKOFF_SECONDS * 2 ** min(_attempts(stall), 16), LONGEST_BACKOFF_SECONDS)
    # Seeded by the stop, so that sessions spread out and the decision can still be replayed.
    jitter = random.Random(stall.evidence.stop.id).uniform(0.75, 1.25)
    said = stall.finding.resume_at or 0
    until = said if said > stall.now else stall.now + delay * jitter
    since = stall.errors.since if stall.errors else stall.now
    return Wait(until) if until - since <= TRANSIENT_PATIENCE_SECONDS else None


def compact_once(stall: Stall) -> Action | None:
    if stall.finding.cause != Cause.OVERFLOW or _attempts(stall):
        return None
    return Compact() if Can.COMPACT in stall.evidence.agent.can else None


def retry_once(stall: Stall) -> Action | None:
    if stall.finding.cause not in (Cause.AUTH, Cause.BAD_HISTORY, Cause.UNKNOWN):
        return None
    errors = stall.errors
    if errors and errors.attempts and same_error(errors.previous, stall.evidence.stop.error):
        return None
    return Wait(stall.now + RETRY_SECONDS)


def hold_for_fix(stall: Stall) -> Action | None:
    if advice := ADVICE.get(stall.finding.cause):
        return Hold(f"{advice}: {stall.evidence.stop.error[:300] or stall.finding.reason}")
    return None


def nudge(stall: Stall) -> Action:
    return Nudge(texts.PRINTED_CALL if stall.finding.cause == Cause.PRINTED_CALL else "")


RECOVERIES: tuple[Recovery, ...] = (
    fall_back,
    wait_for_reset,
    back_off,
    compact_once,
    retry_once,
    hold_for_fix,
    nudge,
)


def _attempts(stall: Stall) -> int:
    return stall.errors.attempts if stall.errors else 0
