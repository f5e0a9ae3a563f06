"""The settings, variables and options that keep Claude Code from loading heeler's mod."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from supervisor.hosts.claude import command_line, discovery
from supervisor.hosts.host import Fault
from supervisor.hosts.install import json_file
from supervisor.problem import Problem

MANAGED_FOLDER = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
# Each of these options has a variable that does the same.
MODES = {"--bare": "CLAUDE_CODE_SIMPLE", "--safe-mode": "CLAUDE_CODE_SAFE_MODE"}
TRUE = ("1", "true", "yes", "on")
ONLY_MANAGED = (
    ("allowManagedHooksOnly",),
    ("pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"),
)
ASK_ADMINISTRATOR = "ask your administrator"


class Settings(NamedTuple):
    source: str
    place: str
    document: Any

    def get(self, *keys: str) -> Any:
        value = self.document
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def fault(self, finding: str, fix: str = "remove it") -> Fault:
        return Fault(
            f"{finding} in {self.place}", ASK_ADMINISTRATOR if self.source == "managed" else fix
        )


def needs_approval() -> bool:
    return os.environ.get("HEELER_APPROVAL") == "ask"


def default_mode(arguments: list[str]) -> str:
    """The permission mode that the settings start a session in, or one that is narrower."""
    keys = ("permissions", "defaultMode")
    setter = _last(_layers(arguments), *keys)
    mode = str(setter.get(*keys)) if setter else "default"
    # Claude Code may not take these from a repository.
    in_repository = setter and setter.source in ("project", "local")
    return "default" if in_repository and mode in ("auto", "bypassPermissions") else mode


def against_any(arguments: list[str]) -> Iterator[Fault]:
    """However the plugin is loaded."""
    if word := command_line.elsewhere(arguments):
        yield Fault(f"`{word}` uses a session that heeler didn't start", "leave it out")
        return
    # Once Claude Code's background service runs, its sessions get its environment, not ours.
    if needs_approval() and command_line.has(arguments, "--bg", "--background"):
        yield Fault("a background session isn't told that plans need approval", "leave out --bg")
    layers = _layers(arguments)
    for option, variable in MODES.items():
        # A repository can't set these.
        setter = _last([s for s in layers if s.source not in ("project", "local")], "env", variable)
        value = setter.get("env", variable) if setter else os.environ.get(variable)
        if command_line.has(arguments, option):
            yield Fault(f"{option} keeps mods from loading", "leave it out")
        elif str(value).lower() in TRUE:
            finding = f"{variable} keeps mods from loading, and is set"
            yield setter.fault(finding) if setter else Fault(finding, f"unset {variable}")
    # Nor can its shared settings undo the user's own.
    for some in (layers, [s for s in layers if s.source != "project"]):
        if setter := _set_to(True, some, "disableAllHooks"):
            yield setter.fault("disableAllHooks is set")
            break
    for keys in ONLY_MANAGED:
        if setter := _set_to(True, _managed(layers), *keys):
            yield setter.fault(f"{keys[-1]} is set")


def against_run(arguments: list[str]) -> Iterator[Fault]:
    """These keep out the copy that `heeler run` loads. An installed one then takes its place."""
    if setter := _set_to(False, _layers(arguments), "enabledPlugins", "heeler@inline"):
        yield setter.fault("heeler@inline is disabled")


def against_installed() -> Iterator[Fault]:
    layers = _layers([])
    if setter := _set_to(False, layers, "enabledPlugins", "heeler@skills-dir"):
        yield setter.fault("the plugin is disabled", "claude plugin enable heeler@skills-dir")
    for settings in _managed(layers):
        skills_folder = {"source": "skills-dir"}
        allowed = settings.get("strictKnownMarketplaces")
        blocked = settings.get("blockedMarketplaces")
        if (
            (isinstance(allowed, list) and skills_folder not in allowed)
            or (isinstance(blocked, list) and skills_folder in blocked)
            or settings.get("strictPluginOnlyCustomization")
        ):
            yield settings.fault("plugins in the skills folder are ruled out")


def has_hook_on(tool: str, arguments: list[str]) -> bool:
    """Whether a `PreToolUse` hook in the settings sees this tool's calls."""
    for settings in _layers(arguments):
        groups = settings.get("hooks", "PreToolUse")
        for group in groups if isinstance(groups, list) else ():
            if isinstance(group, dict) and _matches(str(group.get("matcher") or "*"), tool):
                return True
    return False


def _matches(matcher: str, tool: str) -> bool:
    """A matcher is a list of names, or a pattern. One that Python can't read may match."""
    try:
        return tool in re.split(r"[\s|,]+", matcher) or bool(re.search(matcher, tool))
    except re.error:
        return True


def _layers(arguments: list[str]) -> list[Settings]:
    """Weakest first."""
    files = {
        "user": discovery.config_folder() / "settings.json",
        "project": Path(".claude/settings.json").absolute(),
        "local": Path(".claude/settings.local.json").absolute(),
    }
    sources = command_line.setting_sources(arguments)
    drop_ins = sorted(MANAGED_FOLDER.glob("managed-settings.d/[!.]*.json"))
    managed = [MANAGED_FOLDER / "managed-settings.json", *drop_ins]
    return [
        *(_read(source, path) for source, path in files.items() if source in sources),
        *(_given(value) for value in command_line.values(arguments, "--settings")[-1:]),
        *(_read("managed", path) for path in managed),
    ]


def _read(source: str, path: Path) -> Settings:
    try:
        return Settings(source, str(path), json_file.read(path))
    except Problem:  # Claude Code does without such a file too
        return Settings(source, str(path), None)


def _given(value: str) -> Settings:
    try:
        return Settings("option", "--settings", json.loads(value))
    except (ValueError, RecursionError):
        return _read("option", Path(value))


def _managed(layers: list[Settings]) -> list[Settings]:
    return [settings for settings in layers if settings.source == "managed"]


def _last(layers: list[Settings], *keys: str) -> Settings | None:
    return next((s for s in reversed(layers) if s.get(*keys) is not None), None)


def _set_to(value: bool, layers: list[Settings], *keys: str) -> Settings | None:
    """The layer that has the last word on a setting, if that word is `value`."""
    setter = _last(layers, *keys)
    return setter if setter and setter.get(*keys) is value else None
