"""A hook's input, and the outputs that Codex understands. An unknown key voids an output."""

from typing import Any

from msgspec import Struct

Output = dict[str, Any]


class Usage(Struct, frozen=True):
    total_tokens: int = 0


class Hook(Struct, frozen=True):
    hook_event_name: str
    session_id: str
    cwd: str = ""
    transcript_path: str | None = None
    model: str = ""
    source: str = ""
    prompt: str = ""
    turn_id: str | None = None
    kind: str = ""
    status: str = ""
    error: str | None = None
    token_usage: Usage | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    last_assistant_message: str | None = None


def context(hook: Hook, text: str) -> Output:
    return _specific(hook, additionalContext=text) if text else {}


def denial(hook: Hook, reason: str) -> Output:
    """No reason is no opinion, never "allow": that could stand in for the user's approval."""
    return (
        _specific(hook, permissionDecision="deny", permissionDecisionReason=reason)
        if reason
        else {}
    )


def block(reason: str) -> Output:
    """Drops a prompt; continues from a stop."""
    return {"decision": "block", "reason": reason}


def _specific(hook: Hook, **fields: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": hook.hook_event_name, **fields}}
