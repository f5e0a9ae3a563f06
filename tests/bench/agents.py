"""What supervision costs a real agent."""

from tests.bench.hooks import hook_cost
from tests.bench.pairs import PAIRS, alternate, compare, daemon, timed
from tests.harness.model import Model
from tests.harness.pi import Pi
from tests.harness.steps import bash, call, plan, say, update

CALLS = 100


def pi():
    def run(supervised):
        steps = [[bash(f"echo {n}")] for n in range(CALLS)]
        if supervised:
            steps[0].insert(0, plan())
            steps[-1].append(update(1))
        model.forget()
        model.script(*(call(*step) for step in steps), say("Done. All tests pass."))
        home.heeler("install" if supervised else "uninstall", "pi")
        elapsed = timed(agent.plain)
        assert len(model.requests) == CALLS + 1
        assert ("[checkpoint]" in model.requests[-1].text) == supervised
        return elapsed

    with daemon() as home:
        model = Model()
        agent = Pi(home, model)
        run(True)
        results = alternate(lambda: run(True), lambda: run(False))
    compare(f"pi with {CALLS} tool calls", *results, "pi alone", 1.07)


def hooks():
    compare("a hook served by the adapter's process", *hook_cost(5 * PAIRS), "a command hook", 0.2)
