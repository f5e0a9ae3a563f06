"""What sessions and inbox entries are called, wherever a person reads about them."""

from actors.standing.summary import Summary

NEEDS = {
    "question": "asks",
    "approval": "wants a plan approved",
    "permission": "was refused a permission",
    "draft": "has a nudge held back by a draft",
    "dialog": "is waiting on a dialog",
    "open_todos": "stopped with work left",
    "gave_up": "gave up",
    "check": "has a check that can't start",
}
STATES = {"failed_check": "failed its check", "unsupervised": "runs unsupervised"}


def label(summary: Summary) -> str:
    folder = (summary["project"] or summary["cwd"]).rstrip("/").rpartition("/")[2] or summary[
        "agent"
    ]
    return summary["name"] or ":".join(filter(None, (folder, summary["branch"])))


def headline(entry: list[Summary]) -> str:
    first = entry[0]
    if len(entry) > 1:
        return f"{len(entry)} sessions hit {first['incident']}"
    return f"{label(first)} {STATES.get(first['state']) or NEEDS.get(first['need'], 'needs you')}"
