"""The process that the mod starts: an MCP server whose calls are the agent's events."""

import threading
from typing import Any

import msgspec

from actors.messages import events
from supervisor.hosts.claude import messages
from supervisor.hosts.claude.conversation import Conversation
from supervisor.hosts.claude.orders import Orders
from supervisor.hosts.claude.relay import Relay
from supervisor.hosts.kit import mcp, receipt

# By their names in lower case. The last four go to the daemon as they are.
CALLS = {
    shape.__name__.lower(): shape
    for shape in (
        *(messages.Open, messages.Close, messages.Poll, messages.Answer, messages.Slash),
        *(messages.Prompt, messages.Gate, messages.Ran, messages.Use, messages.Compacted),
        *(messages.Stop, messages.Relay),
        *(events.Input, events.Escape, events.Presence, events.Turn),
    )
}


class Adapter:
    def __init__(self) -> None:
        self._orders = Orders()
        self._conversation: Conversation | None = None
        self._switching = threading.Lock()
        self._relay: Relay | None = None

    def handle(self, call: mcp.Call, cancelled: threading.Event) -> mcp.Result:
        if call.name not in CALLS:
            return mcp.Result(f"there is no call named {call.name!r}", error=True)
        try:
            message = msgspec.convert(call.arguments or {}, CALLS[call.name])
        except msgspec.ValidationError as error:
            return mcp.Result(f"{call.name}: {error}", error=True)
        return mcp.Result(msgspec.json.encode(self._answer(message)).decode())

    def switch(self, opened: messages.Open | None) -> None:
        with self._switching:
            if self._conversation:
                self._conversation.close()
            self._conversation = Conversation(opened, self._orders) if opened else None
            if self._conversation:
                self._conversation.open()

    def close(self) -> None:
        if self._relay:
            self._relay.close()
        self.switch(None)

    def _ask_mod(self, hook: dict[str, Any]) -> str:
        return self._orders.ask("hook", threading.Event(), input=hook).text

    def _answer(self, message: object) -> object:
        match message:
            case messages.Open():
                self.switch(message)
            case messages.Close():
                self.switch(None)
            case messages.Relay():
                self._relay = self._relay or Relay(self._ask_mod)
                return self._relay.path
            case messages.Poll():
                return self._orders.next()
            case messages.Answer():
                self._orders.answered(message)
            case _:
                # An event sent while attaching would count as missed, which opens the gate.
                with self._switching:
                    conversation = self._conversation
                return conversation and conversation.answer(message)
        return None


def serve() -> None:
    receipt.check_in()
    adapter = Adapter()
    mcp.Server(mcp.LISTED_TOOLS, adapter.handle).serve()
    adapter.close()
