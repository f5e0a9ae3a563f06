"""How a headless `heeler run` ends. It exits 0 only for a task that heeler saw finished."""

from typing import NamedTuple

from actors.standing.summary import Summary

NEEDS_YOU, GAVE_UP, QUOTA, FAILED_CHECK, ABANDONED, UNSUPERVISED = range(10, 16)
BY_STATE = {
    "needs_you": NEEDS_YOU,
    "gave_up": GAVE_UP,
    "failed_check": FAILED_CHECK,
    "abandoned": ABANDONED,
}


class Ending(NamedTuple):
    code: int
    reason: str
    # This says more than the agent's own failing exit code would.
    explains_failure: bool = True


def unsupervised(reason: str) -> Ending:
    return Ending(UNSUPERVISED, reason, explains_failure=False)


def leftover(summary: Summary, *, seen_to_end: bool) -> Ending | None:
    """What the run left undone. None leaves the exit code to the agent."""
    if summary["state"] in BY_STATE:
        code = QUOTA if summary["need"] == "quota" else BY_STATE[summary["state"]]
        return Ending(code, summary["detail"])
    if summary["state"] in ("claimed", "verified") and seen_to_end:
        return None
    if summary["state"] in ("waiting", "lost") and summary["until"] and summary["cause"] == "quota":
        return Ending(QUOTA, f"{summary['reason']}, and the wait was cut short")
    if summary["state"] in ("idle", "lost") and summary["exited"] and summary["decision"]:
        return Ending(NEEDS_YOU, summary["decision"], explains_failure=False)
    return unsupervised("heeler did not see how the run ended")
