"""The benchmark: `python -m tests.bench [NAME…]`. It needs Linux, and a quiet machine."""

import resource
import sys

from tests.bench import (
    agents,
    commands,
    errors,
    hooks,
    latency,
    memory,
    messages,
    night,
    replay,
    scale,
)

MEASURES = {
    "verdict": latency.verdict,
    "crowd": latency.crowd,
    "late": latency.late,
    "pi": agents.pi,
    "repository": lambda: agents.pi(repository=True),
    "floor": lambda: agents.pi(stand_in_only=True),
    "hooks": agents.hooks,
    "relay": hooks.relay_cost,
    "memory": memory.memory,
    "idle": memory.idle,
    "status": commands.status,
    "report": commands.report,
    "replay": replay.replay,
    "errors": errors.errors,
    "night": night.faults,
    "fleet": night.fleet,
    "expired": scale.expired,
    "lookup": scale.lookup,
    "needy": scale.needy,
    "lists": scale.long_lists,
    "messages": messages.messages,
}

names = sys.argv[1:] or list(MEASURES)
if unknown := set(names) - set(MEASURES):
    sys.exit(f"no measure is called {', '.join(unknown)}; there are: {', '.join(MEASURES)}")
_, most = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
for name in names:
    MEASURES[name]()
