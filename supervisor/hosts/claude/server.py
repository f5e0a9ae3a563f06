"""The process that the mod starts: an MCP server whose calls are the agent's events."""

import contextlib
import os
import queue
import signal
import tempfile
import threading
import time
from pathlib import Path

import msgspec

from supervisor import paths
from supervisor.hosts.claude import messages, relay
from supervisor.hosts.claude.conversation import Conversation
from supervisor.hosts.claude.orders import Orders
from supervisor.hosts.kit import mcp, receipt

# The user's SessionEnd hooks run before the mod hears of the end. They get 1.5 s by default.
GOODBYE_SECONDS, SIGTERM_SECONDS, POLL_SECONDS = 10, 0.3, 0.01


class Adapter:
    def __init__(self) -> None:
        self._orders, self._switching, self._claude = Orders(), threading.Lock(), os.getppid()
        self._conversation: Conversation | None = None
        # TMPDIR can be too long for a socket's path. The folder is the user's alone.
        short = len(os.fsencode(tempfile.gettempdir())) < paths.MAX_SOCKET_BYTES // 2
        self._folder = tempfile.TemporaryDirectory(prefix="heeler-", dir=None if short else "/tmp")
        self._goodbye = Path(self._folder.name, "goodbye")
        self._goodbye.touch()

    def handle(self, call: mcp.Call, cancelled: threading.Event) -> mcp.Result:
        try:
            message: object = msgspec.convert(call.arguments or {}, messages.SHAPES[call.name])
        except (KeyError, msgspec.ValidationError) as error:
            return mcp.Result(f"{call.name} is no valid call: {error}", error=True)
        return mcp.Result(msgspec.json.encode(self._answer(call.name, message)).decode())

    def close(self) -> None:
        """Claude Code ends this process before it tells the mod whether the human has quit.

        So a copy stays behind with the daemon's connection, and the mod leaves it word in a file.
        """
        if (conversation := self._conversation) and not conversation.done:
            if copy := conversation.fork():
                os.setpgid(copy, copy)  # Claude Code kills this group once its leader has gone
                os._exit(0)
            signal.alarm(2 * GOODBYE_SECONDS)  # the copy has none of the threads, so it could hang
            os.closerange(0, 3)
        ending = self._await_goodbye() if conversation and not conversation.done else None
        self._folder.cleanup()
        if conversation:
            conversation.close(ending or messages.Close())

    def _await_goodbye(self) -> messages.Close:
        until, file = time.monotonic() + GOODBYE_SECONDS, self._goodbye
        with contextlib.suppress(OSError):
            while time.monotonic() < until and not file.stat().st_size:
                os.kill(self._claude, 0)  # it raises once Claude Code has gone
                time.sleep(POLL_SECONDS)
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(file.read_bytes(), type=messages.Close)
        return messages.Close("other")

    def _answer(self, name: str, message: object) -> object:
        match name, message:
            case _, messages.Open() | messages.Close():
                self._switch(message)
                return str(self._goodbye)
            case _, messages.Answer():
                self._orders.answered(message)
                return None
            case "tools", _:
                return mcp.LISTED_TOOLS
            case "poll", _:
                return self._orders.next()
            case "relay", _:
                return relay.listen(Path(self._folder.name, "relay"), self._orders)
        # An event sent while attaching would count as missed, which opens the gate.
        with self._switching:
            conversation = self._conversation
        return conversation and conversation.answer(name, message)

    def _switch(self, message: messages.Open | messages.Close) -> None:
        with self._switching:
            ending, self._conversation = self._conversation, None
            if ending:
                ending.close(message if isinstance(message, messages.Close) else messages.Close())
            if isinstance(message, messages.Open):
                self._conversation = Conversation(message, self._orders)


def serve() -> None:
    terminated: queue.SimpleQueue[int] = queue.SimpleQueue()
    signal.signal(signal.SIGTERM, lambda number, _: terminated.put(number))
    receipt.check_in()
    adapter = Adapter()
    # Claude Code closes the input and then signals the process's tree, which a copy mustn't be in.
    with contextlib.suppress(ConnectionError, queue.Empty):
        mcp.Server(mcp.LISTED_TOOLS, adapter.handle).serve()
        terminated.get(timeout=SIGTERM_SECONDS)
    adapter.close()
