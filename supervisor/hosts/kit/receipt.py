"""How an adapter tells `heeler run` that it has loaded, before any session and without a daemon.

`heeler run` names an empty file in HEELER_RECEIPT, and the adapter writes to it. The JavaScript
adapters do the same in `checkIn`.
"""

import contextlib
import os
from pathlib import Path

VARIABLE = "HEELER_RECEIPT"


def is_for(agent: str) -> bool:
    """False in an agent that has only inherited the variable, from one that has checked in."""
    path = Path(os.environ[VARIABLE])
    try:
        return agent in path.read_text().split()
    except OSError:
        return path.parent.is_dir()


def check_in(agent: str = "") -> None:
    """`agent` names the agent's process, for an adapter that takes this one's place."""
    if name := os.environ.get(VARIABLE):
        with contextlib.suppress(OSError), Path(name).open("a") as file:
            file.write(f"loaded {agent}\n")
