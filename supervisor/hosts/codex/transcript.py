"""What hooks don't tell, read from the transcript as Codex writes it."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from supervisor.hosts import versions

# A refusal by policy, or for want of anyone to ask, shows only in the text the model gets.
REFUSAL = re.compile(
    r'CreateProcess \{ message: "Rejected|approval policy is Never'
    r"|(?:patch|exec command) rejected by user|rejected by user approval settings"
    r"|user (?:rejected|cancelled) MCP tool call|MCP tool call requires approval"
    # By a hook other than heeler's.
    r"|blocked by PreToolUse hook: (?!\S+ did not run: |This call did not run)"
)
# Up to this version, a shell that is still running shows only in its tool's output.
LAST_WITHOUT_SHELLS = (0, 172, 0)
RUNNING_SHELL = re.compile(
    r'(?:"wall_time_seconds":[\d.]+,"session_id":|^Process running with session ID )(\d+)',
    re.MULTILINE,
)


@dataclass
class Turn:
    """Codex's word for a run: from a prompt to its stop."""

    id: str = ""
    planning: bool = False
    proposed_plan: bool = False
    # A goal will start another turn after this one.
    for_goal: bool = False
    refused: bool = False
    # What the human has just set with /goal, which is a prompt that fires no hook.
    new_goal: str = ""
    # The shells and subagents that it started, and that are still running.
    background: set[str] = field(default_factory=set)
    # The end of a shell can be recorded before the output that shows it running.
    ended: set[str] = field(default_factory=set)
    error: str = ""


class Transcript:
    def __init__(self, path: str | None) -> None:
        """An ephemeral session has no path, and then nothing is known."""
        self._path, self._offset = path, 0
        self._reading = threading.Lock()
        self._turn = Turn()
        self.provider = self._goal = ""
        self._lists_shells = True

    @property
    def exists(self) -> bool:
        return self._path is not None

    def latest(self) -> Turn:
        """Read what is new. A line in a form that isn't known is skipped."""
        if self._path is None:
            return self._turn
        with self._reading, contextlib.suppress(OSError), Path(self._path).open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                with contextlib.suppress(ValueError, RecursionError):
                    self._read(json.loads(line))
        return self._turn

    def _read(self, entry: Any) -> None:
        match entry:
            case {"type": "session_meta", "payload": dict(meta)}:
                self.provider = str(meta.get("model_provider") or "")
                version = versions.parse(str(meta.get("cli_version")))
                self._lists_shells = version > LAST_WITHOUT_SHELLS
            case {"type": "event_msg", "payload": dict(event)}:
                self._read_event(event)
            case {
                "type": "response_item",
                "payload": {"output": str(text) | [*_, {"text": str(text)}]},
            }:
                self._turn.refused |= bool(REFUSAL.search(text))
                if not self._lists_shells:
                    self._turn.background |= set(RUNNING_SHELL.findall(text)) - self._turn.ended
            case {"payload": {"state": {"command_sessions": {"sessions": dict(shells)}}}}:
                for id, shell in shells.items():
                    match shell:
                        case {"status": "Running"}:
                            self._turn.background.add(id)
                        case {"status": _} | None:
                            self._turn.background.discard(id)

    def _read_event(self, event: dict[str, Any]) -> None:
        turn = self._turn
        match event:
            case {"type": "task_started", "turn_id": str(id)}:
                self._turn = Turn(id, planning=event.get("collaboration_mode_kind") == "plan")
                match event:
                    case {"turn_attribution": {"turn_trigger": "goal"}}:
                        self._turn.for_goal = True
                        self._turn.new_goal, self._goal = self._goal, ""
            case {"type": "task_complete", "error": {"message": str(message)}}:
                turn.error = message
            case {"type": "thread_goal_updated", "goal": {"status": status}}:
                turn.for_goal = status == "active"
                self._goal = str(event["goal"].get("objective", "")) if turn.for_goal else ""
            case {"type": "item_completed", "item": item}:
                _read_item(turn, item)


def _read_item(turn: Turn, item: Any) -> None:
    match item:
        case {"status": "declined"}:
            turn.refused = True
        case {"type": "Plan"}:
            turn.proposed_plan = True
        case {"type": "SubAgentActivity", "kind": "started", "agent_thread_id": str(id)}:
            turn.background.add(id)
        case {"type": "SubAgentActivity", "kind": "interacted"}:
            pass
        case {"agent_thread_id": str(id)} | {"process_id": str(id)}:
            turn.background.discard(id)
            turn.ended.add(id)
