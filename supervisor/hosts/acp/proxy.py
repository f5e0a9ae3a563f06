"""Stands between a client and an agent. Whatever it has no part in, it passes on byte for byte."""

import itertools
import os
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from supervisor import paths
from supervisor.client import TOOLS
from supervisor.client.session import DETACHED
from supervisor.config.options import PROXIED
from supervisor.hosts import SERVER
from supervisor.hosts.acp import messages
from supervisor.hosts.acp.conversation import Conversation, Surroundings
from supervisor.hosts.acp.messages import Fields, Outlet, fields
from supervisor.hosts.acp.quirks import QUIRKS, Quirks
from supervisor.hosts.acp.reply import Reply
from supervisor.hosts.kit import mcp, relay, relayed
from supervisor.wire import control, jsonrpc

OPENING = ("session/new", "session/load", "session/resume", "session/fork")
CONFIGURING = ("session/set_mode", "session/set_model", "session/set_config_option")
CLOSING = ("session/close", "session/delete")
# An MCP call can overtake the update that announces it.
ANNOUNCED_SECONDS, POLL_SECONDS = 1, 0.02
ENFORCED = " On a new task, other tools are blocked until this is called."
LISTED_TOOLS = [
    tool | {"description": tool["description"].replace(ENFORCED, "")} for tool in mcp.LISTED_TOOLS
]


def agents_variables() -> dict[str, str]:
    """An adapter that is installed in the agent stays out, so that a session is supervised once."""
    return {**os.environ, "HEELER": "off", PROXIED: "1"}


