"""`heeler status`."""

import click

from supervisor.cli import sessions


@click.command()
@sessions.json_option
def status(as_json: bool) -> None:
    """List the sessions, those that need you first."""
    world = sessions.recent()
    if as_json:
        world.sessions.sort(key=sessions.urgency)
        sessions.print_json(
            {"daemon": world.daemon, "problems": world.problems, "sessions": world.sessions}
        )
        return
    from supervisor.cli import status_table  # rich would double the time that --json takes

    status_table.show_world(world)
