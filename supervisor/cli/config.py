"""`heeler config` and `heeler schema`."""

import json
import os
import time
from pathlib import Path

import click

from actors.messages.agent import Agent
from supervisor import hosts, paths
from supervisor.cli import sessions
from supervisor.client.workspace import located
from supervisor.config.file import ConfigFile
from supervisor.config.session import Origin, SessionConfig
from supervisor.plain import one_line
from supervisor.wire import schema as protocol


def config_here(agent: str, folder: Path | None = None) -> SessionConfig:
    """What a session of this agent would get if it started now."""
    own_files = hosts.load(agent).own_files() if agent in hosts.NAMES else ()
    where = located(Agent(agent, str(folder or Path.cwd())))
    return SessionConfig(
        ConfigFile(paths.config_file()),
        hosts.read_settings,
        Origin(where, dict(os.environ), time.time()),
        own_files,
    )


@click.command()
@click.option("--agent", default=hosts.NAMES[0], show_default=True, help="As this agent sees it.")
@click.option(
    "--project", type=click.Path(file_okay=False, path_type=Path), help="As seen from this folder."
)
@sessions.json_option
def config(agent: str, project: Path | None, as_json: bool) -> None:
    """Show the effective settings and where each came from."""
    resolved = config_here(agent, project)
    values = resolved.values()
    if as_json:
        settings = {key: {"value": v.value, "source": v.source} for key, v in values.items()}
        file = str(resolved.file.path)
        sessions.print_json({"file": file, "settings": settings, "problems": resolved.problems})
        return
    missing = "" if resolved.file.stamp else " (not found)"
    click.echo(f"# {one_line(str(resolved.file.path))}{missing}")
    section = ""
    for key, value in values.items():
        if not key.startswith(f"{section}."):
            section = key.partition(".")[0]
            click.echo(f"\n[{section}]")
        shown = (
            int(value.value) if type(value.value) is float and value.value % 1 == 0 else value.value
        )
        line = f"{key.partition('.')[2]} = {json.dumps(shown, ensure_ascii=False)}"
        click.echo(f"{line:<44}  # {one_line(value.source)}")
    for problem in resolved.problems:
        click.echo(f"heeler: {one_line(problem)}", err=True)


@click.command()
def schema() -> None:
    """Print the socket protocol as JSON Schema."""
    click.echo(json.dumps(protocol.schema(), indent=2))
