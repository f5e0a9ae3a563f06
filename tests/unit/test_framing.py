import json

from hypothesis import given, settings
from hypothesis import strategies as st

from actors import line
from actors.messages import events
from actors.messages.facts import Moment
from supervisor.wire import jsonrpc, messages
from tests.harness.rig import NOON, context

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
WORDS = [
    *("jsonrpc", "2.0", "id", "method", "params", "result", "error", "protocol", "session"),
    *("todos", "title", "status", "done", "reason", "action", "update", "add", "updates"),
    *("skills", "skipped_rules", "rule", "[", '["a"]', "\ud83d"),
]
words = st.sampled_from(WORDS) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=5),
    max_leaves=20,
)


@seeded
@given(st.lists(st.binary(max_size=30) | st.just(b"\n")))
def test_lines_are_the_same_however_the_stream_is_cut(chunks):
    lines = jsonrpc.Lines()
    found = [line for chunk in chunks for line in lines.feed(chunk)]
    assert found == [line for line in b"".join(chunks).split(b"\n")[:-1] if line.strip()]


def test_an_endless_line_is_reported_once_and_the_next_is_read():
    lines = jsonrpc.Lines()
    found = [line for _ in range(20) for line in lines.feed(b"x" * 2**20)]
    assert found + lines.feed(b"x\n{}\n") == [None, b"{}"]


@seeded
@given(
    st.binary()
    | values.map(lambda v: json.dumps({"jsonrpc": "2.0", "method": "m", "params": v}).encode())
)
def test_any_line_decodes_or_gets_an_error_that_can_be_sent(data):
    for shape, _ in messages.FROM_ADAPTER.values():
        try:
            assert isinstance(jsonrpc.read(jsonrpc.read_frame(data).params, shape), shape)
        except jsonrpc.RpcError as error:
            assert json.loads(jsonrpc.failure(error.id, error))["error"]["message"]


@seeded
@given(words)
def test_repair_leaves_valid_text_alone_and_makes_the_rest_readable(text):
    data = json.dumps({"jsonrpc": "2.0", "method": "\\ud83d😀" + text}).encode()
    assert jsonrpc.read_frame(jsonrpc.repair(data)).method == "\\ud83d😀" + text.replace(
        "\ud83d", "\ufffd"
    )


@seeded
@given(st.sampled_from(["plan", "task_todo"]), values)
def test_any_arguments_get_an_answer_and_a_refusal_changes_nothing(tool, arguments):
    before = line.SessionState.new()
    result = line.fold(before, Moment(events.ToolUse(tool, arguments), context(), NOON))
    assert result.output.reply.text
    assert result.state == before or not result.output.reply.refused
