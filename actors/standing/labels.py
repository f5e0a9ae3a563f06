"""What sessions and inbox entries are called, wherever a person reads about them."""

from actors.standing.changes import CHANGED_TESTS, about_tests
from actors.standing.summary import Summary

NEEDS = {
    "question": "asks",
    "approval": "wants a plan approved",
    "permission": "was refused a permission",
    "draft": "has a nudge held back by a draft",
    "dialog": "is waiting on a dialog",
    "open_todos": "stopped with work left",
    "gave_up": "gave up",
    "stuck": "is stuck",
    CHANGED_TESTS: "changed tests after a failed check",
    "quota": "is at a limit",
    "budget": "has spent its budget",
    "undelivered": "did not get your message",
    "start": "could not be started",
    "check": "has a check that can't start",
}
STATES = {
    "failed_check": "failed its check",
    "unsupervised": "runs unsupervised",
    "lost": "was lost",
}


def label(summary: Summary) -> str:
    folder = _folder(summary["project"] or summary["cwd"]) or summary["agent"]
    return summary["name"] or ":".join(filter(None, (folder, summary["branch"])))


def names(summary: Summary) -> set[str]:
    """What a command takes for this session, besides its id."""
    folders = _folder(summary["cwd"]), _folder(summary["project"])
    return {label(summary), summary["branch"], summary["run"], *folders} - {""}


def answers_to(summary: Summary, name: str) -> bool:
    return bool(name) and (summary["id"].startswith(name) or name in names(summary))


def headline(entry: list[Summary]) -> str:
    first = entry[0]
    if len(entry) > 1:
        return f"{len(entry)} sessions hit {first['incident']}"
    return f"{label(first)} {STATES.get(first['state']) or NEEDS.get(first['need'], 'needs you')}"


def particulars(summary: Summary) -> list[str]:
    """All that the human needs in order to act, as lines."""
    lines = [summary["detail"], *summary["options"]]
    if summary["undelivered"] not in lines:
        lines.append(summary["undelivered"])
    if summary["need"] != CHANGED_TESTS:  # its detail names them
        lines.append(about_tests(summary["changed_tests"]))
    if summary["need"] in ("approval", "lost") and summary["request"]:
        lines.insert(0, f"You asked: {summary['request']}")
    if summary["need"] == "lost":
        left = [todo for todo in summary["todos"] if todo["status"] not in ("done", "cancelled")]
        lines += [f"Left: {todo['title']}" for todo in left]
    return list(filter(None, lines))


def _folder(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]
