"""A hook's input, and the outputs that Codex understands. An unknown key voids an output."""

import json
from typing import Any

from msgspec import Struct

from actors.messages.events import ToolKind
from actors.messages.usage import Usage
from supervisor.hosts import SERVER

Output = dict[str, Any]


class Hook(Struct, frozen=True):
    hook_event_name: str
    session_id: str
    cwd: str = ""
    transcript_path: str | None = None
    model: str = ""
    source: str = ""
    prompt: str = ""
    kind: str = ""
    status: str = ""
    error: str | None = None
    token_usage: dict[str, Any] | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    last_assistant_message: str | None = None

    @property
    def tool(self) -> str:
        return self.tool_name.removeprefix(f"mcp__{SERVER}__")

    @property
    def tool_kind(self) -> ToolKind:
        # Ending a goal is no work, and gating it would keep the goal going.
        if self.tool.endswith("update_goal"):
            return "lookup"
        return "write" if self.tool == "apply_patch" else "other"

    @property
    def usage(self) -> Usage | None:
        """Codex's `input_tokens` include the cache's, and its `output_tokens` the reasoning."""
        if not self.token_usage:
            return None
        whole, read, written, output = (
            max(int(self.token_usage.get(f"{kind}_tokens") or 0), 0)
            for kind in ("input", "cached_input", "cache_write_input", "output")
        )
        return Usage(max(whole - read - written, 0), read, written, output)

    @property
    def described(self) -> str:
        """The call, the same in each of its hooks, though a permission request adds a reason."""
        match self.tool_input:
            case {"command": str(command)}:
                return f"{self.tool} {command}"
        return f"{self.tool} {json.dumps(self.tool_input, ensure_ascii=False)}"

    @property
    def question(self) -> tuple[str, tuple[str, ...]]:
        """The first thing that a call to either of Codex's asking tools asks, and its options."""
        match self.tool_input:
            case {"questions": [{"title": str(text)} | {"question": str(text)} as asked, *_]}:
                options = asked.get("options") or ()
                return text, tuple(str(o.get("label") if type(o) is dict else o) for o in options)
        return "", ()


def context(hook: Hook, text: str) -> Output:
    return _specific(hook, additionalContext=text) if text else {}


def denial(hook: Hook, reason: str) -> Output:
    """heeler never answers "allow", which could stand in for the user's approval."""
    return _specific(hook, permissionDecision="deny", permissionDecisionReason=reason)


def block(reason: str) -> Output:
    """Drops a prompt; continues from a stop."""
    return {"decision": "block", "reason": reason}


def _specific(hook: Hook, **fields: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": hook.hook_event_name, **fields}}
