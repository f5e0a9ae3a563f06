import json

import jsonschema
import pytest

from supervisor.wire.jsonrpc import MAX_LINE_BYTES


def line(method, params):
    return b'{"jsonrpc":"2.0","id":7,"method":"%s","params":%s}' % (method, params)


BAD_LINES = {
    b"hello": "not JSON",
    b"[1]": "not JSON-RPC 2.0",
    b'{"jsonrpc":"2.0","id":7}': "no method",
    line(b"dance", b"{}"): "unknown method",
    line(b"prompt", b'{"origin":"human","text":"\xff\xfe"}'): "UTF-8",
    line(b"prompt", b'{"origin":"human","text":"\\ud83d!"}'): "lone surrogate",
    line(b"prompt", b'{"origin":"human","text":"\\ude00"}'): "lone surrogate",
    line(b"prompt", b'{"origin":"human","text":5}'): "$.text",
    line(b"order", b'{"session":"","command":{"name":"pause"}}'): "$.session",
    line(b"tool_use", b'{"tool":"plan","arguments":' + b"[" * 100_000): "nested too deeply",
    line(b"prompt", b'"' + b"x" * MAX_LINE_BYTES + b'"'): "over 4 MiB",
}


def test_a_bad_line_gets_an_error_that_names_the_cause_and_the_session_goes_on(home, connect):
    home.serve()
    wire = connect().attach()
    wire.prompt()
    for data, cause in BAD_LINES.items():
        wire.socket.sendall(data + b"\n")
        assert cause in wire.response()["error"]["message"]
    assert wire.call("tool_call", name="bash")["block"]


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"protocol": 2, "session": {"new": "shape"}}, "upgrade heeler"),
        ({"protocol": 1, "session": "", "agent": {"name": "a"}}, "$.session"),
    ],
)
def test_a_bad_attach_is_refused_and_leaves_no_session(home, connect, params, cause):
    home.serve()
    wire = connect()
    assert cause in wire.request("attach", **params)["error"]["message"]
    assert "attach first" in wire.request("escape")["error"]["message"]
    assert home.sessions() == []


def test_fields_and_capabilities_from_a_later_version_are_ignored(home, connect):
    home.serve()
    wire = connect().attach(can=["telepathy"], mood="good")
    assert "[plan first]" in wire.call("prompt", origin="human", colour="blue")["append"]


def test_the_schema_describes_what_the_daemon_really_sends(home, connect):
    home.serve()
    schema = json.loads(home.heeler("schema").stdout)
    wire = connect().attach()
    wire.prompt()
    reply = wire.plan()
    wire.close_todo(1)
    wire.stop()
    assert {message["method"] for message in wire.received} >= {"view", "store", "send", "notice"}
    for message in wire.received:
        jsonschema.validate(message, schema)
    for method, result in (("tool_use", reply), ("status", wire.call("status"))):
        jsonschema.validate(result, {"$ref": f"#/$defs/{method}.result", "$defs": schema["$defs"]})
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"jsonrpc": "2.0", "method": "prompt", "params": {}}, schema)


def test_a_held_stop_answers_pings_and_is_answered_at_shutdown(home, connect):
    daemon = home.serve()
    wire = connect().attach(headless=True)
    wire.write(id="held", method="stop", params={"id": "s", "text": "Next I'll", "open": True})
    wire.wait_for("complete")
    assert wire.call("ping") == {}
    daemon.terminate()
    assert wire.response() == {"jsonrpc": "2.0", "id": "held", "result": {}}
    assert daemon.wait() == 0
    assert not home.socket.exists()
    assert {"ready", "stopping"} <= {
        json.loads(line)["event"] for line in home.daemon_log().splitlines()
    }


def test_status_still_has_a_headless_run_that_has_just_left(home, connect):
    """A `heeler run` of the first release takes its exit code from there."""
    home.serve()
    wire = connect().attach(headless=True, options={"HEELER_RUN": "r1"})
    wire.stop("Shall I force-push?")
    wire.call("leave")
    assert [(s["run"], s["need"], s["exited"]) for s in home.call("status")["sessions"]] == [
        ("r1", "question", True)
    ]
