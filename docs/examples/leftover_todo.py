"""A daemon that treats a leftover TODO as a stall. Run it in place of `heeler serve`."""

from supervisor.api import DETECTORS, RECOVERIES, Evidence, Finding, Nudge, Stall, Verdict, serve


def leftover_todo(evidence: Evidence) -> Finding | None:
    if evidence.stop.reason == "stop" and "TODO" in evidence.stop.text:
        return Finding(Verdict.STALLED, "leftover_todo", "it left a TODO behind")
    return None


def name_the_todo(stall: Stall) -> Nudge | None:
    if stall.finding.cause == "leftover_todo":
        return Nudge(hint="Finish the TODO that you left, or say why it has to stay.")
    return None


if __name__ == "__main__":
    serve(detectors=[leftover_todo, *DETECTORS], recoveries=[name_the_todo, *RECOVERIES])
