"""How a headless `heeler run` ends."""

from typing import NamedTuple

from actors.settings import Settings
from actors.summary import Summary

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


def leftover(summary: Summary | None, settings: Settings) -> Ending | None:
    """What the run left undone. None leaves the exit code to the agent."""
    if summary and summary["state"] in BY_STATE:
        code = QUOTA if summary["need"] == "quota" else BY_STATE[summary["state"]]
        return Ending(code, summary["detail"])
    if summary and summary["state"] in ("claimed", "verified"):
        return None
    if summary and summary["state"] == "idle" and summary["exited"] and summary["decision"]:
        return Ending(NEEDS_YOU, summary["decision"], explains_failure=False)
    if summary and summary["state"] == "waiting" and summary["cause"] == "quota":
        return Ending(QUOTA, f"{summary['detail']}, and the wait was cut short")
    # heeler didn't see the end. That only matters if it knows of something that was still due.
    still_open = summary and any(t["status"] not in ("done", "cancelled") for t in summary["todos"])
    unsettled = summary and (summary["last_words"] or summary["nudges"] or summary["until"])
    if still_open or unsettled or settings.check.command or settings.gate.approval == "ask":
        return Ending(UNSUPERVISED, "heeler did not see how the run ended", explains_failure=False)
    return None
