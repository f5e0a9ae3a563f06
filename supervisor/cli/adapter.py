"""`heeler adapter`: what an agent's own configuration runs. It is not for people."""

import sys

import click

from supervisor import hosts


@click.command(hidden=True, context_settings={"allow_interspersed_args": False})
@click.argument("agent", type=click.Choice(hosts.NAMES))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def adapter(agent: str, arguments: tuple[str, ...]) -> None:
    sys.exit(hosts.load(agent).adapter(list(arguments)))
