"""Reads the stops in one of Codex's session files, which it calls rollouts."""

import json
from typing import Any

from actors.messages.agent import Can, Model
from actors.messages.events import Stop
from actors.unstall.texts import NUDGE_LABEL
from supervisor.hosts.codex.transcript import Transcript
from supervisor.hosts.history import Entry, History, text_of, time_of

KINDS_OF_ENTRY = ("session_meta", "response_item", "event_msg", "turn_context")


class CodexHistory(History):
    agent = "codex"
    can = History.can - {Can.COMPACT, Can.SWITCH_MODEL}

    def __init__(self) -> None:
        super().__init__()
        self._transcript, self._model, self._is_subagent = Transcript(None), "", False
        # Older versions don't mark turns. There, a reply that nothing follows is a stop.
        self._marks_turns = False
        # A compaction is a turn too, but one with no prompt and no reply.
        self._is_run = False
        # What the model has last said in this turn, and what it has asked with a tool.
        self._text = self._question = ""

    @staticmethod
    def recognises(entry: Entry) -> bool:
        return entry.get("type") in KINDS_OF_ENTRY and "payload" in entry

    def read(self, number: int, entry: Entry) -> None:
        match entry:
            case _ if self._is_subagent:
                return
            case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
                self._is_subagent = True
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                self._model = model
            case {"metadata": {"compaction_output": True}}:
                return
        self._transcript.read(entry)
        for message in self._transcript.news():
            if message.role == "tool":
                self.refused = True
                continue
            self._is_run, self._text = True, message.text
            self.said(message.text)
            if not self._marks_turns:
                self._stop(number, entry, text=message.text)
        self._read_payload(number, entry)

    def _read_payload(self, number: int, entry: Entry) -> None:
        turn = self._transcript.latest()
        match entry.get("payload"):
            case {"type": "task_started"}:
                self._marks_turns, self._is_run = True, turn.for_goal
                self._text = self._question = ""
                self.run_began(None if turn.for_goal else time_of(entry))
            case {"type": "user_message", "message": said} | {
                "item": {"type": "UserMessage", "content": said}
            }:
                self._is_run = True
                self.prompted(text_of(said), time_of(entry))
            # A nudge from heeler's Stop hook continues the turn, so nothing else marks that stop.
            case {"role": "user", "content": [{"text": str(text)}]} if NUDGE_LABEL in text:
                if self._is_run:
                    self._stop(number, entry, text=self._text)
                    self.run_began(None)
                self._text = ""
            case {"item": {"type": "FileChange", "status": "completed"}}:
                self.refused = False
            case {"name": "request_user_input_async", "arguments": str(arguments)}:
                asked = json.loads(arguments)["questions"][0]
                self._question = str(asked.get("title") or asked["question"])
            case {"type": "function_call" | "custom_tool_call" | "local_shell_call"}:
                self._text = ""
                self.went_on()
            case {"type": "turn_aborted", "reason": "interrupted"}:
                self._stop(number, entry, reason="aborted")
            case {"type": "task_complete"} if turn.error:
                self._stop(number, entry, **turn.failure())
            case {"type": "task_complete"} if self._is_run:
                text = entry["payload"].get("last_agent_message")
                self._stop(number, entry, text=str(text or ""))

    def _stop(self, number: int, entry: Entry, **facts: Any) -> None:
        turn, model = self._transcript.latest(), Model(self._transcript.provider, self._model)
        id = str(entry["payload"].get("turn_id") or number)
        facts |= {"planning": turn.planning, "question": self._question}
        facts |= {"handled_by": "/goal" if turn.for_goal and "text" in facts else ""}
        self.stopped(Stop(id, model=model, at=time_of(entry), **facts))
