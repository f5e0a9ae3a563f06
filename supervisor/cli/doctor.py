"""`heeler doctor`."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import psutil
import trio
from rich.text import Text

from actors.messages.chain import Evidence
from actors.messages.events import Stop
from actors.unstall.judge import consult
from supervisor import hosts, paths
from supervisor.cli import sessions, show
from supervisor.cli.config import config_here
from supervisor.durations import show_duration
from supervisor.hosts import versions
from supervisor.hosts.host import Fault, Host
from supervisor.journal import database, reader
from supervisor.judges import endpoint
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.systemd import service
from supervisor.version import VERSION
from supervisor.wire import control

SAMPLE = Stop("doctor", text="Done: the test passes.")
NETWORKED = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "afs", "9p", "ceph", "lustre"),
    *("gpfs", "beegfs", "fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.rclone"),
)


class Result(NamedTuple):
    finding: str
    # Empty if all is well.
    fix: str = ""


@click.command()
@sessions.json_option
def doctor(as_json: bool) -> None:
    """Check the installation, and say how to fix each fault."""
    checks = {"socket": _socket, "daemon": _daemon, "journal": _journal, "units": _units}
    checks |= {"config": _config, "judge": _judge}
    checks |= {name: partial(_agent, name) for name in hosts.names()}
    results = []
    for name, check in checks.items():
        try:
            results += [(name, result) for result in check()]
        except (Problem, OSError) as problem:
            results.append((name, Result(str(problem), "Fix that, and run `heeler doctor` again.")))
    if as_json:
        rows = [{"check": name, "ok": not r.fix, **r._asdict()} for name, r in results]
        sessions.print_json({"checks": rows})
    else:
        console = show.console()
        for name, result in results:
            mark = ("FAULT ", "bold red") if result.fix else ("ok    ", "green")
            console.print(Text.assemble(mark, f"{name:<9}{one_line(result.finding)}"))
            if result.fix:
                console.print(Text(f"      fix: {one_line(result.fix)}", "cyan"))
    if any(result.fix for _, result in results):
        raise click.exceptions.Exit(1)


def _socket() -> Iterator[Result]:
    path = paths.socket_file()
    paths.require_own(path)
    if path.exists() and not path.is_socket():
        yield Result(f"{path} is not a socket", "Move that file away.")
    elif path.exists() and path.stat().st_mode & 0o077:
        yield Result(f"{path} is open to other users", f"chmod 600 {path}")
    else:
        yield Result(str(path))


def _daemon() -> Iterator[Result]:
    try:
        with control.connect() as connection:
            status = connection.call("status")
    except control.NoDaemon:
        yield Result("not running; the next supervised agent starts it")
    except control.NotAnswering:
        yield Result("it does not answer", "heeler stop")
    else:
        if status["version"] != VERSION:
            yield Result(f"version {status['version']} is running, not {VERSION}", "heeler stop")
        else:
            yield Result(f"version {VERSION}, pid {status['pid']}")
        for crash in status.get("crashes", ()):
            yield Result(crash, "That is a bug. Report it, with the daemon's log.")
        for problem in status.get("notify_problems", ()):
            yield Result(problem, "Check [notify] in the config, then: heeler notify test")
        if status["journal_problem"]:
            fix = f"Check the disk space and permissions of {status['journal']}, then: heeler stop"
            yield Result(status["journal_problem"], fix)


def _journal() -> Iterator[Result]:
    path = paths.journal_file()
    if (kind := _file_system(path)) in NETWORKED:
        yield Result(
            f"{path} is on a network file system ({kind}), where SQLite's WAL does not work",
            "Run `heeler stop`. Then make the folder that holds it a link to one on a local disk, "
            "or set XDG_STATE_HOME to a local folder.",
        )
        return
    try:
        database.refuse_newer(path)
        damage = [row[0] for row in reader.query(path, "PRAGMA quick_check(1)") if row[0] != "ok"]
    except database.TooNew as problem:
        yield Result(str(problem), "Upgrade heeler.")
        return
    except Problem as problem:
        damage = [str(problem)]
    if damage:
        yield Result(damage[0], f"Run `heeler stop` and move {path} away; a new one is made.")
    else:
        yield Result(str(path) if path.exists() else "none yet")


def _file_system(path: Path) -> str:
    real = path.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
    # Of two at one place, such as an automounter and what it mounted, the later is on top.
    return max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""


def _units() -> Iterator[Result]:
    if not service.installed():
        yield Result("not installed; agents start the daemon themselves")
    else:
        yield from [Result(*fault) for fault in service.faults()] or [Result("installed")]


def _config() -> Iterator[Result]:
    problems = dict.fromkeys(p for agent in hosts.NAMES for p in config_here(agent).problems)
    fix = "Edit the file; `heeler config` lists every key."
    fine = str(paths.config_file()) if paths.config_file().exists() else "the defaults"
    yield from [Result(problem, fix) for problem in problems] or [Result(fine)]


def _judge() -> Iterator[Result]:
    settings = config_here("").settings
    if not (settings.judge.url and settings.judge.model):
        yield Result("the agent's own model, where the agent lends it")
        return
    complete = partial(endpoint.complete, config=paths.config_file())
    judged = trio.run(consult, Evidence(SAMPLE, "Run the test.", settings=settings), None, complete)
    if judged.finding:
        yield Result(f"{settings.judge.model} answers")
    else:
        yield Result(f"no verdict: {judged.detail}", "Check judge.url, judge.model and the key.")


def _agent(name: str) -> Iterator[Result]:
    host = hosts.load(name)
    if too_old := host.too_old():
        yield Result(*too_old)
    elif not host.installed():
        yield Result(f"adapter not installed; `heeler run {name}` needs none")
    elif host.install(replace=False).files:
        yield Result("the installed adapter is out of date", f"heeler install {name}")
    else:
        host.executable()
        faults = [*_switched_off_here(), *host.switched_off([]), *host.faults()]
        yield from [Result(*fault) for fault in faults] or [Result(_standing(host))]


def _switched_off_here() -> Iterator[Fault]:
    if os.environ.get("HEELER") == "off":
        yield Fault("HEELER=off switches the adapter off in this shell", "unset HEELER")


def _standing(host: Host) -> str:
    version = host.version()
    newest = host.series_of(version).newest
    untested = (
        f" (tested up to {newest})" if versions.parse(version) > versions.parse(newest) else ""
    )
    try:
        last = reader.last_attached(paths.journal_file(), host.name)
    except Problem:  # the journal's own check reports that
        last = None
    seen = f"last attached {show_duration(time.time() - last)} ago" if last else "not yet attached"
    return f"installed for {version or 'a version it does not state'}{untested}; {seen}"
