"""What a task changed, as `why` and `report` show it."""

import time

from rich.console import Console
from rich.text import Text

from actors.messages.clock import clock_time
from actors.standing.changes import ChangedFile, Changes
from actors.standing.labels import NEEDS, STATES
from supervisor.cli import show
from supervisor.plain import one_line

SHOWN = 10


def show_tasks(console: Console, name: str, tasks: list[Changes]) -> None:
    for changes in filter(_matters, tasks):
        title = f"\n{one_line(name)}, {clock_time(changes['at'], time.time())}: {_ending(changes)}"
        console.print(Text(title, "bold"), show.facts(_rows(changes)))


def _rows(changes: Changes) -> dict[str, str]:
    tests = changes["changed_tests"]
    stat, files = changes["diffstat"], changes["files"]
    commits = [f"{commit['id'][:8]} {commit['subject']}" for commit in changes["commits"]]
    base = f"from {changes['base'][:8]}" if changes["base"] else ""
    return {
        "Request": changes["request"],
        "Branch": one_line(", ".join(filter(None, (changes["branch"], base)))),
        "Commits": _some(commits, changes["commit_count"]),
        "Changed": _diffstat(changes),
        "Files": _some(
            [_file(file) for file in files if not file["uncommitted"]],
            stat["files"] - stat["uncommitted"],
        ),
        "Uncommitted": _some(
            [_file(file) for file in files if file["uncommitted"]], stat["uncommitted"]
        ),
        "Tests": f"Changed after the check failed:\n{_some(tests, len(tests))}" if tests else "",
        "Last words": changes["last_words"],
    }


def _ending(changes: Changes) -> str:
    ending = changes["ending"]
    word = STATES.get(ending) or NEEDS.get(ending) or ending or "no outcome"
    return f"{word}, but tests were changed" if changes["changed_tests"] else word


def _matters(changes: Changes) -> bool:
    """A chat has no ending and changes nothing."""
    worked = changes["diffstat"]["files"] or changes["commit_count"] or changes["changed_tests"]
    return bool(changes["ending"] or worked)


def _diffstat(changes: Changes) -> str:
    stat, caveat = changes["diffstat"], one_line(changes["caveat"])
    if not changes["compared"]:
        return f"Not known: {caveat}."
    files = f"{stat['files']} file{'s' * (stat['files'] != 1)}"
    total = f"{files}, +{stat['added']} -{stat['removed']}" if stat["files"] else "No files"
    return f"{total} ({caveat})" if caveat else total


def _file(file: ChangedFile) -> str:
    mixed = " (had changes before the task)" if file["dirty_before"] else ""
    return f"{file['path']} +{file['added']} -{file['removed']}{mixed}"


def _some(lines: list[str], count: int) -> str:
    shown = [one_line(line) for line in lines[:SHOWN]]
    return "\n".join(shown + [f"and {count - len(shown)} more"] * (count > len(shown)))
