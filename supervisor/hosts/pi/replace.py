"""Switches pi-task-orientation and pi-unstall off in pi's settings, and on again."""

import re
from pathlib import Path
from typing import Any

from supervisor.hosts.install import json_file
from supervisor.hosts.install.changes import Changes

# The last part of a package's source or an extension's path, with or without a version or suffix.
THE_TWO = re.compile(
    r"(?:^|[/:])(?:pi-)?(?:task-orientation|unstall)(?:\.git|\.m?[jt]s)?(?:[@#][^/]*)?"
    r"(?:/index\.[jt]s)?/?$"
)
# What was changed, as [list, entry before or null, entry after], kept with the adapter.
RECORD = "replaced.json"

Swap = tuple[str, Any, Any]


def find(agent_folder: Path) -> list[Swap]:
    """The edits that would switch off each copy that is on."""
    settings = json_file.read(agent_folder / "settings.json")
    swaps: list[Swap] = []
    for entry in _entries(settings, "packages"):
        package = entry if isinstance(entry, dict) else {"source": entry}
        if THE_TWO.search(str(package.get("source"))) and package.get("extensions") != []:
            swaps.append(("packages", entry, package | {"extensions": []}))
    listed = _entries(settings, "extensions")
    for entry in listed:
        if isinstance(entry, str) and entry[:1] not in "-!" and THE_TWO.search(entry):
            swaps.append(("extensions", entry, f"-{entry.removeprefix('+')}"))
    for path in sorted((agent_folder / "extensions").glob("*")):
        pattern = f"!extensions/{path.name}" + ("/**" if path.is_dir() else "")
        if THE_TWO.search(path.name) and pattern not in listed:
            swaps.append(("extensions", None, pattern))
    return swaps


def disable(changes: Changes, agent_folder: Path, adapter_folder: Path) -> None:
    if swaps := find(agent_folder):
        earlier = json_file.read(adapter_folder / RECORD).get("swaps", [])
        json_file.write(changes, adapter_folder / RECORD, {"swaps": [*earlier, *swaps]})
        _apply(changes, agent_folder / "settings.json", swaps)
        changes.remarks.append("The old extensions are off. `heeler uninstall pi` restores them.")


def restore(changes: Changes, agent_folder: Path, adapter_folder: Path) -> None:
    if swaps := json_file.read(adapter_folder / RECORD).get("swaps"):
        undo = [(name, after, before) for name, before, after in reversed(swaps)]
        _apply(changes, agent_folder / "settings.json", undo)
        changes.remarks.append("The extensions that heeler replaced are on again.")


def _apply(changes: Changes, path: Path, swaps: list[Swap]) -> None:
    """An entry that the user has changed in the meantime is left as they have it."""
    settings = json_file.read(path)
    for name, old, new in swaps:
        entries = _entries(settings, name)
        if old is None:
            entries.append(new)
        elif old in entries:
            index = entries.index(old)
            entries[index : index + 1] = [] if new is None else [new]
        settings[name] = entries
        if not entries:
            del settings[name]
    json_file.write(changes, path, settings)


def _entries(settings: dict[str, Any], name: str) -> list[Any]:
    entries = settings.get(name)
    return entries if isinstance(entries, list) else []
