"""Finds sessions, in the daemon if it is running and in the journal."""

import json
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import click

from actors.fleet.attention import needs_human
from actors.standing.labels import answers_to
from actors.standing.summary import Summary, completed, unattached
from supervisor import paths
from supervisor.journal import reader
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.wire import PROTOCOL, control

# Long enough to cover a night and the morning after.
RECENT_SECONDS = 24 * 3600
MAX_MATCHES_LISTED = 10
MOST_URGENT_FIRST = (
    *("needs_you", "gave_up", "failed_check", "unsupervised", "lost", "waiting", "working"),
    *("queued", "abandoned", "claimed", "verified", "idle"),
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Overview(NamedTuple):
    # The daemon's `status` without its sessions, or None if it isn't running.
    daemon: dict[str, Any] | None
    journal: Path
    sessions: list[Summary]
    # What the user should be told, whatever they asked for.
    problems: list[str]
    # A daemon holds the socket and doesn't answer, so all this is only what it last saved.
    frozen: bool = False
    # The journal can't be read, so sessions may be missing.
    unread: bool = False

    @property
    def config_faults(self) -> list[str]:
        """What keeps the daemon from using config.toml as it now stands."""
        return list(self.daemon.get("config_faults", ())) if self.daemon else []


def gather(since: float) -> Overview:
    """The attached sessions, those that need the human, and others active after `since`."""
    return _overview(lambda journal, live: reader.summaries(journal, since, skip=live))


def search(name: str) -> Overview:
    """The attached sessions, and those in the journal that `name` may mean."""
    return _overview(lambda journal, _: map(unattached, reader.called(journal, name)))


def _overview(read: Callable[[Path, Container[str]], Iterable[Summary]]) -> Overview:
    daemon, problems, frozen, unread = None, [], False, False
    try:
        with control.connect() as connection:
            daemon = connection.call("status")
    except control.NoDaemon:
        pass
    except control.NotAnswering as problem:
        problems, frozen = [str(problem)], True
    journal = Path(daemon["journal"]) if daemon else paths.journal_file()
    sessions = {s["id"]: completed(s) for s in (daemon.pop("sessions") if daemon else ())}
    if daemon:
        problems += filter(None, (daemon["journal_problem"], *daemon["config_problems"]))
        problems += (*daemon.get("crashes", ()), *daemon.get("notify_problems", ()))
    try:
        sessions |= {s["id"]: s for s in read(journal, sessions) if s["id"] not in sessions}
    except Problem as problem:
        problems.append(str(problem))
        unread = True
    return Overview(daemon, journal, list(sessions.values()), problems, frozen, unread)


def recent() -> Overview:
    return gather(since=time.time() - RECENT_SECONDS)


def windows(overview: Overview) -> list[reader.QuotaWindow]:
    """A journal that can't be read is already among the overview's problems."""
    try:
        return reader.windows(overview.journal, time.time())
    except Problem:
        return []


def find(overview: Overview, name: str) -> Summary:
    """By id, id prefix, `--name` or folder. The attached ones come first, then the inbox's."""
    exact = [s for s in overview.sessions if s["id"] == name]
    matches = exact or [s for s in overview.sessions if answers_to(s, name)]
    attached, needy = [s for s in matches if s["attached"]], list(filter(needs_human, matches))
    matches = attached or needy or matches
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise Problem(f"no session is called {name!r}; `heeler status` lists them")
    count = len(matches) if len(matches) < reader.MAX_MATCHES else f"{reader.MAX_MATCHES} or more"
    click.echo(f"heeler: {one_line(name)!r} matches {count} sessions; give an id:", err=True)
    for s in sorted(matches, key=lambda s: -s["updated"])[:MAX_MATCHES_LISTED]:
        click.echo("  " + one_line(f"{s['id']} {s['agent']} {s['state']} {s['cwd']}"), err=True)
    raise click.exceptions.Exit(1)


def order(
    summary: Summary, name: str, text: str = "", about: str | None = None
) -> tuple[bool, str]:
    """Give a command. Returns whether it was taken, and what to tell the human."""
    command = {"name": name, "text": text, "about": about}
    answers = name in ("reply", "approve", "reject") or (name == "resume" and summary["need"])
    if answers and summary["reopenable"] and not summary["attached"]:
        return _reopen(summary, name, text, about or None)
    if name in ("reply", "approve", "reject") and not summary["attached"]:
        resume = f" Open it again with: {summary['resume']}" if summary["resume"] else ""
        return False, f"That agent is not attached, so it can't be woken.{resume}"
    with control.connect() as connection:
        if (about or name == "dismiss") and not connection.call(
            "hello", {"protocol": PROTOCOL}
        ).get("knows_facts"):
            return (
                False,
                "The running daemon is too old for that. Run `heeler stop`, and try again.",
            )
        reply = connection.call("order", {"session": summary["id"], "command": command})
    return not reply.get("refused"), reply.get("text", "")


def require_current_daemon(task: str) -> None:
    """A daemon of the first release, which may outlive an upgrade, knows no cap and no queue."""
    with suppress(control.NoDaemon), control.connect() as connection:
        if not connection.call("hello", {"protocol": PROTOCOL}).get("knows_facts"):
            raise Problem(f"the running daemon is too old to {task}; run `heeler stop` first")


def _reopen(summary: Summary, name: Any, text: str, about: str | None) -> tuple[bool, str]:
    from actors.messages.events import Command  # these would slow every listing
    from supervisor.runs import spawn
    from supervisor.runs.folder import Folder

    folder = Folder(summary["run"])
    folder.recipe()
    reply = spawn.keeper(folder, spawn.Errand(None, summary["id"], Command(name, text, about)))
    output = "" if reply.refused else f" For its output: heeler log --output {summary['id']}"
    return not reply.refused, reply.text + output


def newest_run(name: str) -> Summary:
    """Of those that `heeler run` started with this name. The name may have been used before."""
    found = [s for s in search(name).sessions if s["reopenable"] and answers_to(s, name)]
    named = [s for s in found if s["name"] == name]
    if not (named or len(found) == 1):
        raise Problem(f"no one run is called {name!r}; `heeler status` lists them")
    return max(named or found, key=lambda summary: (summary["attached"], summary["updated"]))


def warn(overview: Overview) -> None:
    """For output that has no place for them: a stream of JSON, or a single session."""
    for problem in overview.problems:
        click.echo(f"heeler: {one_line(problem)}", err=True)


def is_gone(summary: Summary) -> bool:
    """It has left, and its last state says nothing about how the task ended."""
    return not summary["attached"] and summary["state"] == "idle"


def urgency(summary: Summary) -> tuple[bool, int, float]:
    state = summary["state"]
    return not needs_human(summary), (*MOST_URGENT_FIRST, state).index(state), summary["since"]


def short_ids(sessions: list[Summary]) -> dict[str, str]:
    """The shortest prefixes that tell these apart. Time-ordered ids share their first digits."""
    ids = sorted(summary["id"] for summary in sessions)
    lengths = dict.fromkeys(ids, 8)
    for a, b in pairwise(ids):
        shared = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(a))
        lengths[a], lengths[b] = max(lengths[a], shared + 1), max(lengths[b], shared + 1)
    return {id: id[:length] for id, length in lengths.items()}


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def complete_session(_ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
    try:
        sessions = recent().sessions
    except Problem:
        return []
    names = {name for s in sessions for name in (s["id"], s["name"], Path(s["cwd"]).name)}
    # Some shells expand what completion gives them, so only plain words are offered.
    words = (n for n in names if n and all(c.isalnum() or c in "._-" for c in n))
    return sorted(word for word in words if word.startswith(start))
