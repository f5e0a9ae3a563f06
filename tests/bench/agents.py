"""What supervision costs a real agent."""

import json

from supervisor.client import TOOLS
from tests.bench.hooks import hook_cost
from tests.bench.pairs import PAIRS, alternate, compare, daemon, timed
from tests.harness.model import Model
from tests.harness.pi import Pi
from tests.harness.steps import bash, call, plan, say, update

CALLS = 100
# The least that an extension with heeler's two tools can cost: it registers them, and does nothing.
TOOLS_ONLY = f"""export default (pi) =>
    Object.entries({json.dumps(TOOLS)}).forEach(([name, tool]) =>
    pi.registerTool({{ name, label: name, ...tool, execute: async () => ({{ content: [] }}) }}));"""


def pi(stand_in_only=False):
    def run(supervised):
        stand_in = supervised and stand_in_only
        steps = [[bash(f"echo {n}")] for n in range(CALLS)]
        if supervised:
            steps[0].insert(0, plan())
            steps[-1].append(update(1))
        model.forget()
        model.script(*(call(*step) for step in steps), say("Done. All tests pass."))
        home.heeler("install" if supervised and not stand_in else "uninstall", "pi")
        # An .mjs file, like the adapter, since pi compiles any other kind.
        home.write(".pi/agent/extensions/tools/tools.mjs", TOOLS_ONLY)
        home.write(
            ".pi/agent/extensions/tools/package.json",
            {"pi": {"extensions": ["./tools.mjs"] * stand_in}},
        )
        elapsed = timed(agent.plain)
        assert len(model.requests) == CALLS + 1
        assert ("[checkpoint]" in model.requests[-1].text) == (supervised and not stand_in)
        return elapsed

    with daemon() as home:
        model = Model()
        agent = Pi(home, model)
        run(True)
        results = alternate(lambda: run(True), lambda: run(False))
    name = "pi with only the two tools" if stand_in_only else f"pi with {CALLS} tool calls"
    compare(name, *results, "pi alone", 1.07)


def hooks():
    compare("a hook served by the adapter's process", *hook_cost(5 * PAIRS), "a command hook", 0.2)
