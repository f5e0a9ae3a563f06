"""The adapter's process. An agent's first relay starts it, and it lasts as long as the agent."""

import json
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from supervisor.client import TOOLS
from supervisor.client.session import DETACHED
from supervisor.hosts import options
from supervisor.hosts.kit import mcp, receipt, relay, relayed
from supervisor.hosts.kit.hooks.conversation import Conversation, Process
from supervisor.hosts.kit.hooks.table import HEADLESS, STANDARD_EVENTS, Hook, Output, Table

POLL_SECONDS = 0.5
# An agent may fire its first hook while it is still starting its MCP servers.
TOOLS_SECONDS = 3
# An agent that a supervised one starts inherits these, and is no part of that run.
OF_ONE_RUN = ("HEELER_RUN", "HEELER_NAME", "HEELER_CHECK", HEADLESS, receipt.VARIABLE)


class Adapter:
    def __init__(self, table: Table, pid: int) -> None:
        self._table, self._agent = table, (agent := psutil.Process(pid))
        if receipt.VARIABLE in os.environ and not receipt.is_for(str(pid)):
            for name in OF_ONE_RUN:
                os.environ.pop(name, None)
        parts = options.split(_arguments_of(agent), table.grammar)
        headless = table.is_headless(parts, terminal=agent.terminal() is not None)
        self._process = Process(pid, parts, os.environ.get(HEADLESS, f"{headless:d}") == "1")
        self._is_off = os.environ.get("HEELER") == "off" or not table.starts_session(parts)
        self._conversations: dict[str, Conversation] = {}
        self._opening = threading.Lock()
        self._other_names: list[str] = []
        # An MCP call names no session, so it goes with the hook that came before it.
        self._callers: dict[str, Conversation | None] = {}
        self._tool_clients: set[BinaryIO] = set()
        self._tools_came = threading.Event()

    def serve(self) -> None:
        receipt.check_in(str(self._agent.pid))
        relayed.serve(socket.socket(fileno=0), self._relayed)
        while self._agent_lives():
            for conversation in list(self._conversations.values()):
                conversation.look()
        for conversation in list(self._conversations.values()):
            conversation.agent_has_gone()
        relayed.forget(str(self._agent.pid))
        for name in self._other_names:
            if relayed.leads_to(name, str(self._agent.pid)):  # a reopening may have taken it over
                relayed.forget(name)

    def _agent_lives(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            try:
                self._agent.wait(POLL_SECONDS)
            except psutil.TimeoutExpired:
                return self._agent.status() != psutil.STATUS_ZOMBIE
        return False

    def _relayed(self, label: str, connection: BinaryIO) -> None:
        if label != relay.TOOLS:
            hook = Hook(label, json.loads(connection.read().decode(errors="replace")))
            output = {} if self._is_off else self._answer(hook)
            connection.write(json.dumps(output).encode())
            return
        self._tool_clients.add(connection)
        self._tools_came.set()
        tools, descriptor = [] if self._is_off else mcp.LISTED_TOOLS, connection.fileno()
        try:
            mcp.Server(tools, self._use, descriptor, descriptor).serve()
        finally:
            self._tool_clients.remove(connection)
            if not self._tool_clients:  # some agents start a server afresh for each conversation
                self._tools_came.clear()

    def _answer(self, hook: Hook) -> Output:
        id, (tool, _) = hook.text("session_id"), self._table.call_of(hook)
        conversation = None
        if hook.event == "SessionEnd":
            is_quit = hook.text("reason") in self._table.quit_reasons and not self._process.headless
            if is_quit and (ended := self._conversations.pop(id, None)):
                ended.end(hung_up=self._agent.terminal() is None)
        elif id and not hook.text("agent_id"):  # a subagent is left alone
            conversation = self._conversation(id, hook)
        if hook.event == "PreToolUse" and tool in TOOLS:
            self._callers[tool] = conversation
        if hook.event == "UserPromptSubmit" and conversation and hook.text("prompt"):
            self._tools_came.wait(TOOLS_SECONDS)
            self._tools_came.set()
        output = (
            conversation.answer(hook, has_tools=bool(self._tool_clients)) if conversation else {}
        )
        return output | self._table.answer(hook)

    def _conversation(self, id: str, hook: Hook) -> Conversation | None:
        with self._opening:
            if id not in self._conversations and hook.event in STANDARD_EVENTS:
                self._conversations[id] = Conversation(self._table, self._process, hook)
                if self._table.detached_events and id.replace("-", "").isalnum():
                    self._other_names.append(id)
                    relayed.add_name(str(self._agent.pid), id)
            return self._conversations.get(id)

    def _use(self, call: mcp.Call, _: threading.Event) -> mcp.Result:
        if call.name not in TOOLS:
            return mcp.Result(f"heeler has no tool named {call.name!r}", error=True)
        if conversation := self._callers.get(call.name):
            return conversation.use(call.name, call.arguments)
        return mcp.Result(DETACHED["carry_on"])


def _arguments_of(agent: psutil.Process) -> list[str]:
    """Without the program, or Node and its script."""
    words = agent.cmdline()
    if Path(words[0]).name == "node":
        words = words[next((n for n, word in enumerate(words) if n and word[:1] != "-"), 0) :]
    return words[1:]
