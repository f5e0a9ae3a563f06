"""What heeler has a second Codex do for a session: compact it, judge it, or say how it is set up.

That Codex has the session's settings, and so its provider, but no hook and no MCP server.
"""

import contextlib
import threading
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import tomli

from actors.messages.agent import Model
from actors.unstall.judge import Completion
from supervisor.hosts.codex import app_server, files
from supervisor.hosts.codex.app_server import AppServer
from supervisor.hosts.codex.command_line import SETTINGS, CommandLine
from supervisor.problem import Problem

COMPACT_SECONDS = 900
# The daemon gives up on a judge long before this, and the judge is then ended.
JUDGE_SECONDS = 600
# A goal would start a turn of its own in a session that is loaded.
ALONE = {
    "features": dict.fromkeys(("hooks", "goals", "plugins", "apps", "memories"), False),
    "notify": [],
}
TOOL_FEATURES = (
    *("shell_tool", "unified_exec", "view_image", "image_generation", "browser_use", "sleep_tool"),
    *("computer_use", "multi_agent", "multi_agent_v2", "tool_suggest", "code_mode"),
    "code_mode_host",
)
NO_TOOLS = {
    "features": dict.fromkeys(TOOL_FEATURES, False),
    "agents": {"enabled": False},
    "web_search": "disabled",
    "skills": {"include_instructions": False},
    "project_doc_max_bytes": 0,
    "developer_instructions": "",
}

Settings = dict[str, Any]


class Permissions(NamedTuple):
    sandbox: str
    # The name of the user's own permission profile, if one is in force.
    profile: str
    asks_human: bool


class Errands:
    def __init__(self, codex: str, line: CommandLine, cwd: str) -> None:
        """`line` is the one that started the session."""
        self._cwd, self._given = cwd, _settings(line)
        self._command = [codex, *(w for pair in line.options if pair[0] in SETTINGS for w in pair)]

    def permissions(self) -> Permissions:
        """Those that a new session would start with."""
        with self._server(app_server.PATIENCE_SECONDS) as (server, thread):
            started = server.ask("thread/start", ephemeral=True, **thread)
            sandbox = "".join(
                f"-{c.lower()}" if c.isupper() else c for c in started["sandbox"]["type"]
            )
            profile = (started.get("activePermissionProfile") or {}).get("id", "")
            own = "" if profile.startswith(":") else profile
            return Permissions(sandbox, own, started["approvalsReviewer"] == "user")

    def compact(self, id: str, model: Model) -> None:
        with self._server(COMPACT_SECONDS, model) as (server, thread):
            server.ask("thread/resume", threadId=id, excludeTurns=True, **thread)
            server.ask("thread/compact/start", threadId=id)
            for _ in server.turn():
                pass

    def complete(
        self, model: Model, system: str, text: str, cancelled: threading.Event
    ) -> Completion:
        """In a thread that is not saved, and has no environment for a tool to act on.

        No setting removes every tool that comes with a model, so a call to one ends the judge.
        """
        answer, tokens = "", 0
        with self._server(JUDGE_SECONDS, model, NO_TOOLS) as (server, thread):
            _end_when(cancelled, server)
            thread |= {"sandbox": "read-only", "approvalPolicy": "never", "environments": []}
            thread |= {"ephemeral": True, "baseInstructions": system, "experimentalRawEvents": True}
            started = server.ask("thread/start", **thread)
            prompt = [{"type": "text", "text": text}]
            server.ask("turn/start", threadId=started["thread"]["id"], input=prompt)
            for method, params in server.turn():
                if method == "rawResponseItem/completed" and params["item"]["type"].endswith(
                    "call"
                ):
                    raise Problem("the judge called a tool instead of answering")
                if method == "item/completed" and params["item"]["type"] == "agentMessage":
                    answer = params["item"]["text"]
                elif method == "thread/tokenUsage/updated":
                    tokens = params["tokenUsage"]["total"]["totalTokens"]
        return Completion(answer, tokens)

    @contextlib.contextmanager
    def _server(
        self, seconds: float, model: Model | None = None, *more: Settings
    ) -> Iterator[tuple[AppServer, dict[str, Any]]]:
        """Also gives the parameters that start or resume a thread in it."""
        with app_server.started(self._command, seconds) as server:
            configured = server.ask("config/read", cwd=self._cwd)["config"]
            servers = _merged(configured, self._given).get("mcp_servers") or ()
            off = {"mcp_servers": {name: {"enabled": False} for name in servers}}
            config = reduce(_merged, (self._given, ALONE, off, *more))
            chosen = {"model": model.id, "modelProvider": model.provider} if model else {}
            yield (
                server,
                {"cwd": self._cwd, "config": config} | {k: v for k, v in chosen.items() if v},
            )


def _settings(line: CommandLine) -> Settings:
    """What the command line adds to the user's settings. `codex app-server` takes no profile."""
    last = dict(line.options)
    if "--ignore-user-config" in last:
        raise Problem("`codex app-server` can't ignore the user's settings, as this session does")
    layers = [files.settings(f"{last['--profile']}.config.toml") if "--profile" in last else {}]
    for name, value in line.options:
        if name == "--config":
            key, _, text = value.partition("=")
            layers.append(_nested(key.strip().split("."), _parsed(text.strip())))
        elif name in ("--enable", "--disable"):
            layers.append({"features": {value: name == "--enable"}})
    return reduce(_merged, layers)


def _parsed(text: str) -> object:
    try:
        return tomli.loads(f"value = {text}")["value"]
    except ValueError:
        return text.strip("\"'")


def _nested(keys: list[str], value: object) -> Settings:
    return {keys[0]: _nested(keys[1:], value) if keys[1:] else value}


def _merged(under: Settings, over: Settings) -> Settings:
    tables = [k for k in over if isinstance(over[k], dict) and isinstance(under.get(k), dict)]
    return under | over | {key: _merged(under[key], over[key]) for key in tables}


def _end_when(cancelled: threading.Event, server: AppServer) -> None:
    def watch() -> None:
        if cancelled.wait(JUDGE_SECONDS):
            server.end()

    threading.Thread(target=watch, daemon=True).start()
