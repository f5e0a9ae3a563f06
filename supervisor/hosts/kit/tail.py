"""The end of a conversation, which goes with a stop."""

import json
from collections import deque

from actors.messages import sizes
from supervisor.client import Message


class Tail(deque[Message]):
    def __init__(self) -> None:
        super().__init__(maxlen=sizes.TAIL_MESSAGES)

    def add_call(self, tool: str, arguments: object, result: str) -> None:
        self.append(Message("assistant", f"[{tool} {json.dumps(arguments):.500}]"))
        self.append(Message("tool", result[-sizes.TAIL_CHARS :]))

    def end_with(self, last_words: str) -> None:
        """A transcript may have brought them already."""
        if not self or self[-1] != Message("assistant", last_words):
            self.append(Message("assistant", last_words))
