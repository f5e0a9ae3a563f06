"""`heeler top`."""

import sys

import click

from supervisor.problem import Problem


@click.command()
def top() -> None:
    """Watch the sessions live; reply, approve and pause."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("top needs a terminal; `heeler status` works in a pipe")
    from supervisor.cli.top_screen import Top  # Textual is slow to import

    Top().run()
