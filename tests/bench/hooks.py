"""What one tool call's gate costs: through a long-lived server, and through a command hook.

Both are timed from outside Claude Code, so neither includes its own work in dispatching a hook.
"""

import contextlib
import itertools
import json
import resource
import subprocess
import sys
import time

from supervisor.wire import PROTOCOL
from tests.bench.pairs import alternate, compare
from tests.harness.home import HEELER, Home

WARM_UP_PAIRS = 3
# The least that a command hook can do. An event needs a session, so it attaches first.
COMMAND_HOOK = f"""
import json, socket, sys
event = json.load(sys.stdin)
daemon = socket.socket(socket.AF_UNIX)
daemon.connect(sys.argv[1])
lines = daemon.makefile()
def ask(method, **params):
    request = dict(jsonrpc="2.0", id=method, method=method, params=params)
    daemon.sendall(json.dumps(request).encode() + b"\\n")
    return next(m for m in map(json.loads, lines) if m.get("id") == method)["result"]
ask("attach", protocol={PROTOCOL}, session="command", agent=dict(name="claude"))
print(json.dumps(ask("tool_call", name=event["tool"], summary=json.dumps(event["input"]))))
"""


def hook_cost(pairs: int) -> tuple[list[float], list[float]]:
    """The seconds for each allowed call: through the server, and through the command."""
    with contextlib.closing(Home()) as home:
        home.serve()
        server = home.start(HEELER, "adapter", "claude", stdin=subprocess.PIPE)
        _ask(server, "open", {"id": "server", "cwd": str(home.project), "interactive": True})
        command = [sys.executable, "-I", "-S", "-c", COMMAND_HOOK, str(home.socket)]
        served, commanded = [], []
        for number in range(WARM_UP_PAIRS + pairs):
            event = {"tool": "Bash", "input": {"command": f"echo {number}"}}
            start = time.perf_counter()
            block = _ask(server, "gate", event)
            middle = time.perf_counter()
            reply = subprocess.check_output(command, input=json.dumps(event), text=True)
            commanded.append(time.perf_counter() - middle)
            served.append(middle - start)
            assert (block, json.loads(reply)) == ("", {})
        # A detached server would allow every call too, and faster.
        assert _ask(server, "slash", {}) == "There is no list."
    return served[WARM_UP_PAIRS:], commanded[WARM_UP_PAIRS:]


def _ask(server, name, arguments):
    params = {"name": name, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    print(json.dumps(request), file=server.stdin, flush=True)
    return json.loads(json.loads(server.stdout.readline())["result"]["content"][0]["text"])


def relay_cost():
    """The processor time of one hook of an agent whose hooks are commands, with its shell."""
    with contextlib.closing(Home()) as home:
        home.serve()
        home.heeler("install", "copilot")
        hooks = json.loads((home.path / ".copilot/hooks/heeler.json").read_text())["hooks"]
        numbers = itertools.count()

        def processor_time(*command, input=""):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            result = home.run(*command, input=input)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            assert result.stdout
            return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

        def hook():
            call = {"tool_name": "Bash", "tool_input": {"command": f"echo {next(numbers)}"}}
            fields = {"session_id": "s1", "cwd": str(home.project), **call}
            command = hooks["PreToolUse"][0]["bash"]
            return processor_time("bash", "-c", command, input=json.dumps(fields))

        hook()
        results = alternate(hook, lambda: processor_time(HEELER, "--version"))
        assert home.sessions()[0]["state"] == "working"
        home.kill_strays()
    compare("a command hook's processor time", *results, "heeler --version", 0.33)
