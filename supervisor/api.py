"""The public Python API for replacing unstall's detectors, judge and recoveries."""

from collections.abc import Iterable

from actors.messages.actions import Compact, Hold, Nudge, SwitchModel, Wait
from actors.messages.chain import Detector, Evidence, Judge, Recovery, Stall
from actors.messages.effects import Notice
from actors.messages.finding import Cause, Finding, Verdict
from actors.unstall.detectors import DETECTORS
from actors.unstall.recoveries import RECOVERIES
from supervisor import paths
from supervisor.daemon import listener, process
from supervisor.judges.plugins import build_chain

__all__ = [
    "DETECTORS",
    "RECOVERIES",
    "Cause",
    "Compact",
    "Evidence",
    "Finding",
    "Hold",
    "Notice",
    "Nudge",
    "Stall",
    "SwitchModel",
    "Verdict",
    "Wait",
    "serve",
]


def serve(
    *,
    detectors: Iterable[Detector] | None = None,
    judge: Judge | None = None,
    recoveries: Iterable[Recovery] | None = None,
) -> None:
    """Run the daemon as `heeler serve` does, with these parts in place of the usual ones."""
    with listener.listen(paths.socket_file()) as claim:
        process.run(claim, lambda: build_chain(detectors, judge, recoveries))
