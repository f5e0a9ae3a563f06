"""The front for `heeler run acp`: a client that sends one prompt and grants nothing."""

import itertools
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from supervisor.client.text import repaired
from supervisor.hosts.acp import messages
from supervisor.hosts.acp.messages import Fields, Outlet, fields
from supervisor.hosts.acp.proxy import Proxy, agents_variables
from supervisor.hosts.kit import receipt
from supervisor.plain import one_line, plain
from supervisor.problem import Problem
from supervisor.version import VERSION
from supervisor.wire import jsonrpc

# Some agents go on running once their input has closed.
EXIT_SECONDS = 1
START_SECONDS = 120


class Died(Exception):
    pass


class Signalled(Exception):
    def __init__(self, signal: signal.Signals) -> None:
        self.signal = signal


class Client:
    def __init__(self, command: list[str], resume: Callable[[str, str], str]) -> None:
        pipe, self._name = subprocess.PIPE, Path(command[0]).name
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=agents_variables())
        assert self._process.stdin
        self._agent = Outlet(self._process.stdin)
        self._inbox = queue.SimpleQueue[Fields | signal.Signals | None]()
        self._proxy = Proxy(
            self._agent,
            lambda line: self._inbox.put(messages.read(line)),
            headless=True,
            notice=lambda _, text: print(f"heeler: {one_line(text)}", file=sys.stderr, flush=True),
            resume=resume,
        )
        self._ids = itertools.count(1)
        self._prompting = self._has_history = self._mid_line = False

    def run(self, first_prompt: str, session: str, text: str) -> int:
        """`session` is one to go on with, and `text` is then the prompt. Returns the exit code."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._inbox.put(signal.Signals(number)))
        threading.Thread(target=self._listen, daemon=True).start()
        receipt.check_in()
        goodbye: str | None = ""
        try:
            return self._converse(first_prompt, session, text)
        except Signalled as signalled:
            goodbye = signalled.signal.name
            return 128 + signalled.signal
        except Died:
            goodbye = None
            raise Problem(f"{self._name} exited before it had answered") from None
        finally:
            self._end_line()
            self._proxy.close(goodbye)
            self._end_agent()

    def _converse(self, first_prompt: str, session: str, text: str) -> int:
        about = {"name": "heeler", "version": VERSION}
        hello = self._require(
            "initialize", protocolVersion=messages.VERSION, clientCapabilities={}, clientInfo=about
        )
        if hello.get("protocolVersion") != messages.VERSION:
            raise Problem(f"{self._name} doesn't speak version {messages.VERSION} of ACP")
        place: Fields = {"cwd": str(Path.cwd()), "mcpServers": []}
        if not session:
            session = self._require("session/new", **place)["sessionId"]
        elif fields(hello, "agentCapabilities").get("loadSession"):
            self._require("session/load", sessionId=session, **place)
        else:
            raise Problem(f"{self._name} can't open a session again")
        # An agent may have kept nothing of a task to which its model never replied.
        texts = [first_prompt] * (not self._has_history) + [text]
        self._prompting = True
        prompt = [messages.text_block("\n\n".join(filter(None, texts)))]
        response = self._call("session/prompt", None, sessionId=session, prompt=prompt)
        if error := fields(response, "error"):
            raise Problem(f"{self._name}: {messages.error_text(error)}")
        return 0

    def _require(self, method: str, **params: object) -> Fields:
        response = self._call(method, START_SECONDS, **params)
        if error := fields(response, "error"):
            raise Problem(f"{self._name} refused {method}: {messages.error_text(error)}")
        return fields(response, "result")

    def _call(self, method: str, seconds: float | None, **params: object) -> Fields:
        id = next(self._ids)
        self._proxy.from_client(jsonrpc.request(id, method, params))
        while True:
            try:
                message = self._inbox.get(timeout=seconds)
            except queue.Empty:
                raise Problem(f"{self._name} doesn't answer; is it in its ACP mode?") from None
            if message is None:
                raise Died
            if isinstance(message, signal.Signals):
                raise Signalled(message)
            if "method" in message:
                self._handle(message)
            elif message.get("id") == id:
                return message

    def _handle(self, message: Fields) -> None:
        update, id = fields(message, "params", "update"), message.get("id")
        if id is not None:
            unknown = jsonrpc.RpcError(
                jsonrpc.METHOD_NOT_FOUND, "heeler's client has no such method"
            )
            self._proxy.from_client(jsonrpc.failure(id, unknown))
        elif update.get("sessionUpdate") not in ("agent_message_chunk", "tool_call"):
            pass
        elif not self._prompting:
            self._has_history = True
        elif update["sessionUpdate"] == "tool_call":
            self._end_line()
        elif text := messages.text_of([update.get("content")]):
            shown = plain(text) if sys.stdout.isatty() else text
            print(repaired(shown), end="", flush=True)
            self._mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._mid_line = False
            print(flush=True)

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            for line in self._process.stdout:
                self._proxy.from_agent(line)
        finally:
            self._inbox.put(None)

    def _end_agent(self) -> None:
        """If it won't exit, its children are ended too, as a launcher may not pass a signal on."""
        family = []
        with suppress(psutil.Error):
            family = [agent := psutil.Process(self._process.pid), *agent.children(recursive=True)]
        self._agent.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_SECONDS)
            return
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in family:
                with suppress(psutil.Error):
                    end(process)
            _, family = psutil.wait_procs(family, EXIT_SECONDS)
