"""`heeler replay`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import track
from rich.text import Text

from actors.dry_run import examine
from actors.messages.actions import Compact, SwitchModel
from actors.unstall.state import Acting, Holding, Judging, Need, Phase, Waiting
from supervisor.cli import sessions, show
from supervisor.cli.config import config_here
from supervisor.daemon import logs
from supervisor.hosts.pi.session_file import recorded_stops
from supervisor.judges.plugins import build_chain
from supervisor.plain import one_line
from supervisor.problem import Problem

STYLES = {"nudge": "cyan", "judge": "blue", "nothing": "dim"}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@sessions.json_option
def replay(paths: tuple[Path, ...], as_json: bool) -> None:
    """Show what heeler would have done in past pi sessions.

    PATHS are session files, or folders of them such as ~/.pi/agent/sessions. No judge is called.
    """
    logs.configure()
    files = [
        f for path in paths for f in (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])
    ]
    errors, problems = Console(stderr=True), list[str]()
    shown = track(
        files, "Replaying", console=errors, transient=True, disable=not errors.is_terminal
    )
    stops = list(_replay(shown, problems))
    verdicts, actions = (Counter(stop[key] for stop in stops) for key in ("verdict", "action"))
    for problem in problems:
        click.echo(f"heeler: {one_line(problem)}", err=True)
    if as_json:
        totals = {
            "files": len(files),
            "stops": len(stops),
            "verdicts": verdicts,
            "actions": actions,
        }
        sessions.print_json({"stops": stops, "totals": totals})
    else:
        _print(stops, len(files), actions)
    if problems:
        raise click.exceptions.Exit(1)


def _replay(files: Iterable[Path], problems: list[str]) -> Iterator[dict[str, Any]]:
    settings, chain = config_here("pi").settings, build_chain()
    for file in files:

        def complain(number: int, fault: str, file: Path = file) -> None:
            problems.append(f"{file}: line {number}: {fault}")

        try:
            for recorded in recorded_stops(file, complain):
                state, stop = examine(recorded, settings, chain).state, recorded.stop
                finding = state.finding
                yield {
                    "file": str(file),
                    "id": stop.id,
                    "at": stop.at,
                    "verdict": finding.verdict,
                    "cause": finding.cause or None,
                    "action": _action(state.phase),
                    "reason": finding.reason,
                    "last_words": (stop.error or stop.text).strip()[-200:],
                }
        except (Problem, OSError) as problem:
            problems.append(f"{file}: {problem}")


def _action(phase: Phase) -> str:
    match phase:
        case Acting(action=Compact()):
            return "compact"
        case Acting(action=SwitchModel()):
            return "switch"
        case Acting():
            return "nudge"
        case Judging():
            return "judge"
        case Waiting():
            return "wait"
        case Holding(need=need) if need not in (Need.QUESTION, Need.OPEN_TODOS):
            return "hold"
    return "nothing"


def _print(stops: list[dict[str, Any]], files: int, actions: Counter[str]) -> None:
    console, file = show.console(), None
    room = console.width - 2 - 8
    for stop in stops:
        if stop["file"] != file:
            file = stop["file"]
            console.print(Text(one_line(file), "bold"), soft_wrap=True)
        action = Text(f"  {stop['action']:<8}", STYLES.get(stop["action"], "yellow"))
        console.print(action + show.fit(f"{stop['verdict']}: {stop['reason']}", room, pad=False))
        if stop["action"] != "nothing" and stop["last_words"]:
            ending = stop["last_words"].rpartition("\n")[2]
            console.print(Text(" " * 10 + show.fit(ending, room, pad=False), "dim"))
    counts = ", ".join(f"{action} {count}" for action, count in actions.most_common())
    console.print(f"{len(stops)} stops in {files} files" + (f": {counts}" if counts else "."))
