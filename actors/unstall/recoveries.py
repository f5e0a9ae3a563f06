"""The built-in recoveries. The first that returns an action wins."""

import math
import random

from actors.messages.actions import Action, Compact, Hold, Nudge, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.chain import Recovery, Stall
from actors.messages.finding import Cause
from actors.reading.errors import limit_window, reset_as_of, same_error
from actors.reading.secrets import start_of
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
# An unknown error is more often an outage than not. These add up to nearly four minutes.
UNKNOWN_RETRY_SECONDS = (2, 8, 30, 60, 120)
# By the number of nudges in a row that have led nowhere.
EMPTY_RETRY_SECONDS = (0, 2, 8)

ADVICE: dict[str, str] = {
    Cause.BILLING: "Add credit or raise the spending limit",
    Cause.SETUP: "Check the model's name, that your plan includes it, and the provider's settings",
    Cause.FILTERED: "The provider's filter refused the request; reword it",
    Cause.AUTH: "Log in again or replace the key, and check that the account is active",
    Cause.BAD_HISTORY: "The provider rejects this history; go back a step or compact",
    Cause.UNKNOWN: "heeler doesn't know this error, and retrying for some minutes didn't help",
    Cause.OVERFLOW: "The context is too long and compacting didn't help; use a larger model",
    Cause.TRANSIENT: "The provider is not expected back within the hour",
}
# The agent can't compact, or its user has switched that off.
NOT_COMPACTED = "The context is too long and heeler may not compact it; do that or change model"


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
    if stall.finding.resume_at is None or _outlasts_its_reset(stall):
        return Wait(probe)
    # No limit lasts longer than its own window, so a later time was misread or misstated.
    window = limit_window(stall.evidence.stop.error) or math.inf
    until = min(stall.finding.resume_at, stall.now + window)
    until += stall.evidence.settings.recovery.reset_margin_seconds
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
    return Compact() if _may_compact(stall) else None


def retry_once(stall: Stall) -> Action | None:
    if stall.finding.cause not in (Cause.AUTH, Cause.BAD_HISTORY):
        return None
    errors = stall.errors
    if errors and errors.attempts and same_error(errors.previous, stall.evidence.stop.error):
        return None
    return Wait(stall.now + RETRY_SECONDS)


def retry_unknown(stall: Stall) -> Action | None:
    """The retries count as one nudge, so they must end whether or not the wording changes."""
    attempts = _attempts(stall)
    if stall.finding.cause != Cause.UNKNOWN or attempts >= len(UNKNOWN_RETRY_SECONDS):
        return None
    return Wait(stall.now + UNKNOWN_RETRY_SECONDS[attempts])


def hold_for_fix(stall: Stall) -> Action | None:
    cause = stall.finding.cause
    untried = cause == Cause.OVERFLOW and not _may_compact(stall)
    if advice := NOT_COMPACTED if untried else ADVICE.get(cause):
        return Hold(f"{advice}: {start_of(stall.evidence.stop.error, 300) or stall.finding.reason}")
    return None


def pause_after_empty(stall: Stall) -> Action | None:
    delay = EMPTY_RETRY_SECONDS[min(stall.streak, len(EMPTY_RETRY_SECONDS) - 1)]
    if stall.finding.cause != Cause.EMPTY or not delay or not stall.can_pause:
        return None
    return Wait(stall.now + delay)


def nudge(stall: Stall) -> Action:
    return Nudge(texts.PRINTED_CALL if stall.finding.cause == Cause.PRINTED_CALL else "")


RECOVERIES: tuple[Recovery, ...] = (
    fall_back,
    wait_for_reset,
    back_off,
    compact_once,
    retry_once,
    retry_unknown,
    hold_for_fix,
    pause_after_empty,
    nudge,
)


def _attempts(stall: Stall) -> int:
    return stall.errors.attempts if stall.errors else 0


def _outlasts_its_reset(stall: Stall) -> bool:
    """Whether "resets 3pm" now reads as tomorrow, but meant today when these errors began."""
    stop, resume_at = stall.evidence.stop, stall.finding.resume_at or 0
    if stall.errors is None or stop.resets_at or resume_at < stall.now + PROBE_SECONDS[-1]:
        return False
    meant = reset_as_of(
        stop.error,
        provider=stop.model.provider,
        at=stall.errors.since,
        zone=stall.evidence.agent.zone,
    )
    return meant is not None and meant < stall.now


def _may_compact(stall: Stall) -> bool:
    return Can.COMPACT in stall.evidence.agent.can and not stall.evidence.stop.compaction_off
