"""A request keeps its shape: each script runs in the bare pi and in the supervised one."""

import base64
from itertools import pairwise

import pytest

from tests.harness import shapes
from tests.harness.pi import DIALECTS
from tests.harness.steps import bash, call, fail, plan, say

ASKS = say("Which colour do you want?")
STORED = '[checkpoint]\ndelivery = "stored"'
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
# A call that the gate blocks, a batch, a failure, no output, an image, and a second prompt.
SCRIPT = (
    call(bash("exit 1")),
    call(plan("first", "second"), bash("echo one")),
    call(bash("exit 2")),
    call(bash("true")),
    call(("read", {"path": "pixel.png"})),
    call(bash("echo two")),
    ASKS,
    call(bash("echo three")),
    ASKS,
)
# A provider that builds its own requests, and shows them to no extension.
OWN_PROVIDER = """
import { streamSimple } from "@earendil-works/pi-ai/compat";
export default (pi) => pi.registerProvider("own", {
  baseUrl: "%s", apiKey: "dummy", api: "%s",
  models: [{ id: "m1", name: "m1", input: ["text"], contextWindow: 100000, maxTokens: 1000,
             cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }],
  streamSimple: (model, context, options) =>
    streamSimple({ ...model, provider: "inner", api: "openai-completions" }, context,
                 { ...options, onPayload: undefined }),
});"""


def dialects(*quick):
    return [pytest.param(d, marks=() if d in quick else pytest.mark.long) for d in DIALECTS]


def compare(pi, script=SCRIPT, arguments=("go", "blue")):
    """Returns the supervised requests, and what the supervised run stored."""
    pi.home.write("my project/pixel.png", PIXEL)
    bare = shapes.record(pi.model, script, lambda: pi.home.run("pi", "-p", *arguments))
    supervised = shapes.record(pi.model, script, lambda: pi.print(*arguments))
    shapes.assert_same_shape(bare, supervised)
    return supervised, pi.session_files()[-1].read_text()


def assert_only_appended(requests):
    for earlier, later in pairwise(requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages


@pytest.mark.parametrize("dialect", [d for d in dialects("anthropic") if d.values != ("pi",)])
def test_passing_text_ends_every_request_and_changes_nothing_else(pi, dialect):
    pi.speak(dialect)
    requests, stored = compare(pi)
    shapes.assert_prefixes(requests)
    marks = ["[plan first]"] * 2 + ["[checkpoint]"] * 7
    for request, mark in zip(requests, marks, strict=True):
        assert shapes.passing(request).count(mark) == request.text.count(mark) == 1
        assert mark not in stored


@pytest.mark.long
@pytest.mark.parametrize("dialect", DIALECTS)
def test_stored_text_adds_no_turn(pi, home, dialect):
    home.configure(STORED)
    pi.speak(dialect)
    requests, stored = compare(pi)
    assert [requests[-1].text.count(mark) for mark in ("[plan first]", "[checkpoint]")] == [1, 2]
    assert "[continue]" in stored


@pytest.mark.parametrize(
    "dialect",
    ["completions", *(pytest.param(d, marks=pytest.mark.long) for d in ("anthropic", "responses"))],
)
def test_copilot_bills_one_request_for_ten_tool_calls(pi, dialect):
    pi.speak(dialect, provider="github-copilot")
    script = [call(plan()), *(call(bash(f"echo {n}")) for n in range(9)), ASKS]
    requests, _ = compare(pi, script, ["go"])
    assert [request.headers["x-initiator"] for request in requests] == ["user"] + ["agent"] * 10
    assert all(map(shapes.passing, requests))


@pytest.mark.parametrize("delivery", ["", STORED], ids=["passing", "stored"])
def test_a_server_with_strict_rules_takes_every_request(pi, model, home, delivery):
    home.configure(delivery)
    model.rules += shapes.RULES
    requests = shapes.record(model, SCRIPT, lambda: pi.print("go", "blue"))
    assert "[plan first]" in requests[0].texts[-1]
    assert "[checkpoint]" in requests[2].text


@pytest.mark.long
@pytest.mark.parametrize("delivery", ["", STORED], ids=["passing", "stored"])
@pytest.mark.parametrize("when", ["between_prompts", "in_a_run"])
def test_the_list_comes_back_after_a_compaction_in_no_turn_of_its_own(
    pi, model, home, delivery, when
):
    home.configure(delivery)
    pi.settings(compaction={"keepRecentTokens": 1})
    overflow = fail(400, "prompt is too long: 9 tokens > 8 maximum")
    script = [call(plan("first", "second", "third")), call(bash("ls"))]
    script += [overflow if when == "in_a_run" else ASKS, call(bash("pwd")), ASKS]

    def converse(rpc):
        rpc.prompt("go")
        if when == "between_prompts":
            rpc.ask("compact")
            rpc.prompt("blue")
        rpc.quit()
        assert model.asides
        assert not any(map(shapes.passing, model.asides))

    bare = shapes.record(model, script, lambda: converse(pi.plain_rpc()))
    supervised = shapes.record(model, script, lambda: converse(pi.rpc()))
    shapes.assert_same_shape(bare, supervised)
    (assert_only_appended if delivery else shapes.assert_prefixes)(supervised[3:])
    assert supervised[4].text.count("#3 [pending] third") == 1


@pytest.mark.long
@pytest.mark.parametrize("api", ["home-made", "mistral-conversations"])
def test_a_provider_with_a_format_of_its_own_gets_stored_text(pi, model, home, api):
    home.write(".pi/agent/extensions/own.js", OWN_PROVIDER % (model.url, api))
    script = [call(plan()), call(bash("echo one")), call(bash("echo two")), ASKS]
    requests, stored = compare(pi, script, ["--model", "own/m1", "go"])
    assert_only_appended(requests)
    assert "[checkpoint]" in requests[-1].text
    assert "[checkpoint]" in stored


def test_delivery_follows_a_change_of_model(pi, model, home):
    model.script(call(plan("first", "second")), ASKS, ASKS, call(bash("ls")), ASKS)
    rpc = pi.rpc()
    rpc.prompt("go")
    rpc.ask("set_model", provider="gateway", modelId="g1")
    rpc.prompt("blue")
    assert model.requests[2].path == "/pi/messages"
    rpc.ask("set_model", provider="mock", modelId="m1")
    rpc.prompt("green")
    assert [request.text.count("[checkpoint]") for request in model.requests] == [0, 1, 1, 2, 2]
    assert pi.session_files()[0].read_text().count("[checkpoint]") == 1
    assert (home.notes("prompt"), rpc.notices) == (["go", "blue", "green"], [])


@pytest.mark.long
def test_a_fallback_to_a_model_with_another_delivery_is_still_nudged_and_bounded(pi, model, home):
    home.configure('[recovery]\nfallback_models = ["gateway/g1"]')
    limit = fail(429, "limit reached", type="usage_limit_reached", resets_in_seconds=9000)
    model.script(call(plan()), limit, call(bash("touch ran")), *[say("")] * 5)
    assert pi.print().returncode == 11
    assert (home.project / "ran").exists()
    assert [request.path for request in model.requests[2:]] == ["/pi/messages"] * 5
    assert "[checkpoint]" in pi.session_files()[0].read_text()