class Proxy:
    def __init__(
        self,
        agent: Outlet,
        to_client: Callable[[bytes], None],
        *,
        headless: bool = False,
        notice: Callable[[str, str], None] | None = None,
        resume: Callable[[str, str], str] = lambda id, cwd: "",
    ) -> None:
        self._agent, self._to_client = agent, to_client
        self._around = Surroundings(
            "", Quirks(), headless, self._ask, agent.write, to_client, notice or self._say, resume
        )
        self._speaks_our_version = False
        self._conversations: dict[str, Conversation] = {}
        # By request id: the client's requests whose answers matter, with the label of the MCP
        # server that was added to each; and the prompts whose answers go to a conversation.
        self._watched: dict[jsonrpc.Id, tuple[Fields, str]] = {}
        self._replies: dict[jsonrpc.Id, Reply] = {}
        self._labelled: dict[str, Conversation] = {}
        self._numbers = itertools.count(1)
        self._socket = ""
        with suppress(OSError):  # the model then goes without heeler's tools
            self._socket = relayed.listen(self._serve_tools)

    def from_client(self, line: bytes) -> None:
        self._agent.write(_filtered(line, self._client_said))

    def from_agent(self, line: bytes) -> None:
        if line := _filtered(line, self._agent_said):
            self._to_client(line)

    def close(self, signal: str | None) -> None:
        """With None the agent has died, and its sessions get no goodbye, so they show as lost."""
        if self._socket:
            relayed.forget(self._socket)
        if signal is not None:
            for conversation in list(self._conversations.values()):
                conversation.close(signal)

    def _client_said(self, message: Fields, line: bytes) -> bytes:
        """Returns what is to be passed on."""
        method, params, id = message.get("method"), fields(message, "params"), _id_of(message)
        conversation = self._conversations.get(str(params.get("sessionId")))
        if method == "session/prompt" and conversation and id is not None:
            conversation.prompt(message)
            return b""
        if method == "session/cancel" and conversation:
            conversation.cancel(line)
            return b""
        if method in ("initialize", *OPENING, *CONFIGURING) and id is not None:
            label = self._add_server(params) if method in OPENING else ""
            self._watched[id] = message, label
            return messages.written(message) if label else line
        if method in CLOSING and conversation:
            self._conversations.pop(conversation.id).close("")
        elif method is None:
            for one in list(self._conversations.values()):
                one.dialog_answered(id, fields(message, "result"))
        return line

    def _agent_said(self, message: Fields, line: bytes) -> bytes:
        method, params, id = message.get("method"), fields(message, "params"), _id_of(message)
        conversation = self._conversations.get(str(params.get("sessionId")))
        if method is None and (reply := self._replies.pop(id, None)):
            reply.response = message
            reply.arrived.set()
            return b""
        if method is None and id in self._watched:
            self._answered(*self._watched.pop(id), message)
        elif method == "session/update" and conversation:
            conversation.updated(fields(params, "update"))
        elif method == "elicitation/create" and (asker := self._asker(conversation)):
            asker.form_shown(id, params)
        elif method == "session/request_permission" and (asker := self._asker(conversation)):
            answer = asker.permission_asked(id, params)
            self._agent.write(jsonrpc.response(id, answer) if answer else b"")
            return b"" if answer else line
        return line

    def _asker(self, named: Conversation | None) -> Conversation | None:
        """A subagent may ask under a session id of its own."""
        running = [one for one in self._running() if named in (None, one)]
        return running[0] if len(running) == 1 else None

    def _running(self) -> list[Conversation]:
        return [one for one in list(self._conversations.values()) if one.is_running]

    def _answered(self, request: Fields, label: str, response: Fields) -> None:
        params, result = fields(request, "params"), fields(response, "result")
        id = str(result.get("sessionId") or params.get("sessionId"))
        if "error" in response:
            return
        if request["method"] == "initialize":
            name = str(fields(result, "agentInfo").get("name", ""))
            self._around = self._around._replace(agent_name=name, quirks=QUIRKS.get(name, Quirks()))
            self._speaks_our_version = result.get("protocolVersion") == messages.VERSION
        elif request["method"] in OPENING and self._speaks_our_version:
            if id not in self._conversations:
                cwd = str(params.get("cwd", ""))
                self._conversations[id] = Conversation(id, cwd, self._around, has_tools=bool(label))
            self._labelled[label] = self._conversations[id]
        if conversation := self._conversations.get(id):
            conversation.configured(params | result)

    def _ask(self, request: Fields, reply: Reply) -> None:
        request = {"id": f"heeler-{next(self._numbers)}"} | request
        self._replies[request["id"]] = reply
        self._agent.write(messages.written(request))

    def _say(self, session: str, text: str) -> None:
        content = messages.text_block(f"\n\n[heeler: {text}]\n\n")
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        self._to_client(
            jsonrpc.notification("session/update", {"sessionId": session, "update": update})
        )

    # heeler's two tools.

    def _add_server(self, params: Fields) -> str:
        """Returns the label that its calls will come with, or "" if it was not added."""
        servers = params.get("mcpServers", [])
        taken = any(server.get("name") == SERVER for server in messages.items(servers))
        if taken or self._around.quirks.ignores_added_servers:
            return ""
        if not (self._socket and self._speaks_our_version and isinstance(servers, list)):
            return ""
        with suppress(OSError):
            if control.is_listening(paths.socket_file()):
                label = f"{relay.TOOLS}-{next(self._numbers)}"
                command, *arguments = relayed.command(self._socket, label)
                ours = {"name": SERVER, "command": command, "args": arguments, "env": []}
                params["mcpServers"] = [*servers, ours]
                return label
        return ""

    def _serve_tools(self, label: str, connection: BinaryIO) -> None:
        def use(call: mcp.Call, _: threading.Event) -> mcp.Result:
            if call.name in TOOLS and (conversation := self._caller(call.name, label)):
                return conversation.use(call.name, call.arguments)
            return mcp.Result(DETACHED["carry_on"])

        mcp.Server(LISTED_TOOLS, use, connection.fileno(), connection.fileno()).serve()

    def _caller(self, tool: str, label: str) -> Conversation | None:
        """Some agents use one server for all sessions, so the label only settles a doubt."""
        running = self._running()
        deadline = time.monotonic() + ANNOUNCED_SECONDS
        while len(running) > 1 and time.monotonic() < deadline:
            if calling := [one for one in running if one.awaits(tool)]:
                running = calling
                break
            time.sleep(POLL_SECONDS)
        return running[0] if len(running) == 1 else self._labelled.get(label)


def _filtered(line: bytes, filter: Callable[[Fields, bytes], bytes]) -> bytes:
    try:
        return filter(messages.read(line), line)
    except Exception:  # a fault of heeler's must not cut the client off from its agent
        traceback.print_exc()
        return line


def _id_of(message: Fields) -> jsonrpc.Id:
    id = message.get("id")
    return id if isinstance(id, int | str) else None
