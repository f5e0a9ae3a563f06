"""Starts keepers that outlive whoever started them. No prompt is ever on their command line."""

import json
import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from actors.messages.effects import Reply
from actors.messages.events import Command
from supervisor import paths
from supervisor.problem import Problem
from supervisor.runs import environment
from supervisor.runs.folder import Folder
from supervisor.systemd import service

SYSTEMD_RUN = ["systemd-run", "--user", "--quiet", "--collect", "--no-ask-password"]


class Errand(Struct, frozen=True):
    """What a new keeper is told on its standard input."""

    # The first start's words, with any key that its recipe leaves out.
    arguments: list[str] | None = None
    # An order of the human's, and the session that it is for.
    session: str = ""
    command: Command | None = None


def keeper(folder: Folder, errand: Errand, variables: Mapping[str, str] = os.environ) -> Reply:
    """Returns once the daemon has the run, with its answer to the errand's command."""
    command = [paths.executable(), "keep", folder.run]
    # A scope keeps the variables in memory, where a service would write them to its unit. Without
    # lingering the user manager ends at the last logout, and a plain process is the safer.
    in_manager = service.lingering() or "INVOCATION_ID" in os.environ
    scoped = [[*SYSTEMD_RUN, "--scope", *command]] if in_manager and service.has_manager() else []
    for attempt in (*scoped, command):
        with folder.open_output() as output, suppress(OSError):
            process = subprocess.Popen(
                attempt,
                cwd="/",
                env=environment.without_a_run(variables),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                start_new_session=True,
            )
            assert process.stdin and process.stdout
            with process.stdout:
                with process.stdin:
                    process.stdin.write(json.dumps(msgspec.to_builtins(errand)).encode())
                if line := process.stdout.readline():
                    return msgspec.json.decode(line, type=Reply)
    said = folder.printed().strip().rpartition("\n")[2]
    raise Problem(f"the run's keeper did not start: {said}")


def keepers_of_open_runs() -> None:
    """In turn, so that they join the queue in their old order."""
    variables = environment.of_a_fresh_login()
    for folder in Folder.open_ones():
        if not folder.keeper:
            with suppress(Problem, OSError):  # it is in the inbox as lost, and the others go on
                keeper(folder, Errand(), variables)


def keeper_for_errand(folder: Folder) -> None:
    """The daemon has left the errand in the folder, and looks there for the reply."""
    errand = msgspec.json.decode(folder.take("errand"), type=Errand)
    try:
        reply = keeper(folder, errand, environment.of_a_fresh_login())
    except Problem as problem:
        reply = Reply(text=str(problem), refused=True)
    folder.leave("reply", msgspec.json.encode(reply))


def command_from_daemon(job: str, *arguments: str) -> list[str]:
    """`heeler keep`, waited for. A child of the daemon's hardened unit could not run an agent."""
    command = [paths.executable(), "keep", *arguments]
    if not service.runs_this_process():
        return command
    places = {
        "HEELER_SOCKET": paths.socket_file(),
        "XDG_STATE_HOME": paths.state_folder().parent,
        "XDG_CONFIG_HOME": paths.config_file().parent.parent,
    }
    settings = [f"--setenv={name}={value}" for name, value in places.items()]
    # Should a keeper get no scope of its own, it must outlive this unit.
    return [
        *SYSTEMD_RUN,
        f"--unit=heeler-{job}",
        "--service-type=oneshot",
        "--property=KillMode=process",
        *settings,
        *command,
    ]
