"""heeler's server in Codex's config.toml. Every other setting and comment stays as it is."""

import codecs
import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tomli
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from supervisor.config.file import read_bytes
from supervisor.hosts import SERVER
from supervisor.hosts.codex.wiring import inline
from supervisor.hosts.install.changes import Changes
from supervisor.problem import Problem

SERVERS = "mcp_servers"
OUR_HEADER = re.compile(rf"\s*\[{SERVERS}\.{SERVER}[\].]")


def our_server(path: Path) -> dict[str, Any] | None:
    """Raises Problem if the file is unusable, or if someone else's server has heeler's name."""
    server = _parse(path, _text(path)).get(SERVERS, {}).get(SERVER)
    match server:
        case None:
            return None
        case {"args": ["adapter", "codex", *_]}:
            return dict(server)
    raise Problem(f"{SERVERS}.{SERVER} in {path} is not heeler's, so nothing was changed")


def add_server(changes: Changes, path: Path, server: dict[str, Any]) -> None:
    """Keys and variables that the user has added to heeler's table are kept."""
    old, text = our_server(path), _text(path)
    if old and isinstance(variables := old.get("env_vars"), list):
        added = [name for name in server["env_vars"] if name not in variables]
        server = server | {"env_vars": [*variables, *added]}
    document = _parse(path, text, tomlkit.parse)
    if old:
        document[SERVERS][SERVER].update({k: v for k, v in server.items() if old.get(k) != v})
    elif isinstance(servers := document.get(SERVERS), InlineTable):
        # At the very start, where adding and removing it moves none of the user's commas.
        ours = f"{SERVER} = {inline(server)}" + "," * bool(servers)
        document[SERVERS] = tomlkit.value("{" + ours + servers.as_string().removeprefix("{"))
    else:
        # At the very end, where it separates no comment from its table.
        table = tomlkit.dumps({SERVERS: {SERVER: server}})
        addition = "\n" * bool(text) + table
        ending = "\r\n" if "\r\n" in text else "\n"
        document = _parse(path, text + addition.replace("\n", ending), tomlkit.parse)
    _write(changes, path, tomlkit.dumps(document), (old or {}) | server)


def remove_server(changes: Changes, path: Path) -> None:
    if our_server(path) is None:
        return
    text = _without_our_tables(_text(path))
    if SERVER in _parse(path, text).get(SERVERS, {}):  # it is inline, or has dotted keys
        document = _parse(path, text, tomlkit.parse)
        del document[SERVERS][SERVER]
        text = tomlkit.dumps(document)
    _write(changes, path, text, None)


def _without_our_tables(text: str) -> str:
    """By lines, since tomlkit would also remove the comments above the next table."""
    kept: list[str] = []
    ours = False
    for line in re.split(r"(?<=\n)", text):
        if line.lstrip().startswith("["):
            ours = bool(OUR_HEADER.match(line))
            if ours and kept and not kept[-1].strip():
                kept.pop()
        if not ours or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    return "".join(kept)


def _write(changes: Changes, path: Path, text: str, server: dict[str, Any] | None) -> None:
    """Only if a second parser agrees that heeler's table is all that differs."""
    before, after = _parse(path, _text(path)), _parse(path, text)
    before.setdefault(SERVERS, {}).pop(SERVER, None)
    if after.setdefault(SERVERS, {}).pop(SERVER, None) != server or before != after:
        raise Problem(f"can't edit {path} without disturbing the rest, so nothing was changed")
    if text.strip() or path.is_symlink():
        changes.write(path, text.encode("utf-8-sig" if _has_bom(path) else "utf-8"))
    else:
        changes.remove(path)


def _text(path: Path) -> str:
    """Codex reads only UTF-8. The line ends are kept, since the text is written back."""
    with _reading(path):
        return read_bytes(path).decode("utf-8-sig") if path.exists() else ""


def _has_bom(path: Path) -> bool:
    return path.exists() and read_bytes(path).startswith(codecs.BOM_UTF8)


def _values(text: str) -> dict[str, Any]:
    """Codex reads TOML 1.1, which tomllib doesn't. `nan` stays text, so that it equals itself."""
    return tomli.loads(text, parse_float=lambda text: text if "nan" in text else float(text))


def _parse(path: Path, text: str, loads: Callable[[str], Any] = _values) -> Any:
    with _reading(path):
        if not isinstance((document := loads(text)).get(SERVERS, {}), dict):
            raise ValueError(f"{SERVERS} is not a table")
        return document


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8, as Codex needs, so nothing was changed") from None
    except (OSError, ValueError, RecursionError, TOMLKitError) as error:
        raise Problem(f"can't read {path}, so nothing was changed: {error}") from None
