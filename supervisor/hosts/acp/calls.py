"""A session's tool calls, pieced together from updates that may come in any order."""

import re
from typing import NamedTuple

from actors.messages.events import ToolKind
from supervisor.client import TOOLS
from supervisor.hosts import SERVER
from supervisor.hosts.acp.messages import Fields, fields, text_of
from supervisor.hosts.acp.quirks import Quirks

OWN_TOOL = re.compile(rf"(?:mcp_+)?{SERVER}[-_/]+({'|'.join(TOOLS)})")
WRITING = ("edit", "delete", "move")


class Described(NamedTuple):
    tool: str
    arguments: object
    kind: ToolKind


class Call:
    def __init__(self, first: Fields, quirks: Quirks) -> None:
        self._fields = dict(first)
        # Later titles describe the arguments, and so can be whatever the model likes.
        name = first.get("name") or fields(first, "_meta").get("toolName") or first.get("title")
        if quirks.names_tool_in_id:
            name = str(first.get("toolCallId")).partition("__")[0]
        named = OWN_TOOL.fullmatch(str(name))
        self._own = named[1] if named else ""
        # As it was reported to the daemon. Its result has to be reported in the same words.
        self.reported: Described | None = None
        self.refused = False

    def update(self, more: Fields) -> None:
        self._fields |= {name: value for name, value in more.items() if value is not None}

    @property
    def own_tool(self) -> str:
        """`plan` or `task_todo`, if everything that is known of the call says so."""
        known = TOOLS[self._own]["parameters"]["properties"] if self._own else {}
        fits = fields(self._fields, "rawInput").keys() <= known.keys()
        return self._own if fits and self._fields.get("kind", "other") == "other" else ""

    @property
    def status(self) -> str:
        return str(self._fields.get("status", "pending"))

    @property
    def title(self) -> str:
        return str(self._fields.get("title") or "a tool")

    @property
    def result(self) -> str:
        return text_of(self._fields.get("content")) or str(self._fields.get("rawOutput", ""))

    def described(self) -> Described:
        kind = str(self._fields.get("kind", "other"))
        # With no arguments to tell calls apart, two different ones must not look like a loop.
        vague = {"title": self.title, "call": self._fields.get("toolCallId")}
        arguments = self._fields.get("rawInput") or vague
        tool = self.title if kind == "other" else kind
        return Described(tool, arguments, "write" if kind in WRITING else "other")
