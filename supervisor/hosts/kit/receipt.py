"""How an adapter tells `heeler run` that it has loaded, before any session and without a daemon.

`heeler run` names an empty file in HEELER_RECEIPT, and the adapter writes to it. The JavaScript
adapters do the same in `checkIn`.
"""

import contextlib
import os
from pathlib import Path

VARIABLE = "HEELER_RECEIPT"


def is_awaited() -> bool:
    """False in an agent that has only inherited the variable, from one that has checked in."""
    path = Path(os.environ[VARIABLE])
    return path.parent.is_dir() and not path.exists()


def check_in() -> None:
    if name := os.environ.get(VARIABLE):
        with contextlib.suppress(OSError), Path(name).open("a") as file:
            file.write("loaded\n")
