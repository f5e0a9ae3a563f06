"""`heeler run`."""

import contextlib
import os
import sys
import threading
import time
import uuid
from datetime import UTC, datetime
from typing import NoReturn

import click

from actors.standing.exit_codes import UNSUPERVISED, leftover, unsupervised
from supervisor import hosts, paths
from supervisor.cli import sessions
from supervisor.cli.config import config_here
from supervisor.config.options import options_layer, parse_until
from supervisor.hosts.host import Host, Launch
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.runs import process
from supervisor.runs.attachment import Proof
from supervisor.runs.follower import Follower

EPILOG = """\b
A headless run exits 0 only if nothing is left over. Otherwise:
  10 needs you     11 gave up      12 quota
  13 failed check  14 abandoned    15 not supervised

\b
Examples:
  heeler run pi
  heeler run --check "pytest -q" --wait 8h pi -p "Fix the parser" && git push
"""


@click.command(
    epilog=EPILOG,
    context_settings={"allow_interspersed_args": False, "auto_envvar_prefix": "HEELER"},
)
@click.option("--name", help="What to call the session.")
@click.option("--check", metavar="COMMAND", help="Must pass for a task to count as verified.")
@click.option("--approval", type=click.Choice(["ask", "none"]), help="Whether plans need your yes.")
@click.option("--wait", metavar="DURATION", help="The longest a headless run waits, such as 8h.")
@click.option("--until", metavar="TIME", help="Start nothing after this time, such as 07:00.")
@click.option("--max-tokens", metavar="N", help="Stop once the session has used this many tokens.")
@click.option("--max-cost", metavar="USD", help="Stop once the session has cost this much.")
@click.option("--gate/--no-gate", default=None, help="Block tools until there is a plan.")
@click.option("--unstall/--no-unstall", default=None, help="Recover from stalls.")
@click.option("--shadow/--no-shadow", default=None, help="Decide and record, but send nothing.")
@click.argument("agent", type=click.Choice(hosts.NAMES))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(agent: str, arguments: tuple[str, ...], **options: str | bool | None) -> None:
    """Run one agent under supervision.

    Everything after AGENT goes to the agent. Each option is also an environment variable:
    --wait is HEELER_WAIT.
    """
    os.environ.update({f"HEELER_{k.upper()}": str(v) for k, v in options.items() if v is not None})
    _prepare_environment()
    host, words = hosts.load(agent), list(arguments)
    if os.environ.get("HEELER") == "off":
        process.become(_launch(host, words).command)
    needs_approval = _read_configuration(agent)
    if too_old := host.too_old():
        _refuse(too_old.line)
    launch = _launch(host, words)
    if not launch.session:
        process.become(launch.command)

    faults = host.switched_off(words)
    proof = Proof(agent, faults, needs_approval=needs_approval)
    if needs_approval and (faults or (launch.rehearsal and not proof.rehearse(launch.rehearsal))):
        proof.discard()
        _refuse(f"not started, as plans need your approval, and {proof.absence}")
    if launch.headless:
        sys.exit(_run_headless(launch, proof))
    process.leave_watcher(proof, os.environ["HEELER_RUN"])
    process.become(launch.command)


def _launch(host: Host, arguments: list[str]) -> Launch:
    launch = host.launch(arguments)
    os.environ.update(launch.environment)
    return launch


def _read_configuration(agent: str) -> bool:
    """Returns whether plans need approval."""
    config = config_here(agent)
    if config.file.faults:
        raise Problem(f"{config.file.faults[0]}; nothing was started")
    if os.environ.get("HEELER_APPROVAL") == "ask" and not config.settings.gate.enabled:
        raise Problem("--approval ask needs the gate, so it can't go with --no-gate")
    if config.settings.budget.max_cost and not hosts.load(agent).reports_cost:
        raise Problem(f"{agent} reports no cost, so a cap on cost can't be kept; use --max-tokens")
    if config.settings.budget.max_cost or config.settings.budget.max_tokens:
        sessions.require_caps()
    if needs_approval := config.settings.gate.needs_approval:
        # The adapter then keeps tools blocked even if it never reaches a daemon.
        os.environ["HEELER_APPROVAL"] = "ask"
    return needs_approval


def _refuse(reason: str) -> NoReturn:
    _say(reason)
    sys.exit(UNSUPERVISED)


def _prepare_environment() -> None:
    given = options_layer(os.environ)
    if problems := [*given.faults, *(problem.rpartition("; ")[0] for problem in given.problems)]:
        raise Problem(problems[0])
    if until := os.environ.get("HEELER_UNTIL"):
        try:
            moment = datetime.fromtimestamp(parse_until(until, time.time()), UTC)
        except ValueError as error:
            raise Problem(f"--until: {error}") from None
        os.environ["HEELER_UNTIL"] = moment.isoformat()
    paths.require_own(socket := paths.socket_file())
    os.environ.update(
        HEELER_SOCKET=str(socket), HEELER_COMMAND=paths.executable(), HEELER_RUN=str(uuid.uuid4())
    )


def _run_headless(launch: Launch, proof: Proof) -> int:
    follower, interrupted = Follower(os.environ["HEELER_RUN"]), threading.Event()
    try:
        code = process.run_headless(launch.command, proof, follower, interrupted)
        loaded = proof.checked_in()
    finally:
        proof.discard()
    summary, seen_to_end = follower.last_word()
    if summary:
        if interrupted.is_set():  # the human's own Ctrl-C is nothing to tell them about later
            with contextlib.suppress(Problem):
                sessions.order(summary, "dismiss")
        ending = leftover(summary, seen_to_end=seen_to_end)
        for title in summary["dropped"]:
            _say(f"a new plan dropped this open item: {title}")
    else:
        ending = unsupervised("the run never reached heeler's daemon" if loaded else proof.absence)
    if proof.ended_agent:
        code = 0
    if code < 0:
        return 128 - code
    if ending is None or (code and not ending.explains_failure):
        return code
    _say(f"exit {ending.code}: {ending.reason}")
    return ending.code


def _say(text: str) -> None:
    click.echo(f"heeler: {one_line(text)}", err=True)
