"""A supervised OpenCode's requests have the shape of the bare one's, on every dialect."""

from itertools import pairwise, product

import pytest

from tests.harness import shapes
from tests.harness.opencode import DIALECTS, ONE, TWO, Opencode
from tests.harness.steps import bash, call, fail, plan, say, update

pytestmark = pytest.mark.long
DONE = say("Done. All tests pass.")
# The requests end with a prompt, a blocked call, heeler's own result, a result, and a failure.
SCRIPT = (
    call(bash("echo early")),
    call(plan()),
    call(bash("echo one"), bash("echo two")),
    call(("read", {"path": "missing", "filePath": "missing"})),
    call(update(1)),
    DONE,
)
STORED = '[checkpoint]\ndelivery = "stored"'


def compare(opencode, model):
    bare = shapes.record(model, SCRIPT, opencode.plain)
    supervised = shapes.record(model, SCRIPT, opencode.headless)
    shapes.assert_same_shape(bare, supervised)
    return supervised


def assert_stored(requests):
    assert requests[-1].text.count("[plan first]") == 1
    assert "[checkpoint]" in requests[-1].text
    for earlier, later in pairwise(requests):
        assert later.texts[: len(earlier.texts)] == earlier.texts


def test_a_strict_server_takes_every_request(either, model):
    model.rules += shapes.RULES
    requests = compare(either, model)
    shapes.assert_prefixes(requests)
    heads = [shapes.passing(request).partition("]")[0] for request in requests[:5]]
    assert heads == ["[plan first"] * 2 + ["[checkpoint"] * 3


@pytest.mark.parametrize(
    ("version", "dialect"),
    [*((ONE, name) for name in ("responses", "gemini", "mistral")), *product([TWO], DIALECTS)],
)
def test_the_passing_text_changes_no_shape_and_no_prefix(home, model, version, dialect):
    opencode = Opencode(home, model, version=version)
    opencode.speak(dialect)
    requests = compare(opencode, model)
    shapes.assert_prefixes(requests)
    assert all(shapes.passing(request) for request in requests[:5])


@pytest.mark.parametrize(("dialect", "width"), [("anthropic", 1), ("bedrock", 2)])
def test_version_one_keeps_a_marker_at_the_end_of_what_recurs(opencode, model, dialect, width):
    """Its other marker is on the passing text, and no hook can take it off. `width` is the number
    of blocks that a marked text takes."""
    opencode.speak(dialect)
    bare = shapes.record(model, SCRIPT, opencode.plain)[:5]
    requests = shapes.record(model, SCRIPT, opencode.headless)[:5]
    for theirs, ours in zip(bare, requests, strict=True):
        assert [m["role"] for m in ours.messages] == [m["role"] for m in theirs.messages]
        blocks = ours.messages[-1]["content"]
        assert blocks[-width]["text"].startswith(("[plan first]", "[checkpoint]"))
        del blocks[-width:]
        assert shapes.form(ours.messages[-1]) == shapes.form(theirs.messages[-1])
        assert blocks[-1].keys() & {"cache_control", "cachePoint"}
    shapes.assert_prefixes(requests)


def test_version_one_stores_its_text_where_a_marker_would_cover_it(opencode, model):
    opencode.speak("openrouter")
    assert_stored(compare(opencode, model))


@pytest.mark.parametrize("dialect", ["completions", "anthropic"])
def test_stored_delivery_changes_no_shape_and_no_prefix(either, model, home, dialect):
    home.configure(STORED)
    either.speak(dialect)
    assert_stored(compare(either, model))


def test_copilot_is_billed_for_the_prompt_alone(either, model):
    either.speak("anthropic", "github-copilot")
    requests = compare(either, model)[1:]
    if either.is_two:
        assert {request.headers["x-initiator"] for request in requests} == {"agent"}
    else:
        # Version 1 sets that header only when signed in, from the kinds of the last blocks.
        blocks = [block for request in requests for block in request.messages[-1]["content"]]
        assert {block["type"] for block in blocks} == {"tool_result"}


def test_the_request_after_a_compaction_keeps_its_shape(either, model):
    overflow = fail(400, "prompt is too long: 215003 tokens > 200000 maximum")
    script = (call(plan()), overflow, call(update(1)), DONE)

    def run(start):
        either.expect_compactions()
        return start()

    bare = shapes.record(model, script, lambda: run(either.plain))
    requests = shapes.record(model, script, lambda: run(either.headless))
    shapes.assert_same_shape(bare, requests)
    assert shapes.passing(requests[2]).startswith("[checkpoint]")


def test_an_answer_that_was_cut_and_continued_is_printed_whole(either, model):
    model.script(call(plan(), update(1)), say("The first half", truncated=True), DONE)
    result = either.headless()
    assert (result.returncode, result.stdout.splitlines()) == (0, ["The first half", DONE.text])
