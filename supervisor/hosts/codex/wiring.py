"""What Codex is told: heeler's MCP server, and the hooks that call it."""

from collections.abc import Iterable
from typing import Any

import tomlkit

from supervisor import paths
from supervisor.config.options import OPTIONS
from supervisor.hosts import SERVER
from supervisor.hosts.install.hook_tables import Handler

# Not listed among the server's tools, so the model never sees it.
HOOK_TOOL = "hook"
# A headless stop and an approval are held for as long as they take.
FOREVER_SECONDS = 1_000_000
TIMEOUTS = {"Stop": FOREVER_SECONDS, "Interrupt": 3}
USUAL_TIMEOUT_SECONDS = 30

# A hook fails if it names a field that its event lacks. Any change here makes every user
# trust the hooks again, which is also why they hold no path.
COMMON_FIELDS = ("hook_event_name", "session_id", "cwd", "transcript_path", "model")
FIELDS = {
    "SessionStart": ("source",),
    "UserPromptSubmit": ("prompt",),
    "PreModelRequest": ("kind", "turn_id"),
    "PostModelRequest": ("kind", "turn_id", "status", "error", "token_usage"),
    "PreToolUse": ("tool_name", "tool_input"),
    "PostToolUse": ("tool_name", "tool_input", "tool_response"),
    "Stop": ("last_assistant_message",),
    "Interrupt": (),
    "PermissionRequest": ("tool_name", "tool_input"),
}
# As `hooks/list` names it. An older install lacks this hook, and works without it.
OPTIONAL_EVENT = "permissionRequest"

# Codex gives a server little more than HOME and PATH unless each variable is named.
VARIABLES = (
    *("HEELER", "HEELER_SOCKET", "HEELER_AUTOSTART", "HEELER_NAME", "HEELER_UNTIL", *OPTIONS),
    *("XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME", "TZ"),
)


def hooks() -> dict[str, list[Handler]]:
    return {
        event: [
            {
                "type": "mcp_tool",
                "server": SERVER,
                "tool": HOOK_TOOL,
                "input": {name: f"${{{name}}}" for name in (*COMMON_FIELDS, *fields)},
                "timeout": TIMEOUTS.get(event, USUAL_TIMEOUT_SECONDS),
            }
        ]
        for event, fields in FIELDS.items()
    }


def is_our_hook(handler: Handler) -> bool:
    return (handler.get("server"), handler.get("tool")) == (SERVER, HOOK_TOOL)


def server(variables: Iterable[str] = VARIABLES, *options: str) -> dict[str, Any]:
    return {
        "command": paths.executable(),
        "args": ["adapter", "codex", *options],
        "env_vars": list(variables),
        # Ordinary function tools: described to the model, and not behind a search or a script.
        "omit_tools_from": ["deferred", "code_mode"],
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": FOREVER_SECONDS,
    }


def hook_options() -> list[str]:
    tables = {f"hooks.{event}": [{"hooks": handlers}] for event, handlers in hooks().items()}
    return [word for key, table in tables.items() for word in override(key, table)]


def override(key: str, value: Any) -> list[str]:
    return ["-c", f"{key}={inline(value)}"]


def inline(value: Any) -> str:
    holder = tomlkit.array()  # whatever is inside an array is written on one line
    holder.append(value)
    return holder.as_string()[1:-1]
