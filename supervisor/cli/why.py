"""`heeler why`."""

import time

import click

from actors.standing.labels import label, particulars
from supervisor.cli import changes, costs, sessions, show
from supervisor.durations import show_duration
from supervisor.journal import totals
from supervisor.plain import one_line


@click.command()
@click.argument("session", shell_complete=sessions.complete_session)
@sessions.json_option
def why(session: str, as_json: bool) -> None:
    """Explain a session's last decision, what happens next, and what it changed.

    SESSION is the start of its id, its --name, or its folder's name.
    """
    overview = sessions.search(session)
    sessions.warn(overview)
    summary = sessions.find(overview, session)
    tasks = totals.changes_of(overview.journal, summary["id"])
    if as_json:
        sessions.print_json({**summary, "changes": tasks, "problems": overview.problems})
        return
    following = summary["next"]
    if not summary["attached"]:
        resume = f" Open it again with: {summary['resume']}" if summary["resume"] else ""
        orders = " or ".join(f"`heeler {name}`" for name in summary["accepts"])
        headless = f" {orders} reopens it, headless." if orders else ""
        following = f"Nothing: the agent is not attached.{headless}{resume}"
    cause = f" ({summary['cause']})" if summary["cause"] else ""
    rows = {
        "Session": one_line(f"{summary['id']} ({summary['agent']}, {label(summary)})"),
        "State": f"{show.state(summary)}, for {show_duration(time.time() - summary['since'])}",
        "Decision": summary["decision"] or "None yet: the agent has not stopped.",
        "Verdict": summary["reason"] and f"{summary['verdict']}{cause}: {summary['reason']}",
        "Last words": summary["last_words"],
        "Needs you": "\n".join(particulars(summary)) if summary["need"] else "",
        "Id": summary["about"],
        "tmux pane": summary["pane"] if summary["attached"] else "",
        "List": "\n".join(show.todo_lines(summary)),
        "Dropped": "\n".join(map(one_line, summary["dropped"])),
        "Nudges": f"{summary['nudges']} since the last prompt",
        "Used": costs.whole(summary["usage"]),
        "Judge": summary["judge"],
        "Next": following,
    }
    show.console().print(show.facts(rows))
    changes.show_tasks(show.console(), label(summary), tasks)
