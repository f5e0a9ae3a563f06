"""`heeler install` and `heeler uninstall`."""

import click

from supervisor import hosts
from supervisor.cli.agent_name import AgentName
from supervisor.hosts.install.changes import Changes
from supervisor.plain import plain
from supervisor.problem import Problem

agent_argument = click.argument("agent", type=AgentName(), metavar="AGENT")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes; make none.")


@click.command()
@agent_argument
@click.option("--replace", is_flag=True, help="Switch off extensions that do the same job.")
@dry_run_option
def install(agent: str, replace: bool, dry_run: bool) -> None:
    """Supervise an agent whenever it runs.

    AGENT is pi, claude, codex, opencode, copilot or qwen.
    """
    host = hosts.load(agent)
    if too_old := host.too_old():
        raise Problem(too_old.line)
    changes = host.install(replace=replace)
    changes.remarks += [f"Warning: {fault.line}" for fault in host.switched_off([])]
    carry_out(changes, dry_run, f"Installed for {agent}.", f"Already installed for {agent}.")


@click.command()
@agent_argument
@dry_run_option
def uninstall(agent: str, dry_run: bool) -> None:
    """Undo `heeler install`."""
    changes = hosts.load(agent).uninstall()
    carry_out(changes, dry_run, f"Uninstalled for {agent}.", f"Not installed for {agent}.")


def carry_out(changes: Changes, dry_run: bool, done: str, unneeded: str) -> None:
    if dry_run:
        click.echo(plain("\n".join(changes.describe(diffs=True))) or unneeded)
        return
    changes.apply()
    click.echo("\n".join([done if changes.files else unneeded, *changes.remarks]))
