"""Asks an agent's own command line a question that it answers in JSON."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from supervisor.plain import one_line
from supervisor.problem import Problem

PATIENCE_SECONDS = 60


def ask_agent(command: list[str], cwd: str | None = None) -> Any:
    """Raises a Problem, with the agent's own words if it has any."""
    name = f"`{' '.join([Path(command[0]).name, *command[1:3]])}`"
    # Some agents exit before a pipe has taken all their output.
    with tempfile.TemporaryFile() as output:
        try:
            ended = subprocess.run(
                command,
                cwd=cwd,
                env=os.environ | {"HEELER": "off"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                timeout=PATIENCE_SECONDS,
            )
            output.seek(0)
            if not ended.returncode:
                return json.load(output)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise Problem(f"{name} gave no answer: {error}") from None
        said = (ended.stderr or output.read()).decode(errors="replace")
    raise Problem(f"{name} failed: {one_line(said)[-300:]}")
