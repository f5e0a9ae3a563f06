"""Makes docs/top.svg from real pi runs against the scripted model: `python -m tests.picture`."""

import io
from contextlib import ExitStack, closing
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.harness.home import HEELER, Home
from tests.harness.model import Model
from tests.harness.pi import Pi
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.terminal import Terminal

COLUMNS, ROWS = 104, 23
DONE = "Done. All tests pass."
LIMIT = fail(429, "You've hit your usage limit. Try again in 3 hours.")
NEXT = ("task_todo", {"updates": [{"id": 1, "status": "done"}, {"id": 2, "status": "in_progress"}]})
# Name → `heeler run` options, the model's script, and the state that it ends in.
RUNS = {
    "billing": (
        [],
        [
            call(bash("ls")),
            call(plan("add the invoices table", "move the old rows", "update the API")),
            say(""),
            call(NEXT),
            say("The rows are copied. Shall I drop the old tables?"),
        ],
        "needs_you",
    ),
    "search": ([], [call(plan("profile the query", "add an index"), NEXT), LIMIT], "waiting"),
    "docs-site": ([], [call(plan("fix links", "rebuild"), NEXT), say("", held=True)], "working"),
    "importer": ([], [call(plan("handle CRLF"), update(1)), say(DONE)], "claimed"),
    "parser": (["--check", "true"], [call(plan("fix dates"), update(1)), say(DONE)], "verified"),
}


def main():
    with ExitStack() as stack:
        home, model = stack.enter_context(closing(Home())), stack.enter_context(closing(Model()))
        pi = Pi(home, model)
        for name, (options, script, state) in RUNS.items():
            model.script(*script)
            pi.rpc(options=["--name", name, *options]).ask("prompt", message=f"Work on {name}.")
            assert script[-1].arrived.wait(60)
            home.wait_for_session(name=name, state=state)
        home.env["COLORTERM"] = "truecolor"
        top = stack.enter_context(
            closing(Terminal(home, HEELER, "top", columns=COLUMNS, rows=ROWS))
        )
        top.wait_for("drop the old")
        console = Console(record=True, width=COLUMNS, file=io.StringIO())
        console.print(Text.from_ansi(top.screen("-e", "-N").rstrip("\n")), soft_wrap=True)
        picture = console.export_svg(title="heeler top", theme=MONOKAI)
        (Path(__file__).parents[1] / "docs" / "top.svg").write_text(picture)


if __name__ == "__main__":
    main()
