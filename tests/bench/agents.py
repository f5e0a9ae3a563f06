"""What supervision costs a real agent."""

import json

from supervisor.client import TOOLS
from tests.bench.hooks import hook_cost
from tests.bench.pairs import PAIRS, alternate, compare, daemon, timed
from tests.harness.model import Model
from tests.harness.pi import Pi
from tests.harness.steps import bash, call, plan, say, update

CALLS = 100
TURN_EVENTS = """turn_start context before_provider_request after_provider_response
    provider_stream_event message_update message_end tool_execution_start tool_call tool_result
    tool_execution_end"""
# The least that the adapter could cost: its two tools and its handlers, which here do nothing.
SHELL = f"""export default (pi) => {{
    Object.entries({json.dumps(TOOLS)}).forEach(([name, tool]) =>
    pi.registerTool({{ name, label: name, ...tool, execute: async () => ({{ content: [] }}) }}));
    for (const event of {json.dumps(TURN_EVENTS.split())}) pi.on(event, async () => {{}}); }};"""
COMMIT = "git init -q; git -c user.name=t -c user.email=t@t.test commit -qm start --allow-empty"


def pi(stand_in_only=False, repository=False):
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
        home.write(".pi/agent/extensions/tools/tools.mjs", SHELL)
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
        if repository:
            assert home.run("sh", "-ec", COMMIT).returncode == 0
        run(True)
        results = alternate(lambda: run(True), lambda: run(False))
    name = "pi with an empty adapter" if stand_in_only else f"pi with {CALLS} tool calls"
    compare(name + " in a repository" * repository, *results, "pi alone", 1.07)


def hooks():
    compare("a hook served by the adapter's process", *hook_cost(5 * PAIRS), "a command hook", 0.2)
