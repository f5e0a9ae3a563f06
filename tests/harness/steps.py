"""What the scripted model can be told to do."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Step:
    text: str = ""
    calls: tuple = ()
    truncated: bool = False
    status: int = 200
    error: dict | None = None
    headers: dict = field(default_factory=dict)
    # Events that come before the reply's own.
    opening: tuple = ()
    # Input tokens read from the cache and written to it, in the dialects that say so.
    cached: tuple = (0, 0)
    # The answer is withheld until `release` is set, or the client hangs up.
    held: bool = False
    # The text is streamed this many times, and only the answer's end is then withheld.
    streams: int = 0
    # The same, with the first event that contains this text, such as a call's arguments, sent once.
    held_at: str = ""
    # While the end is withheld, this is called now and then, and the event that it returns is sent.
    drip: Callable[[], dict] | None = None
    arrived: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)


def say(text, **options):
    return Step(text=text, **options)


def call(*calls, **options):
    """One message with these tool calls, each a (name, arguments) pair."""
    return Step(calls=calls, **options)


def fail(status, message, headers=None, **fields):
    return Step(status=status, error={"message": message, **fields}, headers=headers or {})


def verdict(word, **options):
    return say(json.dumps({"verdict": word, "reason": f"the judge says {word}"}), **options)


def plan(*titles, skills=(), skipped_rules=(), reason="a small task"):
    todos = [
        {"title": title, "status": "pending" if number else "in_progress"}
        for number, title in enumerate(titles or ["do the work"])
    ]
    arguments = {"skills": [*skills], "reason": reason, "skipped_rules": [*skipped_rules]}
    return "plan", arguments | {"todos": todos}


def update(id, status="done"):
    return "task_todo", {"action": "update", "id": id, "status": status}


def bash(command):
    return "bash", {"command": command}
