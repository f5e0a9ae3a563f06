"""GitHub Copilot CLI, as a table for the adapter of agents with hooks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from actors.messages.usage import Usage
from supervisor.hosts import SERVER, options
from supervisor.hosts.install import json_file
from supervisor.hosts.kit.hooks import Changes, Grammar, Hook, HookHost, Series, news
from supervisor.hosts.kit.hooks.table import Output

HOOKS, SERVERS = "hooks/heeler.json", "mcp-config.json"


class Copilot(HookHost):
    name = "copilot"
    series = (Series("@github/copilot", oldest="1.0.102", newest="1.0.102"),)
    grammar = Grammar(
        switches={
            *(
                "--allow-all",
                "--yolo",
                "--allow-all-tools",
                "--allow-all-paths",
                "--allow-all-urls",
            ),
            *("--silent", "--continue", "--autopilot", "--plan", "--experimental", "--no-color"),
            *("--no-ask-user", "--no-auto-update", "--no-custom-instructions", "--no-remote"),
            *("--disable-builtin-mcps", "--disallow-temp-dir", "--enable-memory", "--banner"),
            *("--screen-reader", "--help", "--version", "--acp"),
        },
        with_value={
            *("--prompt", "--interactive", "--model", "--reasoning-effort", "--context", "--agent"),
            *("--name", "--session-id", "--log-dir", "--log-level", "--stream", "--output-format"),
            *("--add-dir", "--attachment", "--plugin-dir", "--additional-mcp-config", "--mode"),
            *("--disable-mcp-server", "--enable-mcp-server", "--max-autopilot-continues", "-C"),
            "--max-ai-credits",
        },
        with_optional_value={"--resume"},
        with_values={
            *("--allow-tool", "--deny-tool", "--available-tools", "--excluded-tools"),
            *("--allow-url", "--deny-url", "--secret-env-vars"),
        },
        aliases={"-p": "--prompt", "-i": "--interactive", "-r": "--resume", "-s": "--silent"}
        | {"-n": "--name", "-h": "--help", "-v": "--version"},
    )
    commands = (
        *("app", "login", "help", "config", "update", "version", "sessions", "memories", "plugin"),
        *("mcp", "skill", "instruction", "lsp", "sandbox", "completion"),
    )
    allowing_options = ("--available-tools",)
    excluding_options = ("--excluded-tools", "--deny-tool", "--disable-mcp-server")
    first_options = (
        *("--prompt", "--interactive", "--continue", "--resume", "--session-id", "--name"),
        *("--attachment", "--banner"),
    )
    budget_options = ("--max-ai-credits", "--max-autopilot-continues")
    secret_options = ("--additional-mcp-config",)

    own_events = ("PermissionRequest",)
    tool_prefix = f"{SERVER}-"
    writing_tools = ("Edit", "Write")
    free_tools = ("task_complete",)
    asking_tools = ("ask_user", "AskUserQuestion", "exit_plan_mode")
    asks_before_batch = True
    autonomous_modes = ("autopilot",)
    own_prompt = "You have not yet marked the task as complete"
    quit_reasons = ("user_exit",)
    # It puts a result of over 20 KB into a file.
    room = 16_000

    rules_files = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    skill_folders = (".agents/skills", ".claude/skills", ".github/skills")
    project_settings = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
    user_settings = ("settings.json", "config.json", HOOKS)

    def home(self) -> Path:
        return Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser().absolute()

    def is_headless(self, parts: list[options.Part], terminal: bool) -> bool:
        return options.has(parts, "--prompt") or not (
            terminal or options.has(parts, "--interactive")
        )

    def transcript(self, hook: Hook) -> Path:
        return self.home() / "session-state" / hook.text("session_id") / "events.jsonl"

    def read(self, entry: dict[str, Any]) -> Iterator[news.News]:
        data, by_subagent = entry["data"], "agentId" in entry
        match entry["type"]:
            case "session.usage_record":
                used = data["usage"]
                read, written = used.get("cacheReadTokens", 0), used.get("cacheWriteTokens", 0)
                fresh = max(used["inputTokens"] - read - written, 0)
                usage = Usage(fresh, read, written, used["outputTokens"])
                yield news.Answered(used["model"], usage, by_subagent)
            case "permission.requested" if not data.get("resolvedByHook"):
                asked = data["permissionRequest"]
                what = (
                    asked.get("fullCommandText") or asked.get("toolName") or asked.get("intention")
                )
                yield news.Dialog(f"{asked['kind']} needs permission: {what}")
            case "permission.completed":
                yield news.Dialog("")
            case "tool.execution_complete" if data["error"]["code"] in ("denied", "rejected"):
                yield news.Refused(data["error"]["message"])
            case _ if by_subagent:
                pass
            case "assistant.message":
                yield news.Said(data["content"], calls=bool(data.get("toolRequests")))
            case "user.message" if data["delivery"] == "steering" and "source" not in data:
                yield news.Steered(data["content"])
            case "session.task_complete":
                yield news.Said(data["summary"])
            case "session.error":
                yield news.Failed(data["message"], data.get("statusCode", 0), final=True)
            case "session.mode_changed":
                yield news.Mode(data["newMode"])
            case "session.compaction_complete":
                yield news.Compacted()
            case "abort":
                yield news.Ended()

    def answer(self, hook: Hook) -> Output:
        ours = hook.text("toolName") in (f"{SERVER}/plan", f"{SERVER}/task_todo")
        return {"behavior": "allow"} if hook.event == "PermissionRequest" and ours else {}

    def context(self, hook: Hook, text: str) -> Output:
        return {"additionalContext": text}

    def result(self, hook: Hook) -> tuple[str, bool]:
        text = hook.text("error") or hook.fields.get("tool_result", {}).get(
            "text_result_for_llm", ""
        )
        failed = "error" in hook.fields or re.search(r"with exit code [1-9]\d*>$", text)
        return re.sub(r"<shellId: \d+", "<shell", text), not failed

    def wire(self, changes: Changes, *, wanted: bool) -> None:
        path, server = self.home() / SERVERS, self._server() if wanted else None
        servers = self.with_server(json_file.read(path, comments=True), path, server)
        json_file.write_or_remove(changes, path, servers)
        json_file.write_or_remove(changes, self.home() / HOOKS, self._hooks() if wanted else {})

    def wire_once(self) -> tuple[list[str], dict[str, str]]:
        plugin = {"plugin.json": {"name": SERVER}, "hooks.json": self._hooks()}
        folder = self.generated(plugin | {".mcp.json": {"mcpServers": {SERVER: self._server()}}})
        return ["--plugin-dir", str(folder)], {}

    def _server(self) -> dict[str, Any]:
        return self.server() | {"type": "local", "tools": ["*"]}

    def _hooks(self) -> dict[str, Any]:
        hooks = {
            event: [{"type": "command", "bash": command, "timeoutSec": self.hook_seconds}]
            for event, command in self.hook_commands().items()
        }
        hooks["PermissionRequest"][0]["matcher"] = f"{SERVER}/.*"
        return {"version": 1, "hooks": hooks}


HOST = Copilot()
