"""The MCP server that Codex starts. It takes the hooks and the tools to their conversation."""

import json
import os
import signal
import sys
import threading

import msgspec

from supervisor.client import TOOLS
from supervisor.client.session import DETACHED
from supervisor.hosts.codex.conversation import Conversation
from supervisor.hosts.codex.hook import Hook
from supervisor.hosts.codex.wiring import HOOK_TOOL
from supervisor.hosts.kit import receipt
from supervisor.hosts.kit.mcp import LISTED_TOOLS, Call, Result, Server


class Adapter:
    def __init__(self, *, headless: bool) -> None:
        self._headless = headless
        self._conversations: dict[str, Conversation] = {}
        self._opening = threading.Lock()

    def handle(self, call: Call, cancelled: threading.Event) -> Result:
        thread = str(call.meta.get("threadId"))
        if call.name in TOOLS:
            # There is none for a subagent, or while the hooks are not trusted.
            if conversation := self._conversations.get(thread):
                return conversation.use(call.name, call.arguments)
            return Result(DETACHED["carry_on"])
        if call.name != HOOK_TOOL:
            return Result(f"heeler has no tool named {call.name!r}", error=True)
        hook = msgspec.convert(call.arguments, Hook)
        if thread != hook.session_id:  # a subagent shares its parent's session id
            return Result()
        with self._opening:
            if thread not in self._conversations:
                receipt.check_in()
                self._conversations[thread] = Conversation(hook, headless=self._headless)
        output = self._conversations[thread].answer(hook)
        return Result(json.dumps(output) if output else "")

    def close(self) -> None:
        for conversation in list(self._conversations.values()):
            conversation.close()


def serve(*, headless: bool) -> None:
    if os.environ.get("HEELER") == "off":
        return Server([], lambda call, cancelled: Result()).serve()
    adapter = Adapter(headless=headless)
    # This is how Codex says goodbye: SessionEnd can't call an MCP tool.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        return Server(LISTED_TOOLS, adapter.handle).serve()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        adapter.close()
