"""`heeler acp`."""

import os

import click

from supervisor import hosts
from supervisor.cli.config import config_here
from supervisor.hosts.acp import editor
from supervisor.hosts.acp.host import located
from supervisor.runs import process
from supervisor.wire import autostart

EPILOG = """\b
Examples:
  heeler acp -- gemini --acp
  heeler acp -- opencode acp
"""


@click.command(epilog=EPILOG, context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def acp(command: tuple[str, ...]) -> None:
    """Supervise an agent that an editor starts.

    Have the editor run this in place of COMMAND, which speaks the Agent Client Protocol.
    """
    words = located(list(command))
    if os.environ.get("HEELER") == "off":
        process.become(words)
    config = config_here(hosts.ACP)
    hosts.load(hosts.ACP).require_enforceable(config.settings)
    autostart.try_daemon()
    editor.serve(words)
