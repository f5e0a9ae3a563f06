"""`heeler adapter`: what an agent's own configuration runs. It is not for people."""

import sys

import click

from supervisor import hosts
from supervisor.cli.agent_name import AgentName


@click.command(hidden=True, context_settings={"allow_interspersed_args": False})
@click.argument("agent", type=AgentName(acp=True))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def adapter(agent: str, arguments: tuple[str, ...]) -> None:
    sys.exit(hosts.load(agent).adapter(list(arguments)))
