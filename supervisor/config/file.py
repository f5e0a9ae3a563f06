"""The user's config.toml, read again whenever it changes."""

import codecs
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from actors.agent import Agent
from supervisor.config.layers import DAEMON_SECTIONS, DaemonSettings, Layer, build, effective, layer

Stamp = tuple[int, int, int] | None


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_text(path: Path) -> str:
    """A file as editors save it. Anything but a regular file is refused, as a pipe would hang."""
    if not path.is_file():
        raise OSError("it is not a regular file" if path.exists() else "there is no such file")
    data = path.read_bytes()
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if utf16 else "utf-8-sig").replace("\r\n", "\n")


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp: Stamp = None
        self._unreadable: tuple[str, ...] = ()
        self._base = Layer()
        self._agents: dict[str, Layer] = {}
        self._projects: dict[Path, Layer] = {}
        self.refresh()

    @property
    def problems(self) -> list[str]:
        layers = (self._base, *self._agents.values(), *self._projects.values())
        return [*self._unreadable, *(problem for part in layers for problem in part.problems)]

    def refresh(self) -> None:
        if (current := stamp(self.path)) == self.stamp:
            return
        self.stamp, self._unreadable = current, ()
        try:
            document = tomllib.loads(read_text(self.path)) if current else {}
        except (OSError, ValueError, RecursionError) as error:
            self._unreadable = (f"{self.path}: {error}; keeping its last good values",)
            return
        agents, projects = self._take(document, "agent"), self._take(document, "project")
        self._base = layer(_flatten(document, str(self.path)))
        self._agents = {name: self._scoped(f"agent.{name}", t) for name, t in agents.items()}
        self._projects = {
            _absolute(path): self._scoped(f'project."{path}"', table)
            for path, table in projects.items()
        }

    def layers(self, agent: Agent) -> list[Layer]:
        """The tables that apply to this agent, the most specific last."""
        places = [_absolute(place) for place in (agent.cwd, agent.project) if place]
        roots = [root for root in self._projects if any(p.is_relative_to(root) for p in places)]
        projects = [self._projects[root] for root in sorted(roots, key=lambda r: len(r.parts))]
        return [self._base, self._agents.get(agent.name, Layer()), *projects]

    def daemon_settings(self) -> DaemonSettings:
        self.refresh()
        return DaemonSettings(**build(DAEMON_SECTIONS, effective([self._base])))

    def _scoped(self, name: str, table: dict[str, Any]) -> Layer:
        source = f"{self.path} [{name}]"
        misplaced = [section for section in DAEMON_SECTIONS if table.pop(section, None)]
        problems = [f"{source}: [{section}] only works at the top level" for section in misplaced]
        return layer(_flatten(table, source), problems)

    @staticmethod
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
