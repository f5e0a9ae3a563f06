"""One notification: what it says, how it can be answered, and what has become of it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from actors.fleet.attention import matter_of, occasion_of
from actors.messages.events import Command
from actors.messages.ids import short_id
from actors.reading.secrets import start_of
from actors.standing.labels import headline, label, particulars
from actors.standing.summary import Summary, unattached

TITLE_CHARS, BRIEF_CHARS, OPTION_CHARS, QUOTED_CHARS = 120, 400, 300, 200
# No channel takes more.
PART_CHARS = 4096
MAX_OPTIONS = 10
CUT = "… [cut]"
# For how long each kind is worth sending.
SECONDS = {"need": 7 * 86400, "digest": 86400, "test": 600}
# Nothing has failed in these, so their button doesn't say "Retry".
MERELY_STOPPED = ("stall", "open_todos", "lost")
# What a webhook is told of each session.
FIELDS = ("id", "agent", "state", "need", "cwd")


class Button(Struct, frozen=True):
    label: str
    command: Command


class Ending(Struct, frozen=True):
    text: str
    # "withdrawn" if it was settled some other way. Only "failed" is worth a sound.
    kind: Literal["withdrawn", "done", "failed"]


class Post(Struct, frozen=True):
    """What one target shows."""

    # The target's own name for the message, if it has one.
    id: str = ""
    ending: Ending | None = None


class Notification(Struct):
    # Random. Whoever has it can answer, once.
    code: str
    kind: Literal["need", "digest", "test"]
    made: float
    title: str
    parts: list[str]
    buttons: list[Button] = []
    # The command that typed words make, if any.
    typed: Literal["", "reply", "reject"] = ""
    # What it is about, in one line and as data.
    brief: str = ""
    sessions: list[dict[str, object]] = []
    matter: str = ""
    # The sessions that still have that matter, each with its occasion. An answer is for these.
    waiting: dict[str, str] = {}
    # From when on a digest tells.
    since: float = 0
    # Saved before it is passed on, so that a crash in between doesn't lose it.
    answer: Command | None = None
    # The sessions that may have got it. Each is saved before it is given the answer.
    tried: list[str] = []
    # The start of each text that was typed for it, and those that have yet to be called too late.
    quotes: list[str] = []
    late: list[str] = []
    ending: Ending | None = None
    posts: dict[str, Post] = {}

    @property
    def id(self) -> str:
        """Unlike the code, it may be shown where nobody is to answer."""
        return f"heeler-{self.made:.3f}-{short_id(self.title, self.matter)}".replace(".", "")

    @property
    def is_open(self) -> bool:
        return not (self.answer or self.ending)

    @property
    def expires(self) -> float:
        return self.made + SECONDS[self.kind]

    def text(self, fits: Callable[[str], bool]) -> str:
        """As much as `fits`. The longest parts are cut first, so no option is crowded out."""
        parts = [self.ending.text, *self.parts] if self.ending else self.parts

        def cut_to(chars: int) -> str:
            return "\n".join(part[:chars] + CUT if len(part) > chars else part for part in parts)

        too_long = bisect_left(range(PART_CHARS + 1), True, key=lambda n: not fits(cut_to(n)))
        return cut_to(max(too_long - 1, 0))


def about_need(code: str, entry: list[Summary], now: float) -> Notification:
    """`entry` is one of the inbox's."""
    first = entry[0]
    offered = first["options"][:MAX_OPTIONS]
    options = [start_of(option, OPTION_CHARS) for option in offered]
    if len(entry) > 1:
        heading = [", ".join(map(label, entry))]
    else:
        heading = [f"{first['agent']}: {first['request']}" if first["request"] else first["agent"]]
    details = "\n".join(particulars({**first, "options": [], "request": ""}))
    buttons, typed = _ways_to_answer(entry, offered)
    in_the_window = ["Only the agent's own window can answer this."] * (
        first["need"] == "dialog" and not typed
    )
    return Notification(
        code,
        "need",
        now,
        start_of(f"heeler: {headline(entry)}", TITLE_CHARS),
        _bounded([*heading, _lead_up(first), details, *options, *in_the_window]),
        buttons,
        typed,
        brief=start_of("\n".join(particulars(first)), BRIEF_CHARS),
        sessions=[{name: dict(summary)[name] for name in FIELDS} for summary in entry],
        matter=matter_of(first) or "",
        waiting={summary["id"]: occasion_of(summary) for summary in entry},
    )


def about_night(code: str, title: str, parts: list[str], since: float, now: float) -> Notification:
    brief = start_of("\n".join(parts), BRIEF_CHARS)
    return Notification(code, "digest", now, title, _bounded(parts), brief=brief, since=since)


def for_a_test(code: str, now: float) -> Notification:
    text = "This is a test. It reached you, so heeler can."
    button = Button("It works", Command("dismiss"))
    return Notification(code, "test", now, "heeler: a test", [text], [button], "reply", text)


def quoted(words: str) -> str:
    return f"“{start_of(words, QUOTED_CHARS)}”"


def _lead_up(summary: Summary) -> str:
    """What was said just before a question. "Shall I delete them?" means little without it."""
    if summary["need"] != "question":
        return ""
    before, found, _ = summary["last_words"].rpartition(summary["detail"] or "?")
    return before.strip() if found else ""


def _ways_to_answer(
    entry: list[Summary], options: list[str]
) -> tuple[list[Button], Literal["", "reply", "reject"]]:
    first, accepts = entry[0], {name for summary in entry for name in _accepts(summary)}
    if "approve" in accepts:
        return [
            Button("Approve", Command("approve")),
            Button("Reject", Command("reject")),
        ], "reject"
    typed = "reply" in accepts and len(entry) == 1
    # Masking can make two options alike, and then a tap could mean either.
    clear = [option for option in options if typed and options.count(option) == 1]
    buttons = [Button(option[:OPTION_CHARS], Command("reply", option)) for option in clear]
    if "resume" in accepts and not buttons:
        word = "Continue" if first["need"] in MERELY_STOPPED else "Retry"
        buttons = [Button(word, Command("resume"))]
    return buttons, "reply" if typed else ""


def _accepts(summary: Summary) -> list[str]:
    """What can be answered by the time that the human looks: a headless agent will have left."""
    if summary["need"] in ("draft", "stuck"):
        return []
    later = unattached(summary)
    has_left = summary["headless"] and later["need"] == summary["need"]
    return later["accepts"] if has_left else summary["accepts"]


def _bounded(parts: Iterable[str]) -> list[str]:
    """One character more than can be shown is kept, so that `text` marks the cut."""
    return [start_of(part, PART_CHARS + 1) for part in parts if part]
