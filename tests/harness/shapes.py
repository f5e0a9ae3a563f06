"""Checks that a request keeps its shape: one script, run bare and supervised, on any dialect.

    bare = shapes.record(model, script, lambda: agent.plain())
    supervised = shapes.record(model, script, lambda: agent.headless())
    shapes.assert_same_shape(bare, supervised)
    shapes.assert_prefixes(supervised)

The bare agent has no `plan` tool and answers that call with an error, so both runs have the same
turns and differ only in their words.
"""

import copy
import json
import re
from itertools import pairwise

from tests.harness.model import CONTENT_KEYS, WRAPPER_KEYS, text_of

# Providers bill by these, or switch features on by them.
HEADERS = (
    *("x-initiator", "x-interaction-type", "openai-intent", "copilot-vision-request"),
    *("anthropic-beta", "openai-beta", "content-type"),
)
PASSING = re.compile(r"(?:\A|\n\n)\[(?:plan first|continue|checkpoint|loop)\] .*\Z", re.DOTALL)
TEXT_BLOCKS = ("text", "input_text")
MARKER = re.compile(r'"(?:cache_control|cachePoint)":')
# What comes before the messages, in the order that a provider caches.
PREAMBLE = (
    "tools",
    "toolConfig",
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
)


def record(model, steps, run):
    """The requests that `run` makes. It must use up the script, with nothing rejected."""
    model.forget()
    model.script(*steps)
    result = run()
    assert not model.rejected, model.rejected
    assert len(model.requests) == len(steps), (model.requests, result)
    return list(model.requests)


def assert_same_shape(bare, supervised, own_hook=lambda message: False):
    """Only text may be added. `own_hook` picks the messages that an agent's own hook has added."""
    assert len(supervised) == len(bare)
    for number, (theirs, ours) in enumerate(zip(bare, supervised, strict=True)):
        assert _headers(ours) == _headers(theirs), f"request {number}: {_headers(ours)}"
        wanted = [form(message) for message in theirs.messages]
        found = [form(message) for message in ours.messages if not own_hook(message)]
        assert len(found) == len(wanted) and all(map(_adds_only_text, wanted, found)), (
            f"request {number}\nbare:       {wanted}\nsupervised: {found}"
        )
        assert _markers(ours.body) == _markers(theirs.body), f"request {number}: cache markers"


def assert_prefixes(requests):
    """Less the passing text at its very end and its cache markers, each begins the next."""
    for number, (earlier, later) in enumerate(pairwise(requests)):
        for key in PREAMBLE:
            assert _bytes(earlier.body.get(key)) == _bytes(later.body.get(key)), f"{number}: {key}"
        kept = without_passing(earlier.messages)
        assert len(later.messages) >= len(kept)
        for before, after in zip(kept, later.messages, strict=False):
            assert _same_but_for_markers(before, after), f"request {number}\n{before}\n{after}"


def passing(request):
    """The passing text at the very end of a request, or "". No cache marker may cover it."""
    return _cut_passing(copy.deepcopy(request.messages))


def without_passing(messages):
    kept = copy.deepcopy(messages)
    _cut_passing(kept)
    return kept


def kept_texts(request):
    """The text of each message, less the passing text."""
    return [text_of(message) for message in without_passing(request.messages)]


def form(value):
    """A message or a block without its words: its kind, and the form of what it holds."""
    if isinstance(value, list):
        return [form(block) for block in value]
    if not isinstance(value, dict):
        return type(value).__name__
    # Google and Bedrock name a block by its only key. Google's results are `output` or `error`.
    kind = value.get("role") or value.get("type") or next(iter(value), "")
    kind = "result" if kind in ("output", "error") else kind
    key = _content_key(value)
    return (kind, form(value[key]) if key else None)


# Rules for `model.rules`, each as some real server has it.


def no_user_after_tool(request):
    return ("tool", "user") in _neighbours(request) and "Unexpected role 'user' after role 'tool'"


def no_two_users_in_a_row(request):
    return ("user", "user") in _neighbours(request) and "Conversation roles must alternate"


def tool_content_is_a_string(request):
    results = [message for message in request.messages if message.get("role") == "tool"]
    return any(not isinstance(m["content"], str) for m in results) and "content must be a string"


RULES = (no_user_after_tool, no_two_users_in_a_row, tool_content_is_a_string)


def _neighbours(request):
    return list(pairwise(message.get("role") for message in request.messages))


def _headers(request):
    return {name: request.headers[name] for name in HEADERS if name in request.headers}


def _markers(value):
    return len(MARKER.findall(json.dumps(value)))


def _content_key(value):
    return next((key for key in (*WRAPPER_KEYS, *CONTENT_KEYS) if key in value), None)


def _adds_only_text(wanted, found):
    if isinstance(wanted, tuple) and isinstance(found, tuple):
        return wanted[0] == found[0] and _adds_only_text(wanted[1], found[1])
    if not isinstance(wanted, list) or not isinstance(found, list):
        return wanted == found
    missing = list(wanted)
    for block in found:
        if missing and _adds_only_text(missing[0], block):
            missing.pop(0)
        elif block[0] not in TEXT_BLOCKS:
            return False
    return not missing


def _cut_passing(messages):
    """Follows the last of everything down to a string, and takes the passing text off its end."""
    # A change of thinking effort is a message that holds nothing, and it may come last.
    holder = next((m for m in reversed(messages) if m.get(_content_key(m))), {})
    blocks, marked = None, False
    while key := _content_key(holder):
        marked = marked or "cache_control" in holder
        value = holder[key]
        if isinstance(value, str):
            if not (found := PASSING.search(value)):
                break
            assert not marked, "a cache marker is on text that never recurs"
            if found.start() == 0 and key == "text" and blocks and len(blocks) > 1:
                blocks.pop()
            else:
                holder[key] = value[: found.start()]
            return found[0].lstrip()
        if not value:
            break
        blocks, holder = (value, value[-1]) if isinstance(value, list) else (None, value)
    return ""


def _same_but_for_markers(before, after):
    if _bytes(before) == _bytes(after):
        return True
    # A string can't carry a marker, so for that one request an agent wraps it in a block.
    for wrapped, plain in ((before, after), (after, before)):
        match wrapped.get("content"), plain.get("content"):
            case [{"type": "text", "text": text, "cache_control": _}], str():
                return _bytes(wrapped | {"content": text}) == _bytes(plain)
    return False


def _bytes(value):
    """As it was sent, with its keys in their order, less the cache markers."""

    def unmarked(part):
        if isinstance(part, dict):
            return {key: unmarked(item) for key, item in part.items() if key != "cache_control"}
        if isinstance(part, list):
            return [unmarked(i) for i in part if not (isinstance(i, dict) and "cachePoint" in i)]
        return part

    return json.dumps(unmarked(value))
