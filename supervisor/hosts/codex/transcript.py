"""What hooks don't tell, read from the transcript as Codex writes it."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from actors.messages.events import Message
from actors.messages.usage import Window
from supervisor.client.text import digest
from supervisor.hosts import versions

# A refusal by policy, or for want of anyone to ask, shows only in the text the model gets.
REFUSAL = re.compile(
    r'CreateProcess \{ message: "Rejected|approval policy is Never'
    r"|(?:patch|exec command) rejected by user|rejected by user approval settings"
    r"|user (?:rejected|cancelled) MCP tool call|MCP tool call requires approval"
    # By a hook other than heeler's.
    r"|blocked by PreToolUse hook: (?!\S+ did not run: |This call did not run)"
)
NAMED_SKILL = re.compile(r"<skill>\n<name>(.+)</name>")
MISREAD = (ValueError, RecursionError, LookupError, TypeError, AttributeError)
# Up to this version, a shell that is still running shows only in its tool's output, and a quit
# kills the MCP servers within milliseconds.
LAST_OLD = (0, 172, 0)
RUNNING_SHELL = re.compile(
    r'(?:"wall_time_seconds":[\d.]+,"session_id":|^Process running with session ID )(\d+)',
    re.MULTILINE,
)


@dataclass
class Turn:
    """Codex's word for a run: from a prompt to its stop."""

    planning: bool = False
    from_queue: bool = False
    # A goal will start another turn after this one.
    for_goal: bool = False
    refused: bool = False
    # How the last command ended, which its hook doesn't say.
    command_failed: bool = False
    # What the human has just set with /goal, which is a prompt that fires no hook.
    new_goal: str = ""
    # The shells and subagents that it started, and that are still running.
    background: set[str] = field(default_factory=set)
    # The end of a shell can be recorded before the output that shows it running.
    ended: set[str] = field(default_factory=set)
    error: str = ""
    # Codex's name for the error, and the HTTP status that some names come with.
    error_kind: str = ""
    status: int = 0
    resets_at: float | None = None

    def failure(self, otherwise: str = "") -> dict[str, Any]:
        """What its stop says of its error. `otherwise` is the text, if none was recorded."""
        error = self.error or otherwise
        reason = "length" if "max_output_tokens" in error else "error"
        known = {"status": self.status, "error_kind": self.error_kind, "resets_at": self.resets_at}
        return {"reason": reason, "error": error} | known


