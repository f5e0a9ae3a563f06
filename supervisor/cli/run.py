"""`heeler run`."""

import os
import signal
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime

import click

from actors.settings import Settings
from supervisor import hosts, paths
from supervisor.cli import sessions
from supervisor.cli.config import config_here
from supervisor.cli.exit_codes import leftover
from supervisor.config.options import options_layer, parse_until
from supervisor.plain import one_line
from supervisor.problem import Problem

EPILOG = """\b
A headless run exits 0 only if nothing is left over. Otherwise:
  10 needs you     11 gave up      12 quota
  13 failed check  14 abandoned    15 supervision was lost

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
    settings = config_here(agent).settings
    if settings.gate.enabled and settings.gate.approval == "ask":
        # The adapter then keeps tools blocked even if it never reaches a daemon.
        os.environ["HEELER_APPROVAL"] = "ask"
    launch = hosts.load(agent).launch(list(arguments))
    os.environ.update(launch.environment)
    if not launch.headless or os.environ.get("HEELER") == "off":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
        os.execv(launch.command[0], launch.command)
    sys.exit(_run_headless(launch.command, settings))


def _prepare_environment() -> None:
    if problems := options_layer(os.environ).problems:
        raise Problem(problems[0].rpartition("; ")[0])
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


def _run_headless(command: list[str], settings: Settings) -> int:
    started = time.time()
    agent = subprocess.Popen(command)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda received, _: agent.send_signal(received))
    code = agent.wait()
    if code < 0:
        return 128 - code
    ours = [s for s in sessions.gather(started).sessions if s["run"] == os.environ["HEELER_RUN"]]
    ending = leftover(max(ours, key=lambda s: s["updated"], default=None), settings)
    if ending is None or (code and not ending.explains_failure):
        return code
    click.echo(f"heeler: exit {ending.code}: {one_line(ending.reason)}", err=True)
    return ending.code
