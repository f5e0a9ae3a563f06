"""`heeler inbox`."""

import time

import click
from rich.text import Text

from actors.fleet import attention
from actors.standing.labels import headline, label, particulars
from actors.standing.summary import Summary
from supervisor.cli import costs, sessions, show
from supervisor.durations import show_duration
from supervisor.plain import one_line, plain

COMMANDS = {
    "approve": "heeler approve {id}{about}   or   heeler reject {id}{about} REASON",
    "resume": "heeler resume {id}",
    "reply": "heeler reply {id}{about} TEXT",
}
IN_THE_WINDOW = {
    "draft": "Send or clear the draft in the agent's window",
    "dialog": "Answer the dialog in the agent's window",
    "stuck": "Look in the agent's window",
}
BROKEN_CONFIG = "config.toml is not in force"
FIX_CONFIG = "Correct the file. `heeler doctor` checks it."


@click.command()
@sessions.json_option
def inbox(as_json: bool) -> None:
    """List the questions, approvals and holds that wait for you."""
    overview = sessions.recent()
    entries, ids = attention.inbox(overview.sessions), sessions.short_ids(overview.sessions)
    if as_json:
        faults = [_described_fault(fault) for fault in overview.config_faults]
        described = [*faults, *(_described(entry, ids) for entry in entries)]
        sessions.print_json({"entries": described, "problems": overview.problems})
        return
    console = show.console()
    show.warnings(console, overview)
    if overview.config_faults:
        console.print(
            Text(BROKEN_CONFIG, "bold yellow"), Text(f"  {FIX_CONFIG}\n", "cyan"), sep="\n"
        )
    elif not (entries or overview.frozen or overview.unread):
        console.print("Nothing needs you.")
    for entry in entries:
        first = entry[0]
        age = f" ({show_duration(time.time() - first['since'])})"
        title = show.fit(headline(entry), console.width - len(age), pad=False)
        console.print(Text.assemble((title, "bold yellow"), (age, "dim")))
        names = [one_line(", ".join(map(label, entry)))] if len(entry) > 1 else []
        for text in (*map(plain, particulars(first)), *names):
            for line in Text(text).wrap(console, console.width - 2, overflow="fold"):
                console.print("  " + line.plain.rstrip())
        console.print(Text(f"  {one_line(_remedy(entry, ids))}\n", "cyan"), soft_wrap=True)


def _described(entry: list[Summary], ids: dict[str, str]) -> dict[str, object]:
    first = entry[0]
    return {
        "kind": "incident" if len(entry) > 1 else first["need"] or first["state"],
        "title": headline(entry),
        "detail": first["detail"],
        "about": first["about"],
        "options": first["options"],
        "request": first["request"],
        "undelivered": first["undelivered"],
        "changed_tests": first["changed_tests"],
        "pane": first["pane"],
        "left": [t["title"] for t in first["todos"] if t["status"] not in ("done", "cancelled")],
        "since": first["since"],
        "sessions": [summary["id"] for summary in entry],
        "remedy": _remedy(entry, ids),
    }


def _described_fault(fault: str) -> dict[str, object]:
    entry = {"kind": "config", "title": BROKEN_CONFIG, "detail": fault, "since": time.time()}
    return entry | {"sessions": [], "remedy": FIX_CONFIG}


def _remedy(entry: list[Summary], ids: dict[str, str]) -> str:
    first, id = entry[0], ids[entry[0]["id"]]
    if len(entry) > 1:
        if all(summary["state"] == "waiting" for summary in entry):
            return f"They are {show.state(first)}. To try now: heeler resume --all"
        if any("resume" in summary["accepts"] for summary in entry):
            return "Once it is fixed: heeler resume --all"
        return "`heeler why` shows how to go on with each."
    if first["need"] == "budget" and (options := costs.reached(first["usage"])):
        return f"heeler resume {id} {options}"
    if not (first["attached"] or first["accepts"]):
        return first["resume"] or f"heeler dismiss {id}"
    pane = f" (tmux pane {first['pane']})" if first["pane"] and first["attached"] else ""
    from_outside = first["about"] or first["need"] not in IN_THE_WINDOW
    commands = [COMMANDS[name] for name in first["accepts"] if from_outside]
    if not commands:
        return IN_THE_WINDOW.get(first["need"], "Go on in the agent's own window") + f"{pane}."
    about = f" --about {first['about']}" if first["about"] else ""
    line = "   or   ".join(commands).format(id=id, about=about)
    if not (first["attached"] or first["headless"]) and first["resume"]:
        return f"{first['resume']}   or   {line}"
    return line + (f"   #{pane}" if pane else "")