class Transcript:
    def __init__(self, path: str | None) -> None:
        """An ephemeral session has no path, and then nothing is known."""
        self.path, self._offset, self._turn = path, 0, Turn()
        self._reading = threading.RLock()
        self.provider = self.account = self._goal = ""
        # The kind of sandbox, and the name of the user's own permission profile if one is in force.
        self._sandbox = self.profile = ""
        # Whether a permission request goes to the human, rather than to Codex's own reviewer.
        self.asks_human = self.recent = True
        self._news: list[Message] = []
        # The list of skills in the model's instructions. None if no list is recorded.
        self.skills_shown: str | None = None
        # Those that the user has named with `$`, and whose text the model can still see.
        self.skills_named: frozenset[str] = frozenset()
        self._windows: list[Window] = []

    def new_windows(self) -> list[Window]:
        """The account's quota, if a reply has told of it since the last call."""
        with self._reading:
            self.latest()
            windows, self._windows = self._windows, []
        return windows

    @property
    def mode(self) -> str:
        return "plan" if self._turn.planning else self._sandbox

    def news(self) -> list[Message]:
        """Since the last call, in order: the model's prose, and the results of refused calls."""
        with self._reading:
            self.latest()
            news, self._news = self._news, []
        return news

    def latest(self) -> Turn:
        """Read what is new. A line in a form that isn't known is skipped."""
        if self.path is None:
            return self._turn
        with self._reading, contextlib.suppress(OSError), Path(self.path).open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                with contextlib.suppress(*MISREAD):
                    self.read(json.loads(line))
        return self._turn

    def read(self, entry: Any) -> None:
        turn = self._turn
        match entry:
            case {"type": "session_meta", "payload": dict(meta)}:
                self.provider = str(meta.get("model_provider") or "")
                if account := meta.get("creator_account_id"):
                    self.account = digest(f"{account} {meta.get('creator_user_id')}")[:8]
                self.recent = versions.parse(str(meta.get("cli_version"))) > LAST_OLD
            case {"type": "turn_context", "payload": {"approvals_reviewer": reviewer} as context}:
                self.asks_human = reviewer == "user"
                self._sandbox = str(context["sandbox_policy"]["type"])
            case {"payload": {"thread_settings": dict(settings)}}:
                profile = str((settings.get("active_permission_profile") or {}).get("id", ""))
                self.profile = "" if profile.startswith(":") else profile
            case {"type": "world_state", "payload": {"state": {"host_skills": dict(skills)}}}:
                self._read_skills(skills)
            case {"type": "compacted"}:
                self.skills_named = frozenset()
            case {"payload": {"role": "user", "content": [{"text": str(text)}]}}:
                if named := NAMED_SKILL.match(text):
                    self.skills_named |= {named[1]}
            case {"payload": {"type": "item_completed", "item": item}}:
                self._read_item(item)
            case {"type": "event_msg", "payload": dict(event)}:
                self._read_event(event)
            case {"payload": {"role": "assistant", "content": [*_, {"text": str(text)}]}}:
                self._news.append(Message("assistant", text))
            case {"payload": {"output": str(text) | [*_, {"text": str(text)}]}}:
                if REFUSAL.search(text):
                    self._refused(text)
                if not self.recent:
                    turn.background |= set(RUNNING_SHELL.findall(text)) - turn.ended
            case {"payload": {"state": {"command_sessions": {"sessions": dict(shells)}}}}:
                for id, shell in shells.items():
                    if shell and shell.get("status") == "Running":
                        turn.background.add(id)
                    elif shell is None or "status" in shell:
                        turn.background.discard(id)

    def _read_skills(self, state: dict[str, Any]) -> None:
        """After the first entry, each holds only what has changed."""
        if state.get("includeInstructions") is False:
            self.skills_shown = None
        elif "body" in state or "includeInstructions" in state:
            self.skills_shown = str(state.get("body") or "")

    def _read_event(self, event: dict[str, Any]) -> None:
        turn = self._turn
        match event:
            case {"type": "task_started"}:
                trigger = (event.get("turn_attribution") or {}).get("turn_trigger")
                planning = event.get("collaboration_mode_kind") == "plan"
                self._turn = Turn(planning, trigger == "queue", for_goal=trigger == "goal")
                self._news.clear()
                if trigger == "goal":
                    self._turn.new_goal, self._goal = self._goal, ""
            case {"type": "token_count", "rate_limits": dict(limits)}:
                windows = filter(None, (limits.get("primary"), limits.get("secondary")))
                spent = [w.get("resets_at") or 0 for w in windows if w["used_percent"] >= 100]
                turn.resets_at = max(spent, default=0) or None
                # Any other limit is that of a single model.
                if limits.get("limit_id") in (None, "codex"):
                    self._windows = [
                        *_window(limits.get("primary")),
                        *_window(limits.get("secondary")),
                    ]
            case {"type": "task_complete", "error": {"message": str(message)} as error}:
                turn.error_kind, turn.status = _kind_and_status(error.get("codex_error_info"))
                # Credits can outlast a spent window, and then its reset is no cure for an error.
                if turn.error_kind != "usage_limit_exceeded":
                    turn.resets_at = None
                turn.error = message
            case {"type": "thread_goal_updated", "goal": {"status": status}}:
                turn.for_goal = status == "active"
                self._goal = str(event["goal"].get("objective", "")) if turn.for_goal else ""

    def _read_item(self, item: Any) -> None:
        turn = self._turn
        match item:
            case {"status": "declined"}:
                self._refused("")
            case {"type": "SubAgentActivity", "kind": "started", "agent_thread_id": str(id)}:
                turn.background.add(id)
            case {"type": "SubAgentActivity", "kind": "interacted"}:
                pass
            case {"agent_thread_id": str(id)} | {"process_id": str(id)}:
                turn.command_failed = bool(item.get("exit_code")) and id not in turn.background
                turn.background.discard(id)
                turn.ended.add(id)

    def _refused(self, text: str) -> None:
        """One refusal can show twice, as an item and as the call's output."""
        self._turn.refused = True
        if not self._news or self._news[-1].role != "tool":
            self._news.append(Message("tool", text))


def _window(entry: Any) -> list[Window]:
    try:
        return [msgspec.convert(entry | {"minutes": entry["window_minutes"]}, Window)]
    except (*MISREAD, msgspec.ValidationError):
        return []


def _kind_and_status(info: object) -> tuple[str, int]:
    """Codex writes a name, or an object with the name as its only key."""
    if isinstance(info, dict) and info:
        name, details = next(iter(info.items()))
        status = details.get("http_status_code") if isinstance(details, dict) else None
        return str(name), status if isinstance(status, int) else 0
    return info if isinstance(info, str) else "", 0
