"""`heeler reply`, `approve`, `reject`, `pause`, `resume` and `dismiss`."""

import click

from actors.fleet import attention
from actors.standing.labels import label
from actors.standing.summary import Summary
from supervisor.cli import sessions
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.wire import autostart, control

session_argument = click.argument("session", shell_complete=sessions.complete_session)
optional_session = click.argument(
    "session", required=False, shell_complete=sessions.complete_session
)
all_option = click.option("--all", "everyone", is_flag=True, help="Every session.")
about_option = click.option(
    "--about", metavar="ID", help="Answer only the question or plan with this id."
)
# An answer may start with a dash.
FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.command(context_settings=FREE_TEXT)
@session_argument
@about_option
@click.argument("text", nargs=-1, required=True)
def reply(session: str, text: tuple[str, ...], about: str | None) -> None:
    """Send a session your answer, as if you had typed it."""
    _give([sessions.find(sessions.search(session), session)], "reply", " ".join(text), about)


@click.command()
@session_argument
@about_option
def approve(session: str, about: str | None) -> None:
    """Approve a session's plan."""
    _give([sessions.find(sessions.search(session), session)], "approve", "", about)


@click.command(context_settings=FREE_TEXT)
@session_argument
@about_option
@click.argument("reason", nargs=-1, required=True)
def reject(session: str, reason: tuple[str, ...], about: str | None) -> None:
    """Send a session back to plan again."""
    _give([sessions.find(sessions.search(session), session)], "reject", " ".join(reason), about)


@click.command()
@optional_session
@all_option
def pause(session: str | None, everyone: bool) -> None:
    """Stop all nudges until `heeler resume`."""
    _give([s for s in _chosen(session, everyone) if session or s["attached"]], "pause")


@click.command()
@optional_session
@all_option
@click.option("--max-tokens", metavar="N", help="First set the cap on tokens. 0 lifts it.")
@click.option("--max-cost", metavar="USD", help="First set the cap on cost. 0 lifts it.")
def resume(session: str | None, everyone: bool, **caps: str | None) -> None:
    """End a pause, raise a cap, or retry after a fix such as a new key."""
    for name, cap in caps.items():
        if cap is not None and everyone:
            raise click.UsageError("A cap is set for one SESSION at a time.")
        if cap is not None:
            _give(_chosen(session, everyone), name.replace("_", "-"), cap)

    def stuck(summary: Summary) -> bool:
        waiting = summary["attached"] and (summary["paused"] or summary["state"] == "waiting")
        # A stop that may be a proper one is for the human to look at, one session at a time.
        doubtful = summary["need"] in ("stall", "open_todos") and summary["verdict"] != "stalled"
        # Of those with no agent, only a detached run that has begun is meant to go on unattended.
        unattended = summary["detached"] and summary["need"] != "start"
        retried = summary["attached"] or (unattended and "resume" in summary["accepts"])
        return waiting or (retried and attention.needs_human(summary) and not doubtful)

    _give([s for s in _chosen(session, everyone) if session or stuck(s)], "resume")


@click.command()
@optional_session
@all_option
def dismiss(session: str | None, everyone: bool) -> None:
    """Take a session out of the inbox, unanswered."""
    autostart.ensure_daemon()  # the daemon alone writes the journal
    chosen = _chosen(session, everyone)
    _give(chosen if session else [s for entry in attention.inbox(chosen) for s in entry], "dismiss")


def _chosen(session: str | None, everyone: bool) -> list[Summary]:
    if bool(session) == everyone:
        raise click.UsageError("Give either SESSION or --all.")
    if session:
        return [sessions.find(sessions.search(session), session)]
    overview = sessions.recent()
    if overview.daemon is None:
        raise control.NoDaemon
    return overview.sessions


def _give(chosen: list[Summary], name: str, text: str = "", about: str | None = None) -> None:
    if not chosen:
        click.echo(f"There is no session to {name}.")
    refused = False
    for summary in chosen:
        try:
            taken, answer = sessions.order(summary, name, text, about)
        except Problem as problem:
            taken, answer = False, str(problem)
        click.echo(one_line(f"{label(summary)}: {answer}"), err=not taken)
        refused |= not taken
    if refused:
        raise click.exceptions.Exit(1)
