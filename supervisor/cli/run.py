"""`heeler run`."""

import os
import secrets
import select
import stat
import sys
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click
from msgspec.structs import replace

from actors.standing.exit_codes import UNSUPERVISED
from supervisor import hosts, paths
from supervisor.cli import sessions
from supervisor.cli.agent_name import AgentName
from supervisor.cli.config import config_here
from supervisor.config.options import (
    KEEPER,
    PROXIED,
    RUN_VARIABLES,
    SUBMITTED,
    options_layer,
    parse_until,
)
from supervisor.hosts.host import Host
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.runs import environment, opening, process, spawn, worktree
from supervisor.runs.folder import Folder, Recipe
from supervisor.runs.keeper import Keeper, Start, say

# A pipe that the caller merely left open must not keep `--detach` from returning.
INPUT_SECONDS = 3
EPILOG = """\b
A headless run exits 0 only if nothing is left over. Otherwise:
  10 needs you     11 gave up      12 quota
  13 failed check  14 abandoned    15 not supervised

\b
Examples:
  heeler run pi
  heeler run --check "pytest -q" --wait 8h pi -p "Fix the parser" && git push
  heeler run --detach --worktree --name dates claude -p "Fix the date parser"
  heeler run --detach --after dates codex exec "Document it"
  heeler run acp --prompt "Fix the parser" -- gemini --acp --yolo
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
@click.option("--detach", is_flag=True, help="Queue a headless run, and return at once.")
@click.option("--after", metavar="NAME", help="Start in that run's folder once it has succeeded.")
@click.option("--worktree", is_flag=True, help="Work in a new git worktree, on heeler/NAME.")
@click.option("--revive/--no-revive", default=None, help="Reopen a headless agent that crashes.")
@click.argument("agent", type=AgentName(acp=True), metavar="AGENT")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(
    agent: str,
    arguments: tuple[str, ...],
    detach: bool,
    after: str | None,
    worktree: bool,
    revive: bool | None,
    **options: str | bool | None,
) -> None:
    """Run one agent under supervision.

    AGENT is pi, claude, codex, opencode, copilot or qwen, and everything after it goes to the
    agent. Or it is acp, for any agent that speaks the Agent Client Protocol. Each option is also
    an environment variable: --wait is HEELER_WAIT.
    """
    if after and (worktree or not detach):
        raise click.UsageError("--after goes with --detach, and uses that run's own worktree.")
    os.environ.update({f"HEELER_{k.upper()}": str(v) for k, v in options.items() if v is not None})
    _prepare_environment()
    host, words = hosts.load(agent), list(arguments)
    if os.environ.get("HEELER") == "off":
        if detach or worktree:
            raise Problem("HEELER=off switches off what --detach and --worktree need")
        process.become(opening.launch_of(host, words).command)
    recipe = Recipe(os.environ["HEELER_RUN"], agent, "", [], {}, detached=detach)
    recipe = replace(recipe, revive=detach if revive is None else revive)
    if detach or worktree:
        _choose_name(agent)
    if detach:
        sessions.require_current_daemon("queue a run")
    if after:
        earlier = sessions.newest_run(after)
        os.chdir(Folder(earlier["run"]).recipe().cwd)
        recipe = replace(recipe, after=(earlier["run"], after))
    _read_configuration(agent)
    try:
        if detach or worktree or revive:
            _require_fit(host, words, headless=bool(detach or revive))
        if worktree:
            _enter_worktree()
        (_submit if detach else _run_here)(host, words, recipe)
    except opening.Unsupervised as problem:
        say(str(problem))
        sys.exit(UNSUPERVISED)


def _run_here(host: Host, words: list[str], recipe: Recipe) -> None:
    os.environ[KEEPER] = recipe.run
    recipe, variables = _completed(recipe, host, words), dict(os.environ)
    launch, proof = prepared = opening.prepare(host, words)
    if proof is None:
        process.become(launch.command)
    folder = Folder(recipe.run)
    with suppress(OSError):  # the run can go on without, and only a later reopening can't
        folder.create(replace(recipe, headless=launch.headless))
        if launch.headless:
            folder.lock()
    if launch.headless:
        sys.exit(Keeper(recipe, words, variables).keep(Start(prepared)))
    folder.started(os.getpid())
    process.leave_watcher(proof, recipe.run)
    process.become(launch.command)


def _submit(host: Host, words: list[str], recipe: Recipe) -> None:
    os.environ.update({KEEPER: recipe.run, SUBMITTED: f"{time.time():.6f}"})
    os.environ.setdefault("HEELER_WAIT", "8d")  # nobody is waiting for it to exit
    folder, name = Folder(recipe.run), os.environ["HEELER_NAME"]
    folder.create(_completed(recipe, host, words))
    if stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFREG):
        if select.select([0], [], [], INPUT_SECONDS)[0]:
            folder.keep_input(sys.stdin.buffer)
        else:
            say(f"nothing came on standard input in {INPUT_SECONDS} s, so the agent gets none")
    if spawn.keeper(folder, spawn.Errand(words)).refused:
        raise Problem(f"the daemon did not take the run: {folder.printed()}")
    click.echo(one_line(name))


def _completed(recipe: Recipe, host: Host, words: list[str]) -> Recipe:
    stored = host.without_keys(words)
    return replace(
        recipe,
        cwd=str(Path.cwd()),
        arguments=stored,
        withheld=stored != words,
        options={name: os.environ[name] for name in RUN_VARIABLES if name in os.environ},
        variables=environment.decisive(os.environ),
    )


def _require_fit(host: Host, words: list[str], *, headless: bool) -> None:
    """Before a worktree is made or a run is queued."""
    if too_old := host.too_old():
        raise opening.Unsupervised(too_old.line)
    launch = host.launch(words)
    if not launch.session:
        raise Problem(f"that {host.name} command starts no session")
    if headless and not launch.headless:
        raise Problem("--detach and --revive need a headless command, such as `pi -p TEXT`")


def _choose_name(agent: str) -> None:
    name = os.environ["HEELER_NAME"] = os.getenv("HEELER_NAME") or f"{agent}-{secrets.token_hex(2)}"
    for folder in Folder.open_ones():
        with suppress(Problem):
            if folder.recipe().options.get("HEELER_NAME") == name:
                break
    else:
        return
    raise Problem(f"the name {name} is in use by a run that has not ended")


def _enter_worktree() -> None:
    os.chdir(place := worktree.create(os.environ["HEELER_NAME"]))
    os.environ["PWD"] = str(place)
    say(f"working in {place}")


def _read_configuration(agent: str) -> None:
    config, host = config_here(agent), hosts.load(agent)
    if config.file.faults:
        raise Problem(f"{config.file.faults[0]}; nothing was started")
    if os.environ.get("HEELER_APPROVAL") == "ask" and not config.settings.gate.enabled:
        raise Problem("--approval ask needs the gate, so it can't go with --no-gate")
    host.require_enforceable(config.settings)
    if config.settings.budget.max_cost or config.settings.budget.max_tokens:
        sessions.require_current_daemon("keep a cap")
    if config.settings.gate.needs_approval:
        # The adapter then keeps tools blocked even if it never reaches a daemon.
        os.environ["HEELER_APPROVAL"] = "ask"


def _prepare_environment() -> None:
    # An agent that this one starts must not take these for its own.
    for name in ("DETACH", "AFTER", "WORKTREE", "REVIVE"):
        os.environ.pop(f"HEELER_{name}", None)
    for name in (KEEPER, SUBMITTED):
        os.environ.pop(name, None)
    if os.environ.pop(PROXIED, None):
        os.environ.pop("HEELER", None)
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
