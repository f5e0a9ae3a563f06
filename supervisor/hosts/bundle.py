"""Copies a JavaScript adapter into an agent's folder, so that it works wherever heeler goes."""

from pathlib import Path

from supervisor import paths
from supervisor.hosts.changes import Changes

HOSTS = Path(__file__).parent
# Tells the copy which `heeler` starts the daemon.
COMMAND_FILE = "command.txt"


def add(changes: Changes, agent: str, folder: Path) -> None:
    sources = [
        *HOSTS.glob("*.json"),
        *HOSTS.glob("javascript/*.mjs"),
        *HOSTS.glob(f"{agent}/*.mjs"),
    ]
    wanted = {folder / source.relative_to(HOSTS): source for source in sorted(sources)}
    for target, source in wanted.items():
        changes.write(target, source.read_bytes())
    for outdated in set(folder.glob("*/*.mjs")) - set(wanted):
        changes.remove(outdated)
    changes.write(folder / COMMAND_FILE, paths.executable() + "\n")


def remove(changes: Changes, folder: Path) -> None:
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir():
            changes.remove_if_empty(path)
        else:
            changes.remove(path)
    changes.remove_if_empty(folder)
