"""Copies a JavaScript adapter into an agent's folder, so that it works wherever heeler goes."""

from pathlib import Path

from supervisor import paths
from supervisor.hosts.install.changes import Changes

HOSTS = Path(__file__).parents[1]
# Tells the copy which `heeler` starts the daemon.
COMMAND_FILE = "command.txt"
# What both kits read.
DATA = ("*.json", "*.sh")


def add(changes: Changes, agent: str, folder: Path) -> None:
    sources = [path for pattern in (*DATA, *_code(agent)) for path in HOSTS.glob(pattern)]
    wanted = {folder / source.relative_to(HOSTS): source for source in sorted(sources)}
    for target, source in wanted.items():
        changes.write(target, source.read_bytes())
    for outdated in {path for code in _code(agent) for path in folder.glob(code)} - set(wanted):
        changes.remove(outdated)
    changes.write(folder / COMMAND_FILE, paths.executable() + "\n")


def remove(changes: Changes, agent: str, folder: Path, *more: str) -> None:
    """Only heeler's own files: the copy, and those that match the patterns in `more`."""
    if not (folder / COMMAND_FILE).is_file():
        return
    data = (source.name for pattern in DATA for source in HOSTS.glob(pattern))
    for pattern in (COMMAND_FILE, *data, *_code(agent), *more):
        for path in sorted(folder.glob(pattern)):
            changes.remove(path)
    for path in (*sorted(folder.rglob("*"), reverse=True), folder):
        changes.remove_if_empty(path)


def _code(agent: str) -> tuple[str, ...]:
    """An agent with several major versions has a folder for what is special to each."""
    # Version 0.1.0 called the kit's folder `javascript`, and its copies have to be removed too.
    return "kit/*.mjs", "javascript/*.mjs", f"{agent}/*.mjs", f"{agent}/v[0-9]/*.mjs"
