"""`heeler inbox`."""

import time

import click
from rich.text import Text

from actors.fleet import attention
from actors.standing.labels import headline, label
from actors.standing.summary import Summary
from supervisor.cli import sessions, show
from supervisor.durations import show_duration
from supervisor.plain import one_line, plain

COMMANDS = {
    "approval": "heeler approve {id}   or   heeler reject {id} REASON",
    "question": "heeler reply {id} TEXT",
    "permission": "heeler reply {id} TEXT",
    "draft": "Send or clear the draft in the agent's window.",
    "dialog": "Answer the dialog in the agent's window.",
}
BROKEN_CONFIG = "config.toml is not in force"
FIX_CONFIG = "Correct the file. `heeler doctor` checks it."


@click.command()
@sessions.json_option
def inbox(as_json: bool) -> None:
    """List the questions, approvals and holds that wait for you."""
    world = sessions.recent()
    entries, ids = attention.inbox(world.sessions), sessions.short_ids(world.sessions)
    if as_json:
        faults = [_described_fault(fault) for fault in world.config_faults]
        sessions.print_json({"entries": [*faults, *(_described(e, ids) for e in entries)]})
        return
    console = show.console()
    show.warnings(console, world)
    if world.config_faults:
        console.print(
            Text(BROKEN_CONFIG, "bold yellow"), Text(f"  {FIX_CONFIG}\n", "cyan"), sep="\n"
        )
    elif not entries:
        console.print("Nothing needs you.")
    for entry in entries:
        first = entry[0]
        age = f" ({show_duration(time.time() - first['since'])})"
        title = show.fit(headline(entry), console.width - len(age), pad=False)
        console.print(Text.assemble((title, "bold yellow"), (age, "dim")))
        names = [one_line(", ".join(map(label, entry)))] if len(entry) > 1 else []
        for text in (plain(first["detail"]), *names):
            for line in Text(text).wrap(console, console.width - 2, overflow="fold"):
                console.print("  " + line.plain.rstrip())
        console.print(Text(f"  {one_line(_remedy(entry, ids))}\n", "cyan"), soft_wrap=True)


def _described(entry: list[Summary], ids: dict[str, str]) -> dict[str, object]:
    first = entry[0]
    return {
        "kind": "incident" if len(entry) > 1 else first["need"] or first["state"],
        "title": headline(entry),
        "detail": first["detail"],
        "since": first["since"],
        "sessions": [summary["id"] for summary in entry],
        "remedy": _remedy(entry, ids),
    }


def _described_fault(fault: str) -> dict[str, object]:
    entry = {"kind": "config", "title": BROKEN_CONFIG, "detail": fault, "since": time.time()}
    return entry | {"sessions": [], "remedy": FIX_CONFIG}


def _remedy(entry: list[Summary], ids: dict[str, str]) -> str:
    first = entry[0]
    if all(summary["state"] == "waiting" for summary in entry):
        return f"They are {show.state(first)}. To try now: heeler resume --all"
    if not any(summary["attached"] for summary in entry):
        return first["resume"] if len(entry) == 1 else "`heeler status` shows how to open each."
    if len(entry) > 1:
        return "Once it is fixed: heeler resume --all"
    command = COMMANDS.get(first["need"], "heeler resume {id}   or   heeler reply {id} TEXT")
    return command.format(id=ids[first["id"]])
