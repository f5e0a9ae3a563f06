"""Records what a release stores and offers. Run it on the release's commit:

uv run python -m tests.releases.pin
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import click

from supervisor.cli.main import main
from supervisor.version import VERSION
from tests.harness.home import Home
from tests.harness.wire import Wire

CONFIG = """
gate.follow_up_calls = 2
[project."/projects/switching"]
recovery.fallback_models = ["spare/m2"]
"""
CHECK = {"HEELER_CHECK": "make test"}
MODEL = {"provider": "acme", "id": "m1"}


def commands():
    """Each command's options and arguments, with the values that each takes."""
    context = click.Context(main)

    def walk(name, command):
        yield (
            name,
            {word: describe(p) for p in command.params for word in p.opts + p.secondary_opts},
        )
        for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
            yield from walk(f"{name} {inner}", command.get_command(context, inner))

    def describe(parameter):
        choices = getattr(parameter.type, "choices", ())
        return {"values": dict.fromkeys(choices, True), "required": parameter.required}

    return dict(walk("heeler", main))


def config_keys(home):
    settings = json.loads(home.heeler("config", "--json").stdout)["settings"]
    return {key: setting["value"] for key, setting in settings.items()}


def schema(home):
    return json.loads(home.heeler("schema").stdout)


def fill_journal(home):
    """One session in each phase, left as a crash would leave it."""
    home.configure(CONFIG)
    daemon, wires = home.serve(), []

    def session(id, options=None, close=None):
        wires.append(wire := Wire(home.socket).attach(id, options=options))
        wire.answers = {}
        wire.prompt(f"the request of {id}")
        wire.plan(f"the todo of {id}")
        if close:
            wire.close_todo(1, close)
        return wire

    def stop(wire, text="", **fields):
        wire.stop(text, id="the stop", open=False, model=MODEL, **fields)
        return wire

    def error(id, text):
        return stop(session(id), reason="error", error=text)

    session("working").call("tool_call", name="bash", digest="d1")
    stop(session("judging"), "The cache is in two layers.")
    error("waiting", "429 You have reached your weekly usage limit")
    stop(session("nudging"))
    error("compacting", "400 prompt is too long")
    error("switching", "429 You have reached your weekly usage limit")
    drafting = session("deferred")
    drafting.call("presence", draft=True)
    stop(drafting)
    stop(session("checking", CHECK, "done"), "Done. All tests pass.")
    stop(session("holding"), "Shall I drop the old tables?")
    stop(session("braked"), reason="aborted")
    stop(session("claimed", close="done"), "Done. All tests pass.")
    stop(session("abandoned", close="cancelled"), "Done. All tests pass.")
    stop(session("grace", close="done"), "Done. All tests pass.").prompt("one more thing")
    looping = session("looping")
    for _ in range(3):
        looping.call("tool_result", call={"name": "bash", "digest": "d1"}, digest="r1")
    looping.call("command", name="pause")
    wires.append(
        proposing := Wire(home.socket).attach("proposing", None, {"HEELER_APPROVAL": "ask"})
    )
    proposing.prompt()
    arguments = {"skills": [], "reason": "it is small", "skipped_rules": []}
    arguments["todos"] = [{"title": "the todo of proposing", "status": "pending"}]
    proposing.write(id=99, method="tool_use", params={"tool": "plan", "arguments": arguments})
    home.wait_for_note("approval")
    daemon.kill()
    daemon.wait()
    for wire in wires:
        wire.close()


def dump(journal):
    with closing(sqlite3.connect(journal)) as database:
        [(version,)] = database.execute("PRAGMA user_version")
        return "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"])


if __name__ == "__main__":
    folder, home = Path(__file__).with_name(VERSION), Home()
    folder.mkdir(exist_ok=True)
    try:
        surface = {"commands": commands(), "config": config_keys(home), "schema": schema(home)}
        for name, document in surface.items():
            (folder / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n")
        fill_journal(home)
        (folder / "journal.sql").write_text(dump(home.journal))
    finally:
        home.close()
