"""What an agent makes of one prompt, and what that is as a stop."""

import re
import threading
from typing import Any

from actors.messages import sizes
from supervisor.hosts.acp.messages import Fields, error_text, fields
from supervisor.hosts.acp.quirks import Quirks

HTTP_ERRORS = range(400, 600)


class Reply:
    def __init__(self, quirks: Quirks) -> None:
        self._quirks = quirks
        # The model's prose since its last tool call, and whether it has said or called anything.
        self.text, self.began = "", False
        # It has called a tool other than heeler's.
        self.worked = False
        # Something was refused, and whether that stands whatever the model does next.
        self.refused = self.halted = False
        # heeler has cancelled the prompt, to end a hang or a loop.
        self.interrupted = False
        self._error_in_prose: re.Match[str] | None = None
        self.response: Fields = {}
        self.arrived = threading.Event()

    def said(self, piece: str) -> None:
        self.text, self.began = (self.text + piece)[-sizes.TEXT_CHARS :], True
        self._error_in_prose = re.fullmatch(self._quirks.error_as_prose, piece)

    def called(self) -> None:
        self.text, self.began, self._error_in_prose = "", True, None

    @property
    def is_forgotten(self) -> bool:
        """Whether the agent has dropped the prompt, so "continue" would mean the one before."""
        failed_at_once = "error" in self.response and not self.began
        return self._quirks.forgets_prompts and (failed_at_once or self.interrupted)

    def facts(self, *, cancelled: bool) -> dict[str, Any]:
        """A stop's fields. Only the client's own cancel counts, since agents misreport one."""
        error, prose = fields(self.response, "error"), self._error_in_prose
        reason = fields(self.response, "result").get("stopReason")
        facts: dict[str, Any] = {"text": self.text, "refused": self.halted}
        if cancelled:
            return facts | {"reason": "aborted"}
        if self.interrupted:
            return facts | {"reason": "interrupted"}
        if error:
            status = error["code"] if error.get("code") in HTTP_ERRORS else 0
            return facts | {"reason": "error", "error": error_text(error), "status": status}
        if prose:
            return facts | {"reason": "error", "error": prose.string, "status": int(prose[1] or 0)}
        match reason:
            case "end_turn":
                return facts
            case "max_tokens":
                return facts | {"reason": "length"}
            case "refusal":
                return facts | {"reason": "error", "error": "refusal", "error_kind": "refusal"}
            case "cancelled" if self.refused:  # some agents end the turn at a refusal
                return facts
        return facts | {"reason": "toolUse", "blind": f"the agent itself ended the turn ({reason})"}
