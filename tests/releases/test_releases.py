"""What a release stored still opens whole, and what it offered is still offered."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from supervisor.journal.store import Store
from tests.releases import pin

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/journal.sql"))

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def pinned(release, name):
    return json.loads((release / f"{name}.json").read_text())


def lost(then, now, place=""):
    """The places where `now` lacks or contradicts something that `then` has."""
    if isinstance(then, dict) and isinstance(now, dict):
        gone = [f"{place}/{key}" for key in then if key not in now]
        return gone + [p for k in then if k in now for p in lost(then[k], now[k], f"{place}/{k}")]
    return [] if then == now else [place]


def restore(release, home):
    """Returns each session's stored state."""
    home.journal.parent.mkdir(parents=True)
    with closing(sqlite3.connect(home.journal)) as database:
        database.executescript((release / "journal.sql").read_text())
        rows = database.execute("SELECT id, state FROM sessions")
        return {id: json.loads(state) for id, state in rows}


# What a later version's state says in another way: the name of a run's stage.
RESTATED = {"other", "model", "tool", "start"}


def texts_and_numbers(value):
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return {leaf for part in parts for leaf in texts_and_numbers(part)}
    return {value} if value and value is not True else set()


def test_every_saved_session_loads_with_all_that_it_held(release, home):
    stored = restore(release, home)
    with closing(Store(home.journal)) as store:
        store.open()
        loaded = {id: json.loads(msgspec.json.encode(store.load(id).state)) for id in stored}
    assert len(stored) >= 15
    for id, then in stored.items():
        now = loaded[id]
        for actor in ("todo", "gate", "checkpoint"):
            assert lost(then[actor], now[actor], id) == []
        assert now["unstall"]["phase"]["type"] == then["unstall"]["phase"]["type"]
        assert texts_and_numbers(then["unstall"]) - texts_and_numbers(now["unstall"]) <= RESTATED


@pytest.mark.parametrize(
    ("id", "method", "fields"),
    [
        ("nudging", "send", {"origin": "heeler"}),
        ("deferred", "send", {"origin": "heeler"}),
        ("compacting", "compact", {"stop": "the stop"}),
        ("switching", "set_model", {"model": "spare/m2", "current": "acme/m1"}),
        ("checking", "run_check", {"command": "make test"}),
        ("braked", "view", {"braked": True}),
        ("looping", "view", {"footer": "♻ ⏸"}),
    ],
)
def test_an_agent_that_attaches_again_goes_on_where_it_was(
    release, home, connect, id, method, fields
):
    restore(release, home)
    home.configure("journal.keep_days = 0")
    home.serve()
    snapshot = {"again": True, "stop": {"id": "the stop"}, "busy": id == "looping"}
    wire = connect().attach(id, snapshot, pin.CHECK)
    assert wire.wait_for(method).items() >= fields.items()
    assert wire.got("view")[0]["todos"] or id == "checking"


def test_the_inbox_reads_a_released_journal_before_and_after_a_daemon_has(release, home):
    def inbox():
        entries = json.loads(home.heeler("inbox", "--json").stdout)["entries"]
        return {id: entry["kind"] for entry in entries for id in entry["sessions"]}

    stored = restore(release, home)
    before = inbox()
    assert set(stored) - set(before) == {"braked", "claimed", "abandoned"}
    assert {id: kind for id, kind in before.items() if kind != "lost"} == {"holding": "question"}
    home.serve()
    home.wait_for_note("state", "lost")
    assert inbox() == before


def test_the_listings_show_a_released_journal(release, home):
    stored = restore(release, home)
    home.configure("journal.keep_days = 0")
    home.serve()
    assert {session["id"] for session in home.sessions()} == set(stored)
    assert "Shall I drop the old tables?" in home.heeler("why", "holding").stdout
    assert "the todo of waiting" in home.heeler("log", "waiting").stdout
    assert "1 abandoned" in home.heeler("report", "--since", "36500d").stdout


def test_every_command_and_option_remains_and_nothing_new_is_required(release):
    then, now = pinned(release, "commands"), pin.commands()
    assert lost(then, now) == []
    new = [(name, word) for name in then for word in now[name] if word not in then[name]]
    assert [(name, word) for name, word in new if now[name][word]["required"]] == []


def test_every_config_key_remains_with_its_default(release, home):
    assert lost(pinned(release, "config"), pin.config_keys(home)) == []


def test_the_protocol_has_only_gained_optional_fields_and_values(release, home):
    then, now = pinned(release, "schema"), pin.schema(home)
    assert lost(methods(then), methods(now)) == []
    assert then["$defs"].keys() <= now["$defs"].keys()


def methods(schema):
    """Each method's params and result as they are on the wire, where types have no names."""

    def shape(node, sent_to_daemon):
        if "$ref" in node:
            return shape(schema["$defs"][node["$ref"].rpartition("/")[2]], sent_to_daemon)
        found = {k: v for k, v in node.items() if k not in ("title", "description")}
        if "enum" in found:
            found["enum"] = dict.fromkeys(node["enum"], True)
        if "properties" in found:
            found["properties"] = {
                k: shape(v, sent_to_daemon) for k, v in node["properties"].items()
            }
            # The daemon may promise more fields, but must not ask for more.
            required = node.get("required", [])
            found["required"] = (
                sorted(required) if sent_to_daemon else dict.fromkeys(required, True)
            )
        if "items" in found:
            found["items"] = shape(node["items"], sent_to_daemon)
        if "anyOf" in found:
            members = [shape(member, sent_to_daemon) for member in node["anyOf"]]
            found["anyOf"] = {member.get("type", "enum"): member for member in members}
        if isinstance(found.get("default"), dict):
            del found["default"]  # the defaults of its own fields say the same
        return found

    table = {}
    for method in schema["oneOf"]:
        name, inward = (
            method["properties"]["method"]["const"],
            method["description"].endswith("daemon"),
        )
        result = schema["$defs"].get(f"{name}.result")
        table[f"{method['description']}: {name}"] = {
            "params": shape(method["properties"]["params"], inward),
            "result": result and shape(result, not inward),
        }
    return table
