"""Reads the stops of the main conversation in a Claude Code session file, in the order written."""

import re
from typing import Any

from actors.messages.agent import Can, Model
from actors.messages.events import Stop
from actors.unstall.texts import NUDGE_LABEL
from supervisor.hosts.claude.conversation import KINDS
from supervisor.hosts.history import Entry, History, blocks, text_of, time_of

# Older versions write files that hold nothing but these, which name no session.
WITHOUT_SESSION = ("summary", "file-history-snapshot")
INTERRUPTED = "[Request interrupted by user"
# An empty reply is not recorded. Only Claude Code's own complaint about one is.
NO_OUTPUT = "[Your previous response had no visible output"
# Older versions mark a refusal only by what they tell the model.
REFUSAL = re.compile(
    r"user doesn't want to proceed|requires? approval|requested permissions to"
    r"|Permission to use .{0,500} has been denied"
)
# heeler's own blocks are recorded as refusals too.
BY_HEELER = re.compile(r" did not run[:.]| was refused and nothing changed: ")
REASONS = {"max_tokens": "length", "refusal": "error"}


class ClaudeHistory(History):
    agent = "claude"
    can = History.can - {Can.COMPACT, Can.SWITCH_MODEL}

    def __init__(self) -> None:
        super().__init__()
        # A reply is written a block at a time: this is its id, and its text so far.
        self._reply, self._text = "", ""
        self._planning = False
        # The calls that would change a file, of a reply that has seen any refusal.
        self._writes: set[str] = set()

    @staticmethod
    def recognises(entry: Entry) -> bool:
        return "type" in entry and ("sessionId" in entry or entry["type"] in WITHOUT_SESSION)

    def read(self, number: int, entry: Entry) -> None:
        id = str(entry.get("uuid") or number)
        match entry:
            case {"isSidechain": True} | {"isCompactSummary": True}:
                pass
            case {"type": "user", "message": {"content": content}}:
                if results := blocks(content, "tool_result"):
                    self._read_results(entry, results)
                else:
                    self._read_prompt(id, entry, text_of(content))
            case {"type": "assistant", "isApiErrorMessage": True, "message": dict(message)}:
                self.stopped(_failure(id, entry, text_of(message.get("content"))))
            case {"type": "assistant", "message": {"model": "<synthetic>"}}:
                pass  # a filler, written when a session that ends in a prompt is resumed
            case {"type": "assistant", "message": dict(message)}:
                self._read_reply(id, entry, message)
            case {"attachment": {"hookEvent": "Stop", "content": [str(text), *_]}} if (
                NUDGE_LABEL in text
            ):
                self.run_began(None)  # a print run is nudged from its Stop hook
            case {"subtype": "stop_hook_summary", "preventedContinuation": True}:
                self.refused = True
                self.stopped(Stop(id, text=self._text, at=time_of(entry)))

    def _read_prompt(self, id: str, entry: Entry, text: str) -> None:
        at = time_of(entry)
        if text.startswith(INTERRUPTED):
            self.stopped(Stop(id, "aborted", at=at))
        elif text.startswith(NO_OUTPUT):
            self.stopped(Stop(id, at=at, planning=self._planning))
        # Other notes of Claude Code's own come within a run.
        elif not entry.get("isMeta") or "turnOrigin" in entry or NUDGE_LABEL in text:
            origin = (entry.get("origin") or {}).get("kind", "human")
            own = entry.get("isMeta") or origin != "human" or text.startswith("<task-notification>")
            self._planning = entry.get("permissionMode") == "plan"
            self.prompted(text, at, by_human=not own)

    def _read_results(self, entry: Entry, results: list[Entry]) -> None:
        self.went_on()
        for result in results:
            if result.get("is_error"):
                text = text_of(result.get("content"))
                if (entry.get("toolDenialKind") or REFUSAL.search(text)) and not BY_HEELER.search(
                    text
                ):
                    self.refused = True
                    self._writes.clear()
            elif result.get("tool_use_id") in self._writes:
                self.refused = False

    def _read_reply(self, id: str, entry: Entry, message: Entry) -> None:
        if (reply := str(message.get("id") or id)) != self._reply:
            self._reply, self._text, self._writes = reply, "", set()
        text, ending = text_of(message.get("content")), message.get("stop_reason")
        calls = blocks(message.get("content"), "tool_use")
        self._text = "\n".join(filter(None, (self._text, text)))
        self._writes |= {call["id"] for call in calls if KINDS.get(call["name"]) == "write"}
        self.said(text)
        if calls or ending == "tool_use" or not (ending or self._text):
            self.went_on()
            return
        reason = REASONS.get(str(ending), "stop")
        refusal = "refusal" if reason == "error" else ""
        model = Model("anthropic", str(message.get("model") or ""))
        facts: dict[str, Any] = {"error_kind": refusal, "planning": self._planning}
        self.stopped(Stop(id, reason, self._text, refusal, model=model, at=time_of(entry), **facts))


def _failure(id: str, entry: Entry, text: str) -> Stop:
    kind, status, resets_at = str(entry.get("error") or ""), entry.get("apiErrorStatus"), None
    match entry.get("quotaLimits"):
        case {"status": "rejected", "resetsAt": int(at) | float(at)}:
            resets_at = at
    return Stop(
        id,
        "length" if kind == "max_output_tokens" else "error",
        error=text,
        status=status if isinstance(status, int) else 0,
        resets_at=resets_at,
        model=Model("anthropic"),
        at=time_of(entry),
    )
