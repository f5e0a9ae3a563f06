"""A bare adapter on the Python kit. It takes steps as JSON lines, and prints each one's result."""

import json
import sys
from pathlib import Path

from actors.messages.events import Presence
from supervisor.client import Agent, Message, Session

session = Session("s1", Agent("bare", str(Path.cwd()), headless=True), wake=lambda prompted: None)


def stop(facts):
    tail = [Message(**message) for message in facts.pop("tail", ())]
    prompted = session.stop(**{"open": False} | facts, tail=tail)
    return prompted and prompted.text


steps = {
    "open": session.open,
    "attached": lambda: session.attached,
    "prompt": session.prompt,
    "call": lambda command: session.blocks("bash", {"command": command}),
    "refused": lambda command: session.ran(
        "bash", {"command": command}, "", ok=False, refused=True
    ),
    "ran": lambda command, text: session.ran("bash", {"command": command}, text),
    "streamed": lambda *deltas: [session.streamed(delta) for delta in deltas],
    "draft": lambda draft: session.report(Presence(draft)) and None,
    "turn": session.turn,
    "stop": stop,
    "close": session.close,
}
for line in sys.stdin:
    name, *given = json.loads(line)
    print(json.dumps(steps[name](*given)), flush=True)
