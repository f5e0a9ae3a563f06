"""The MCP server that Codex starts. It takes the hooks and the tools to their conversation."""

import contextlib
import json
import os
import signal
import sys
import threading

import msgspec

from supervisor import paths
from supervisor.client import TOOLS, Usage
from supervisor.client.session import DETACHED
from supervisor.hosts.codex.conversation import Conversation
from supervisor.hosts.codex.hook import Hook
from supervisor.hosts.codex.wiring import HOOK_TOOL
from supervisor.hosts.kit import receipt
from supervisor.hosts.kit.mcp import LISTED_TOOLS, Call, Result, Server
from supervisor.problem import Problem
from supervisor.wire import control


def serve(*, headless: bool) -> None:
    conversations: dict[str, Conversation] = {}
    opening, off, killed = threading.Lock(), os.environ.get("HEELER") == "off", False

    def handle(call: Call, cancelled: threading.Event) -> Result:
        thread = str(call.meta.get("threadId"))
        if call.name in TOOLS:
            # There is none for a subagent, or while the hooks are not trusted.
            if conversation := conversations.get(thread):
                return conversation.use(call.name, call.arguments)
            return Result(DETACHED["carry_on"])
        if call.name != HOOK_TOOL:
            return Result(f"heeler has no tool named {call.name!r}", error=True)
        hook = msgspec.convert(call.arguments, Hook)
        if off or thread != hook.session_id:  # a subagent shares its parent's session id
            if not off and (usage := hook.usage):
                threading.Thread(target=_charge, args=(hook.session_id, usage)).start()
            return Result()
        with opening:
            if thread not in conversations:
                receipt.check_in()
                conversations[thread] = Conversation(hook, headless=headless)
        output = conversations[thread].answer(hook)
        return Result(json.dumps(output) if output else "")

    # This is how Codex says goodbye: SessionEnd can't call an MCP tool.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        Server([] if off else LISTED_TOOLS, handle).serve()
        killed = True  # the pipe has closed with no goodbye
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for conversation in list(conversations.values()):
            conversation.close(killed=killed)


def _charge(parent: str, usage: Usage) -> None:
    """Codex starts a server for each subagent, so this process has no link for the parent."""
    with contextlib.suppress(Problem, OSError), control.connect(paths.socket_file()) as daemon:
        daemon.call("charge", {"session": parent, "usage": msgspec.to_builtins(usage)})
