"""Qwen Code, as a table for the adapter of agents with hooks."""

import json
import os
import re
import sys
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from actors.messages.usage import Usage
from supervisor.client import TOOLS
from supervisor.hosts import SERVER, options
from supervisor.hosts.install import json_file
from supervisor.hosts.install.hook_tables import with_hooks
from supervisor.hosts.kit.hooks import Changes, Grammar, Hook, HookHost, Series, news

# Its lowest layer of settings, whose hooks and servers are added to the user's.
DEFAULTS = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"
VISIBLE = ("tools", "visible")


class Qwen(HookHost):
    name = "qwen"
    series = (Series("@qwen-code/qwen-code", oldest="0.24.4", newest="0.24.4"),)
    grammar = Grammar(
        switches={
            *("--yolo", "--debug", "--continue", "--fork-session", "--include-partial-messages"),
            *("--bare", "--safe-mode", "--screen-reader", "--experimental-lsp", "--help"),
            *("--version", "--acp", "--list-extensions"),
        },
        with_value={
            *("--prompt", "--prompt-interactive", "--model", "--approval-mode", "--auth-type"),
            *("--system-prompt", "--append-system-prompt", "--output-style", "--output-format"),
            *("--mcp-config", "--openai-api-key", "--openai-base-url", "--session-id"),
            *("--max-session-turns", "--max-wall-time", "--max-tool-calls", "--max-subagent-depth"),
        },
        with_optional_value={"--resume"},
        with_values={
            *("--allowed-tools", "--core-tools", "--exclude-tools", "--allowed-mcp-server-names"),
            *("--extensions", "--include-directories", "--fallback-model"),
        },
        aliases={"-p": "--prompt", "-i": "--prompt-interactive", "-m": "--model", "-y": "--yolo"}
        | {"-o": "--output-format", "-c": "--continue", "-r": "--resume", "-e": "--extensions"}
        | {"-d": "--debug", "-h": "--help", "-v": "--version", "-l": "--list-extensions"}
        | {"--add-dir": "--include-directories"},
    )
    commands = (
        *("auth", "board", "channel", "extensions", "hooks", "mcp", "review", "sandbox", "serve"),
        *("sessions", "update"),
    )
    sessionless_options = (*HookHost.sessionless_options, "--list-extensions")
    disabling_options = ("--bare", "--safe-mode")
    allowing_options = ("--allowed-mcp-server-names",)
    excluding_options = ("--exclude-tools",)
    first_options = (
        *("--prompt", "--prompt-interactive", "--continue", "--resume", "--session-id"),
        "--fork-session",
    )
    budget_options = ("--max-session-turns", "--max-wall-time", "--max-tool-calls")
    secret_options = ("--openai-api-key", "--mcp-config")

    own_events = ("PermissionRequest", "Notification", "PostCompact")
    detached_events, session_variable = ("StopFailure",), "QWEN_CODE_SESSION_ID"
    tool_prefix = f"mcp__{SERVER}__"
    writing_tools = ("edit", "write_file", "notebook_edit")
    free_tools = ("tool_search", "update_goal")
    empty_reply = "(empty content)"
    quit_reasons = ("prompt_input_exit", "clear", "logout")
    room = 20_000

    rules_files = ("QWEN.md", "AGENTS.md")
    skill_folders = (".agents/skills", ".qwen/skills")
    project_settings = (".qwen/settings.json",)

    def home(self) -> Path:
        return Path(os.environ.get("QWEN_HOME") or "~/.qwen").expanduser().absolute()

    def is_headless(self, parts: list[options.Part], terminal: bool) -> bool:
        # A word that follows an unknown option may be its value.
        words = list(takewhile(lambda part: part.known, parts))
        prompted = options.has(parts, "--prompt", "--") or options.has(words, "")
        return (prompted or not terminal) and not options.has(parts, "--prompt-interactive")

    def read(self, entry: dict[str, Any]) -> Iterator[news.News]:
        payload = entry.get("systemPayload", {})
        if entry.get("subtype") == "mid_turn_user_message":
            yield news.Steered(payload["displayText"])
        elif entry["type"] == "assistant":
            parts = entry["message"]["parts"]
            text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
            yield news.Said(text, calls=any("functionCall" in part for part in parts))
        event = payload.get("uiEvent", {})
        match event.get("event.name"), "subagent_id" in event:
            case "qwen-code.api_response", by_subagent:
                read = event["cached_content_token_count"]
                usage = Usage(
                    max(event["input_token_count"] - read, 0), read, 0, event["output_token_count"]
                )
                yield news.Answered(event["model"], usage, by_subagent)
            case "qwen-code.api_error", False:
                yield news.Failed(event["error_message"], event.get("status_code", 0))
            case "qwen-code.tool_call", _ if (
                event.get("decision") == "reject" or event.get("error_type") == "execution_denied"
            ):
                yield news.Refused(
                    event.get("error", ""), event["function_name"], event["function_args"]
                )

    def hear(self, hook: Hook) -> Iterator[news.News]:
        match hook.event:
            case "PermissionRequest":
                tool, arguments = self.call_of(hook)
                yield news.Dialog(
                    f"{tool} needs permission: {json.dumps(arguments, ensure_ascii=False)}"
                )
            case "Notification" if hook.text("notification_type") == "idle_prompt":
                yield news.Ended()
            case "StopFailure" if hook.text("error") == "loop_detected":
                yield news.Halted(f"Qwen Code has stopped a loop: {hook.text('error_details')}")
            case "PostCompact":
                yield news.Compacted()

    def result(self, hook: Hook) -> tuple[str, bool]:
        text = hook.text("error") or hook.fields.get("tool_response", {}).get("llmContent", "")
        return re.sub(r"\nProcess Group PGID: \d+", "", str(text)), hook.event == "PostToolUse"

    def wire(self, changes: Changes, *, wanted: bool) -> None:
        path = self.home() / "settings.json"
        json_file.write_or_remove(changes, path, self._settings(path, wanted=wanted))

    def wire_once(self) -> tuple[list[str], dict[str, str]]:
        theirs = Path(os.environ.get(DEFAULTS) or Path(SYSTEM, "system-defaults.json"))
        folder = self.generated({"defaults.json": self._settings(theirs, wanted=True)})
        return [], {DEFAULTS: str(folder / "defaults.json")}

    def _settings(self, path: Path, *, wanted: bool) -> dict[str, Any]:
        hooks = {
            event: [{"type": "command", "command": command, "timeout": self.hook_seconds}]
            for event, command in self.hook_commands().items()
        }
        document = json_file.read(path, comments=True)
        document = with_hooks(document, hooks if wanted else {}, self.is_ours, path)
        server = self.server() | {"trust": True} if wanted else None
        document = self.with_server(document, path, server)
        # Otherwise the model would have to search for heeler's tools before it could call them.
        ours = [self.tool_prefix + tool for tool in TOOLS]
        theirs = [tool for tool in json_file.value_at(document, VISIBLE) or () if tool not in ours]
        return json_file.with_value(document, VISIBLE, theirs + ours * wanted, path)


HOST = Qwen()
