"""The user's config.toml, read again whenever it changes."""

import contextlib
import errno
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tomli
from msgspec import Struct

from actors.messages.agent import Agent
from supervisor.config.layers import DAEMON_SECTIONS, DaemonSettings, Layer, build, effective, layer
from supervisor.paths import replace_privately
from supervisor.problem import Problem

UNREADABLE = (OSError, ValueError, RecursionError)

# None if there is no such file.
Stamp = tuple[int, ...] | None


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return (errno.ENOENT,) if path.is_symlink() else None
    except OSError as error:
        return (error.errno or 0,)
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def read_bytes(path: Path) -> bytes:
    """Anything but a regular file is refused, as a pipe would hang."""
    if not path.is_file():
        raise OSError("it is not a regular file" if path.exists() else "there is no such file")
    return path.read_bytes()


def read_text(path: Path, errors: str = "strict") -> str:
    """A file as editors save it: UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    data = read_bytes(path)
    try:
        return data.decode(json.detect_encoding(data), errors).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def read_secret(path: Path, source: str) -> str:
    """A key or a token that is a whole file. `source` is what an error calls that."""
    try:
        return sendable(read_text(path), source)
    except (OSError, ValueError) as error:
        raise Problem(f"{source}: {error}") from None


def sendable(key: str, source: str) -> str:
    """httpx would refuse such a header too, but with an error that quotes it."""
    key = key.strip()
    if len(key.splitlines()) > 1:
        raise Problem(f"{source} has more than one line; it should hold the key alone")
    if not (key.isascii() and key.isprintable()):
        raise Problem(f"{source} has a character that can't be part of a key")
    return key


class Tables(Struct, frozen=True):
    """What one version of the file says."""

    base: Layer = Layer()
    agents: dict[str, Layer] = {}
    projects: dict[Path, Layer] = {}

    @property
    def all(self) -> tuple[Layer, ...]:
        return self.base, *self.agents.values(), *self.projects.values()

    @property
    def faults(self) -> list[str]:
        return [fault for part in self.all for fault in part.faults]


class ConfigFile:
    """A version with a fault never replaces one without, as a check or approval could go unseen."""

    def __init__(self, path: Path, last_good: Path | None = None) -> None:
        """`last_good` is where a copy of each sound version is kept, for after a restart."""
        self.path = path
        self.stamp: Stamp = None
        # Why the file as it now stands is not in force.
        self.faults: list[str] = []
        # Each is called when the file is found to have changed.
        self.watchers: list[Callable[[], None]] = []
        self._last_good = last_good
        self._tables = Tables()
        self._sound = False
        if last_good:
            with contextlib.suppress(*UNREADABLE):
                self._tables, self._sound = _parse(read_text(last_good), path), True
        self._read()

    @property
    def problems(self) -> list[str]:
        ending = "keeping its last good values" if self._sound else "the defaults apply instead"
        faults = [f"{fault}; {ending}" for fault in self.faults]
        return [*faults, *(problem for part in self._tables.all for problem in part.problems)]

    def refresh(self) -> None:
        if stamp(self.path) != self.stamp:
            self._read()
            for watcher in self.watchers:
                watcher()

    def _read(self) -> None:
        self.stamp = stamp(self.path)
        try:
            text = read_text(self.path) if self.stamp else ""
            tables = _parse(text, self.path)
        except UNREADABLE as error:
            self.faults = [f"{self.path}: {error}"]
            return
        self.faults = tables.faults
        if not (self.faults and self._sound):
            self._tables, self._sound = tables, not self.faults
        if self._last_good and not self.faults:
            _keep(text, self._last_good)

    def layers(self, agent: Agent) -> list[Layer]:
        """The tables that apply to this agent, the most specific last."""
        places = [_absolute(place) for place in (agent.cwd, agent.project) if place]
        tables = self._tables
        roots = [root for root in tables.projects if any(p.is_relative_to(root) for p in places)]
        projects = [tables.projects[root] for root in sorted(roots, key=lambda r: len(r.parts))]
        return [tables.base, tables.agents.get(agent.name, Layer()), *projects]

    def daemon_settings(self) -> DaemonSettings:
        self.refresh()
        return DaemonSettings(**build(DAEMON_SECTIONS, effective([self._tables.base])))


def _parse(text: str, path: Path) -> Tables:
    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        # For a quote that is never closed, tomli names no line.
        where = f"in or before line {len(text.splitlines())}"
        raise ValueError(str(error).replace("at end of document", where)) from None
    agents, projects = _take(document, "agent"), _take(document, "project")
    return Tables(
        layer(_flatten(document, str(path))),
        {name: _scoped(f"{path} [agent.{name}]", table) for name, table in agents.items()},
        {_absolute(at): _scoped(f'{path} [project."{at}"]', t) for at, t in projects.items()},
    )


def _keep(text: str, copy: Path) -> None:
    with contextlib.suppress(OSError):  # a fault is then still shown, though nothing stands in
        copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_privately(copy, text.encode())


def _scoped(source: str, table: dict[str, Any]) -> Layer:
    misplaced = [section for section in DAEMON_SECTIONS if table.pop(section, None)]
    problems = [f"{source}: [{section}] only works at the top level" for section in misplaced]
    return layer(_flatten(table, source), problems)


def _take(document: dict[str, Any], name: str) -> dict[str, dict[str, Any]]:
    """Remove the [name.X] tables. Anything else under that name is left to be reported."""
    group = document.get(name)
    if not isinstance(group, dict):
        return {}
    return {key: group.pop(key) for key in list(group) if isinstance(group[key], dict)}


def _flatten(document: dict[str, Any], source: str) -> Iterator[tuple[str, Any, str]]:
    for section, table in document.items():
        if isinstance(table, dict):
            yield from ((f"{section}.{key}", value, source) for key, value in table.items())
        else:
            yield section, table, source


def _absolute(path: str) -> Path:
    # Unlike pathlib's, these two leave an unknown ~user or a symlink loop as it is.
    return Path(os.path.realpath(os.path.expanduser(path.replace("\0", ""))))  # noqa: PTH111
