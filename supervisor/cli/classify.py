"""`heeler classify`."""

import json
import math
import os
from datetime import UTC, datetime
from functools import partial
from io import BufferedReader
from typing import Any, Literal
from zoneinfo import ZoneInfo

import click
import msgspec
import trio
from click.core import ParameterSource

from actors.dry_run import RecordedStop, examine
from actors.messages.agent import Model
from actors.messages.chain import Evidence
from actors.messages.clock import zone_of
from actors.messages.events import Judged, Stop
from actors.messages.finding import Finding
from actors.unstall.judge import consult
from actors.unstall.state import Judging
from supervisor import paths
from supervisor.cli import sessions
from supervisor.cli.config import config_here
from supervisor.cli.exam import sit
from supervisor.client.text import repaired
from supervisor.daemon import logs
from supervisor.judges import endpoint
from supervisor.judges.plugins import build_chain
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.wire import json_lines


class Line(msgspec.Struct):
    id: str | int
    user: str = ""
    text: str = ""
    stop_reason: Literal["stop", "length", "error", "aborted", "toolUse"] = "stop"
    error: str = ""
    headers: dict[str, str | int | float] = {}
    provider: str = ""
    at: str = ""
    zone: str = ""


def _excuse_file(context: click.Context, _option: click.Parameter, exam: bool) -> bool:
    """The exam brings its own stops, so FILE gets a default, which is never read."""
    if exam:
        context.default_map = {"file": os.devnull}
    return exam


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--judge", is_flag=True, help="Ask the judge at judge.url where the rules are unsure."
)
@click.option(
    "--exam",
    is_flag=True,
    is_eager=True,
    callback=_excuse_file,
    help="Test the judge at judge.url on built-in stops, instead of FILE.",
)
@sessions.json_option
def classify(file: BufferedReader, judge: bool, exam: bool, as_json: bool) -> None:
    """Give a verdict on each stop in a JSON Lines file.

    FILE may be - for standard input. Each line has an id, and any of: user, text, stop_reason,
    error, headers, provider, at, zone. A bad line is reported, and makes the exit code 1.
    The verdicts are JSON Lines, with or without --json.
    """
    if (
        exam
        and click.get_current_context().get_parameter_source("file") is ParameterSource.COMMANDLINE
    ):
        raise click.UsageError("--exam takes no FILE.")
    logs.configure()
    settings, chain, bad = config_here("").settings, build_chain(), []
    if (judge or exam) and not (chain.judge or (settings.judge.url and settings.judge.model)):
        option = "--exam" if exam else "--judge"
        raise Problem(f"{option} needs judge.url and judge.model in {paths.config_file()}")
    complete = partial(endpoint.complete, config=paths.config_file())

    def ask(evidence: Evidence) -> Judged:
        return trio.run(consult, evidence, chain.judge, complete)

    if exam:
        sit(settings, chain, ask, as_json)
        return

    def complain(number: int, fault: str) -> None:
        bad.append(number)
        click.echo(f"heeler: line {number}: {one_line(fault)}", err=True)

    for number, fields in json_lines.objects(file, complain):
        try:
            line = msgspec.convert(
                {k: v for k, v in repaired(fields).items() if v is not None}, Line
            )
            here = examine(_recorded(line), settings, chain, line.zone)
        except ValueError as error:
            complain(number, str(error))
            continue
        finding, phase = here.state.finding, here.state.phase
        if judge and isinstance(phase, Judging):
            judged = ask(here.evidence(phase.stop))
            finding = judged.finding or finding
            if judged.failure:
                complain(number, f"the judge gave no verdict: {judged.detail}")
        click.echo(json.dumps(_answer(line, finding)))
    if bad:
        raise click.exceptions.Exit(1)


def _recorded(line: Line) -> RecordedStop:
    try:
        zone = ZoneInfo(line.zone) if line.zone else zone_of("")
    except (KeyError, ValueError, OSError):
        raise ValueError(f"zone {line.zone!r} is not a name such as Europe/Berlin") from None
    try:
        at = datetime.fromisoformat(line.at) if line.at else datetime.now(UTC)
    except ValueError:
        raise ValueError(f"at {line.at!r} is not a time such as 2030-01-31T07:00:00Z") from None
    stop = Stop(
        id=str(line.id),
        reason=line.stop_reason,
        text=line.text,
        error=line.error,
        headers={name: str(value) for name, value in line.headers.items()},
        model=Model(line.provider),
        at=at.replace(tzinfo=at.tzinfo or zone).timestamp(),
    )
    return RecordedStop(stop, line.user)


def _answer(line: Line, finding: Finding) -> dict[str, Any]:
    resume_at = finding.resume_at and datetime.fromtimestamp(math.floor(finding.resume_at), UTC)
    return {
        "id": line.id,
        "verdict": finding.verdict,
        "cause": finding.cause or None,
        "resume_at": f"{resume_at:%Y-%m-%dT%H:%M:%SZ}" if resume_at else None,
        "reason": finding.reason,
    }
