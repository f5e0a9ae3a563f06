"""What keeps Codex from calling heeler's hooks. It runs on without them, and says nothing.

Trust is the user's to give. heeler only finds out whether they have given it.
"""

from typing import Any, NamedTuple

from supervisor.hosts import SERVER
from supervisor.hosts.codex import command_line, files, probe, wiring
from supervisor.hosts.host import Fault

# The user may give this; heeler never does.
BYPASS = "--dangerously-bypass-hook-trust"
# The record of trust is in the file that this leaves unread.
IGNORE_CONFIG = "--ignore-user-config"
ELSEWHERE = ("--cloud", "--remote")
# The tables of a profile that bear on the hooks.
PROFILE_TABLES = ("features", "hooks", "mcp_servers")
SERVER_TABLE = f"[mcp_servers.{SERVER}]"


class Switches(NamedTuple):
    faults: list[Fault]
    # None if Codex doesn't say, or if a fault makes it beside the point.
    trusted: bool | None = None


def examine(codex: str, ours: list[str], words: list[str]) -> Switches:
    """For the command line of `codex`, heeler's own options, and then the user's words."""
    line = command_line.CommandLine(words)
    last = dict(line.options)
    if line.is_review:
        return Switches([Fault("Codex calls no hook in a review", "ask `codex exec` for one")])
    if flag := next((flag for flag in ELSEWHERE if flag in last), None):
        return Switches([Fault(f"with {flag} the session runs elsewhere", "leave it out")])
    if IGNORE_CONFIG in last and BYPASS not in last:
        return Switches([Fault(f"with {IGNORE_CONFIG} Codex trusts no hook", "leave it out")])
    profile = _profile(last.get("--profile"), PROFILE_TABLES)
    settings = [word for pair in line.options if pair[0] in command_line.SETTINGS for word in pair]
    command = [codex, *profile, *ours, *settings]
    loaded = probe.ask(command, last.get("--cd", "."))
    if loaded is None:
        return Switches([])
    if faults := [*_hook_faults(loaded.hooks), *_server_faults(loaded.server)]:
        return Switches(faults)
    trusted = [h for h in loaded.hooks if h.get("trustStatus") in ("trusted", "managed")]
    return Switches([], BYPASS in last or _are_complete(trusted))


def settings_of(line: command_line.CommandLine, tables: tuple[str, ...]) -> list[str]:
    """The options that give `codex app-server` what this command line says about these tables."""
    words = _profile(dict(line.options).get("--profile"), tables)
    for name, value in line.options:
        if name in command_line.SETTINGS and (name != "--config" or value.startswith(tables)):
            words += [name, value]
    return words


def _profile(name: str | None, tables: tuple[str, ...]) -> list[str]:
    """`codex app-server` takes no profile, so it gets what the profile says as options."""
    profile = files.settings(f"{name}.config.toml") if name else {}
    found = [table for table in tables if isinstance(profile.get(table), dict | list)]
    return [word for table in found for word in wiring.override(table, profile[table])]


def _hook_faults(hooks: list[dict[str, Any]]) -> list[Fault]:
    if not hooks:
        fix = "switch the feature `hooks` on, and see that no policy allows only managed hooks"
        return [Fault("Codex's hooks are switched off", fix)]
    if not _are_complete(hooks):
        return [Fault("one of heeler's hooks is switched off", "switch it on in Codex's /hooks")]
    return []


def _server_faults(server: dict[str, Any]) -> list[Fault]:
    if not server:
        return [Fault("Codex doesn't know heeler's MCP server", "heeler install codex")]
    if server.get("enabled") is False:
        return [Fault("heeler's MCP server is disabled", f"set `enabled = true` in {SERVER_TABLE}")]
    if files.leaves_out(server, wiring.HOOK_TOOL):
        fix = f'allow the tool "{wiring.HOOK_TOOL}" in {SERVER_TABLE}'
        return [Fault("Codex may not call the tool that heeler's hooks use", fix)]
    return []


def _are_complete(hooks: list[dict[str, Any]]) -> bool:
    events = {hook.get("eventName") for hook in hooks if hook.get("enabled")}
    return len(events | {wiring.OPTIONAL_EVENT}) >= len(wiring.FIELDS)
