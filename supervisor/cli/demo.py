"""`heeler demo`: a scripted agent, a real daemon, and the public client between them."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from actors.messages.events import Ended
from supervisor import hosts, paths
from supervisor.cli import show
from supervisor.client import TOOLS, Agent, Can, Session
from supervisor.config.options import KEEPER
from supervisor.hosts.host import Conversation, Reopening
from supervisor.problem import Problem
from supervisor.runs.stand_in import StandIn
from supervisor.wire.control import is_listening

REQUEST = "Add a greeting to hello.py and test it."
PLAN = {
    "skills": [],
    "reason": "a small edit that no skill covers",
    "skipped_rules": [],
    "todos": [
        {"title": "write hello.py", "status": "in_progress"},
        {"title": "run the test", "status": "pending"},
    ],
}
NEXT_ITEM = [{"id": 1, "status": "done"}, {"id": 2, "status": "in_progress"}]
CRASH = None
# What the "model" does at each turn: a list of tool calls, its final words, or a crash.
SCRIPT: list[list[tuple[str, dict[str, Any]]] | str | None] = [
    [("write", {"path": "hello.py"})],
    [("plan", PLAN), ("write", {"path": "hello.py"})],
    [("task_todo", {"action": "update", "updates": NEXT_ITEM})],
    "The file is written. Now I'll run the test:",
    CRASH,
    [
        ("bash", {"command": "pytest"}),
        ("task_todo", {"action": "update", "id": 2, "status": "done"}),
    ],
    "Done: hello.py greets you, and the test passes.",
]
STYLES = {"you": "bold", "agent": "cyan", "heeler": "yellow"}
START_SECONDS = 20


@click.command()
@click.option(
    "--pause", default=0.7, type=click.FloatRange(0), help="Seconds between lines on a terminal."
)
def demo(pause: float) -> None:
    """Watch a scripted agent being supervised; needs no key."""
    console = show.console()

    def say(who: str, text: str) -> None:
        _say(console, who, text)
        time.sleep(pause if console.is_terminal else 0)

    console.print("The agent below is a script: no model is called and no tool really runs.")
    console.print("The daemon is real, and temporary.\n")
    agent = Agent("demo", can=frozenset({Can.PASS_MESSAGE}), headless=True)
    with _daemon(), ExitStack() as sessions:
        session = sessions.enter_context(Session("demo", agent))
        say("you", REQUEST)
        session.prompt(REQUEST)
        for turn in SCRIPT:
            if turn is CRASH:
                say("agent", "(is killed)")
                session.close("SIGKILL")
                with _reopened() as text:
                    say("heeler", f"reopens the session: {text}")
                    session = sessions.enter_context(Session("demo", agent))
                    session.prompt(text)
                continue
            if "[checkpoint]" in session.passing:
                say("heeler", session.passing.partition("\n")[0])
            session.turn()
            if isinstance(turn, str):
                say("agent", f"{turn} (stops)")
                if nudge := session.stop(turn):
                    say("heeler", f"nudge: {nudge.text}")
                    session.prompt(*nudge)
                continue
            for tool, arguments in turn:
                say("agent", f"calls {tool}")
                if answer := _call(session, tool, arguments):
                    say("heeler", answer)
        if not session.attached:
            raise Problem("the demo's daemon went away")
        say("heeler", "The list is finished, so there is no nudge.")
    console.print("\nNext: heeler run pi")


@contextmanager
def _reopened() -> Iterator[str]:
    """Stands in for the dead agent as `heeler run --revive` does, and yields the daemon's nudge."""
    conversation, ended = Conversation("demo", ".", []), Ended(killed=True, revive=True)
    stand_in = StandIn(
        hosts.load("pi"), conversation, ended, lambda *_: Reopening([]), lambda _: None
    )
    with closing(stand_in):
        if stand_in.open():
            stand_in.wait(lambda: True)
        if not stand_in.order:
            raise Problem("the demo's daemon did not reopen the session")
        yield stand_in.order[0].text


def _call(session: Session, tool: str, arguments: dict[str, Any]) -> str:
    if reason := session.blocks(tool, arguments):
        return f"blocked: {reason}"
    if tool in TOOLS:
        return session.use(tool, arguments).text
    return session.ran(tool, arguments, "ok")


def _say(console: Console, who: str, text: str) -> None:
    for number, line in enumerate(Text(text).wrap(console, console.width - 8)):
        console.print(Text(f"{'' if number else who:<7}", STYLES[who]), line)


@contextmanager
def _daemon() -> Iterator[None]:
    """It has its own socket, journal and settings, so the user's are left alone."""
    for variable in [name for name in os.environ if name.startswith("HEELER_")]:
        del os.environ[variable]
    os.environ.update({"HEELER_AUTOSTART": "0", "HEELER_RUN": "a-demo", KEEPER: "a-demo"})
    # TMPDIR may be too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="heeler-demo-", dir="/tmp") as folder:
        path = Path(folder, "heeler.sock")
        private = ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "PI_CODING_AGENT_DIR")
        os.environ.update(dict.fromkeys(private, folder), HEELER_SOCKET=str(path))
        command = [paths.executable(), "serve"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not is_listening(path):
                    if daemon.poll() is not None or time.monotonic() > deadline:
                        raise Problem("the daemon did not start; `heeler serve` shows why")
                    time.sleep(0.02)
                yield
            finally:
                daemon.terminate()
