"""What `heeler replay` takes over one long session, and over one ten times as long."""

import json
import os
import subprocess
from contextlib import closing

from tests.bench.pairs import say
from tests.harness.home import HEELER, Home

MEGABYTES = (21, 214)
CALLS_PER_STOP = 20
OUTPUT = "a line of a tool's output\n" * 40
AT = {"timestamp": "2030-01-10T22:00:00Z"}


def pi():
    def message(role, content, **more):
        return {"type": "message", "message": {"role": role, "content": content, **more}}

    call = [message("assistant", [], stopReason="toolUse"), message("toolResult", OUTPUT)]
    run = [message("user", "go"), *call * CALLS_PER_STOP, message("assistant", "Now I'll fix it.")]
    return {"type": "session", "version": 3}, run


def claude():
    def message(role, content):
        return {"type": role, "message": {"content": content}}

    use = message("assistant", [{"type": "tool_use", "id": "1", "name": "Bash"}])
    call = [use, message("user", [{"type": "tool_result", "content": OUTPUT}])]
    run = [message("user", "go"), *call * CALLS_PER_STOP, message("assistant", "Now I'll fix it.")]
    return {"type": "mode", "sessionId": "s"}, run


def codex():
    def event(type, **more):
        return {"type": "event_msg", "payload": {"type": type, **more}}

    items = [{"type": "function_call"}, {"type": "function_call_output", "output": OUTPUT}]
    call = [{"type": "response_item", "payload": item} for item in items]
    start = [event("task_started"), event("user_message", message="go")]
    end = event("task_complete", last_agent_message="Now I'll fix it.")
    return {"type": "session_meta", "payload": {}}, [*start, *call * CALLS_PER_STOP, end]


def write(path, header, run, megabytes):
    """Returns the number of stops."""
    number = stops = 0
    with path.open("w") as file:
        print(json.dumps(header), file=file)
        while file.tell() < megabytes * 1e6:
            for entry in run:
                tree = {"id": str(number + 1), "parentId": str(number) if number else None}
                print(json.dumps(entry | tree | AT), file=file)
                number += 1
            stops += 1
    return stops


def measure(home, path, stops):
    """The peak of resident memory in megabytes, and the seconds of processor time."""
    output = home.path / "output"
    with output.open("w") as file:
        process = subprocess.Popen([HEELER, "replay", "--json", path], env=home.env, stdout=file)
        _, _, usage = os.wait4(process.pid, 0)
    assert json.loads(output.read_text())["totals"]["actions"] == {"judge": stops}
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def replay():
    with closing(Home()) as home:
        path = home.path / "session.jsonl"
        for agent in (pi, claude, codex):
            (small, _), (large, seconds) = (
                measure(home, path, write(path, *agent(), size)) for size in MEGABYTES
            )
            figure = f"{large:.0f} MB and {seconds:.0f} s, against {small:.0f} MB for a tenth"
            name = f"replay of {MEGABYTES[1]} MB from {agent.__name__}"
            say(name, figure, "flat", large - small < 3)
