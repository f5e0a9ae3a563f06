"""The built-in detectors, cheapest and surest first, and the rule that combines them."""

from collections.abc import Iterable

from actors.messages.chain import Detector, Evidence, name_of
from actors.messages.finding import Cause, Finding, Verdict
from actors.reading.errors import read_error
from actors.reading.prose import read_prose


def stop_reason(evidence: Evidence) -> Finding | None:
    stop = evidence.stop
    if stop.reason not in evidence.settings.unstall.stalled_stop_reasons:
        if stop.reason == "stop":
            return None
        return Finding(Verdict.FINISHED, stop.reason, f"ending in {stop.reason} counts as no stall")
    if stop.reason == "error":
        return read_error(
            stop.error,
            headers=stop.headers,
            provider=stop.model.provider,
            at=stop.at or 0,
            zone=evidence.agent.zone,
            resets_at=stop.resets_at,
            status=stop.status,
            error_kind=stop.error_kind,
            retryable=stop.retryable,
        )
    if stop.reason == "length":
        return Finding(Verdict.STALLED, Cause.TRUNCATED, "the reply hit the output limit")
    return Finding(Verdict.STALLED, stop.reason, f"ending in {stop.reason} counts as a stall")


def empty_reply(evidence: Evidence) -> Finding | None:
    if evidence.stop.text.strip():
        return None
    if any(todo.open for todo in evidence.todos) and not evidence.workable:
        return Finding(Verdict.WAITING, Cause.BLOCKED, "every open todo is blocked")
    if evidence.settings.unstall.stalled_on_empty_text:
        return Finding(Verdict.STALLED, Cause.EMPTY, "the reply was empty")
    return open_todos(evidence) or Finding(Verdict.FINISHED, Cause.EMPTY, "an empty reply is fine")


def prose(evidence: Evidence) -> Finding | None:
    todos = evidence.todos
    finished = bool(todos) and not any(todo.open for todo in todos)
    finding = read_prose(evidence.stop.text, list_finished=finished)
    # The list contradicts the report, which is for the judge to settle.
    return None if finding.verdict is Verdict.FINISHED and evidence.workable else finding


def open_todos(evidence: Evidence) -> Finding | None:
    if evidence.workable and evidence.settings.unstall.on_open_todos == "recover":
        return Finding(Verdict.STALLED, Cause.OPEN_TODOS, "todos are still open")
    return None


DETECTORS: tuple[Detector, ...] = (stop_reason, empty_reply, prose, open_todos)


def detect(detectors: Iterable[Detector], evidence: Evidence) -> tuple[Finding, list[str]]:
    """The first sure finding, else the first suspicion; and a line for each detector that broke."""
    best = Finding(Verdict.UNKNOWN, reason="no rule applies")
    broken = []
    for detector in detectors:
        try:
            finding = detector(evidence)
            if finding is None:
                continue
            finding = checked(finding)
        except Exception as error:
            broken.append(f"detector {name_of(detector)} was skipped: {error!r}")
            continue
        if finding.verdict not in (Verdict.SUSPECT, Verdict.UNKNOWN):
            return finding, broken
        if finding.verdict is Verdict.SUSPECT and best.verdict is Verdict.UNKNOWN:
            best = finding
    return best, broken


def checked(finding: Finding) -> Finding:
    """A plug-in's finding with the types that the journal can store. Raises if it has none."""
    resume_at = None if finding.resume_at is None else float(finding.resume_at)
    cause, reason = (
        str(t).encode(errors="replace").decode() for t in (finding.cause, finding.reason)
    )
    return Finding(Verdict(finding.verdict), cause, reason, resume_at)
