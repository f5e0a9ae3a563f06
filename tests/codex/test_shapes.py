"""A request keeps its shape, apart from what Codex's own hook for adding context adds."""

from itertools import pairwise

from supervisor.hosts.codex import wiring
from tests.harness import shapes
from tests.harness.home import HEELER
from tests.harness.model import text_of
from tests.harness.steps import bash, call, plan, say

SCRIPT = (call(plan()), call(bash("echo one")), call(bash("exit 1")), say("Which colour?"))


def from_our_hook(message):
    marks = ("[plan first]", "[checkpoint]")
    return message.get("role") == "developer" and text_of(message).startswith(marks)


def test_only_the_context_hook_adds_to_a_request_and_nothing_is_taken_back(codex, model):
    # The bare Codex gets the two tools but no hook, as it gives an MCP tool's result its own form.
    codex.configure(mcp_servers={"heeler": wiring.server() | {"command": HEELER, "required": True}})
    bare = shapes.record(model, SCRIPT, codex.plain)
    supervised = shapes.record(model, SCRIPT, codex.headless)
    shapes.assert_same_shape(bare, supervised, own_hook=from_our_hook)
    assert not any(map(from_our_hook, bare[-1].messages))
    assert sum(map(from_our_hook, supervised[-1].messages)) == 2
    for earlier, later in pairwise(supervised):
        assert later.messages[: len(earlier.messages)] == earlier.messages
        assert later.body.get("tools") == earlier.body.get("tools")
