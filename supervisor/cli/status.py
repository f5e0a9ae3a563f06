"""`heeler status`."""

import click

from supervisor.cli import sessions


@click.command()
@sessions.json_option
def status(as_json: bool) -> None:
    """List the sessions, those that need you first."""
    overview = sessions.recent()
    windows = sessions.windows(overview)
    if as_json:
        overview.sessions.sort(key=sessions.urgency)
        sessions.print_json(
            {
                "daemon": overview.daemon,
                "problems": overview.problems,
                "sessions": overview.sessions,
                "windows": windows,
            }
        )
        return
    from supervisor.cli import status_table  # rich would double the time that --json takes

    status_table.show_overview(overview, windows)
