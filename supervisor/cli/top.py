"""`heeler top`."""

import sys
from itertools import chain

import click

from supervisor.cli import sessions
from supervisor.problem import Problem
from supervisor.wire import control


@click.command()
@sessions.json_option
def top(as_json: bool) -> None:
    """Watch the sessions live; reply, approve and pause.

    With --json, print each attached session as a line, and again whenever it changes.
    """
    if as_json:
        with control.connect() as connection:
            for summary in chain(connection.call("watch")["sessions"], connection.pushed()):
                sessions.print_json(summary)
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("top needs a terminal; `heeler status` works in a pipe")
    from supervisor.cli.top_screen import Top  # Textual is slow to import

    Top().run()
