"""`heeler service`."""

import json

import click

from supervisor import paths
from supervisor.cli.daemon import stop_daemon
from supervisor.cli.sessions import json_option
from supervisor.hosts.install.changes import Changes
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.systemd import service as systemd

AUTOSTART = "Agents start the daemon themselves."
LINGERING = {
    True: "Lingering is on, so the daemon outlives your last logout.",
    False: "Lingering is off, so systemd stops the daemon when you last log out.\n"
    "For agents left running in tmux or over SSH: loginctl enable-linger",
}
ENVIRONMENT = (
    "The daemon no longer sees your shell's variables. If the judge's key is in one,\n"
    "use judge.key_file or the systemd credential judge-key."
)


@click.group()
def service() -> None:
    """Have systemd run the daemon."""


@service.command()
@click.option(
    "--at-boot/--on-demand",
    default=None,
    help="Start it at boot, so that it takes up detached runs; or only when an agent connects.",
)
def install(at_boot: bool | None) -> None:
    """Write the user units, and hand the daemon over to systemd."""
    try:
        systemd.require_installable()
    except systemd.NoManager as problem:
        raise Problem(f"{problem}. {AUTOSTART}") from None
    paths.require_own(paths.socket_file())
    fresh, changes = not systemd.installed(), Changes()
    for path, text in systemd.unit_files().items():
        changes.write(path, text)
    systemd.stop()  # while the manager still knows the socket that the old units named
    changes.apply()
    try:
        systemd.systemctl("enable", systemd.SOCKET)
        if at_boot is not None:
            systemd.systemctl("enable" if at_boot else "disable", systemd.SERVICE)
        systemd.systemctl("daemon-reload")
        took_over = stop_daemon()
        systemd.start()
    except Problem as problem:
        if not fresh:
            raise
        _remove_units()  # or agents would leave starting to a service that can't
        raise Problem(f"{problem}. The units were removed again") from None
    click.echo(one_line(f"Installed in {systemd.unit_folder()}, and running."))
    if took_over:
        click.echo("It took over from the running daemon; agents reattach by themselves.")
    if fresh:
        click.echo(ENVIRONMENT)
    click.echo(LINGERING[systemd.lingering()])


@service.command()
def uninstall() -> None:
    """Stop the service and remove the units."""
    if not systemd.installed():
        click.echo("The service is not installed.")
        return
    if _remove_units():
        click.echo("Uninstalled. The next agent starts a daemon, and running ones reattach to it.")
    else:
        click.echo("Removed the units. systemd is out of reach, so nothing was stopped.")


@service.command()
@json_option
def status(as_json: bool) -> None:
    """Show the state of the units, and any faults."""
    now, faults = systemd.status(), systemd.faults()
    if as_json:
        listed = [{"fault": fault, "fix": fix} for fault, fix in faults]
        click.echo(json.dumps(now._asdict() | {"faults": listed}))
        return
    if not now.installed:
        advice = "`heeler service install` hands that to systemd."
        click.echo(f"The service is not installed. {AUTOSTART}")
        click.echo(advice if now.manager else "systemd's user manager is out of reach.")
        return
    daemon = f", pid {now.pid}, restarts {now.restarts}" if now.pid else ""
    rows = [
        ("units", now.folder),
        ("socket", ", ".join(filter(None, (now.socket, now.listens_on)))),
        ("service", now.service + daemon),
        ("status", now.status_line),
        *(row for fault, fix in faults for row in (("fault", fault), ("fix", fix))),
    ]
    click.echo("\n".join(f"{name:<9}{one_line(text)}" for name, text in rows if text))
    click.echo(LINGERING[now.lingering])


def _remove_units() -> bool:
    """Returns whether the manager could be told."""
    folder, changes = systemd.unit_folder(), Changes()
    for unit in systemd.UNITS:
        changes.remove(folder / unit)
    try:
        systemd.stop()
    except systemd.NoManager:
        reachable = False
    else:
        reachable = True
    # What `systemctl disable` does, which needs a manager and a unit that is still there.
    for target, unit in zip(("sockets", "default"), systemd.UNITS, strict=True):
        (folder / f"{target}.target.wants" / unit).unlink(missing_ok=True)
        changes.remove_if_empty(folder / f"{target}.target.wants")
    changes.apply()
    if reachable:
        systemd.systemctl("daemon-reload")
    return reachable
