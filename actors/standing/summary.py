"""A session in brief: what `status --json` prints. Imports are few, as every CLI start pays."""

from typing import Any, Literal, TypedDict

State = Literal[
    "working",
    "needs_you",
    "waiting",
    "gave_up",
    "idle",
    "verified",
    "claimed",
    "failed_check",
    "abandoned",
    "unsupervised",
    "lost",
    "queued",
]

# Something will happen without the human.
UNDER_WAY = ("working", "waiting", "queued")


class Item(TypedDict):
    id: int
    title: str
    status: str


class Spending(TypedDict):
    """All that heeler has seen the session use. No token is in two of the four kinds."""

    input: int
    cache_read: int
    cache_write: int
    output: int
    # In US dollars, or None if the agent names no price; and whether it is from a price list.
    cost: float | None
    estimate: bool
    # The caps in force. 0 is none.
    max_tokens: int
    max_cost: float


class Standing(TypedDict):
    """The part that the actors' state decides."""

    state: State
    since: float
    # What the human is needed for, or empty: a `Need`, "approval", "draft", "dialog", "stuck" or
    # "undelivered". A session that is waiting has one if the wait is the human's concern.
    need: str
    # The question, the plan to approve, or the reason for the hold.
    detail: str
    # The id of that question or plan, for `--about`, and the question's options.
    about: str
    options: list[str]
    # The human's last prompt.
    request: str
    # Which of "reply", "resume" and "approve" would do something now.
    accepts: list[str]
    # Which words of the human's did not arrive, and why.
    undelivered: str
    # The human has taken it out of the inbox, or has quit the agent.
    dismissed: bool
    # When a wait ends.
    until: float | None
    # Equal for sessions that one provider's error has stopped.
    incident: str
    model: str
    # The agent's own word for its permission mode, or empty.
    mode: str
    todos: list[Item]
    # The titles of open items that a new plan has left out since the human's last prompt.
    dropped: list[str]
    # Files that look like tests, and that were changed after the task's check had failed.
    changed_tests: list[str]
    nudges: int
    paused: bool
    judge: str
    # The last decision, its evidence, and what happens next.
    decision: str
    verdict: str
    cause: str
    reason: str
    last_words: str
    next: str
    # None if there are no figures and no cap.
    usage: Spending | None


class Summary(Standing):
    id: str
    agent: str
    name: str
    cwd: str
    project: str
    branch: str
    headless: bool
    # Its tools can't be blocked, so it is offered `plan` but not held to it.
    ungated: bool
    resume: str
    pane: str
    # Identifies the `heeler run` that started the agent.
    run: str
    # That run can open the session again, it was started with `--detach`, and it is standing in.
    reopenable: bool
    detached: bool
    stand_in: bool
    attached: bool
    # The agent said goodbye, as opposed to losing its connection.
    exited: bool
    updated: float


def completed(fields: dict[str, Any]) -> Summary:
    """A summary from the journal or from a daemon of any release, with every field."""
    if "dismissed" not in fields:
        fields |= {"about": "", "options": [], "request": "", "undelivered": "", "pane": ""}
        fields["accepts"] = ["approve"] if fields["need"] == "approval" else ["reply", "resume"]
        fields["dismissed"] = fields["exited"] and not fields["headless"]
        fields.setdefault("dropped", [])
    fields.setdefault("mode", "")
    fields.setdefault("usage", None)
    if "reopenable" not in fields:
        fields |= {"reopenable": False, "detached": False, "stand_in": False}
    fields.setdefault("changed_tests", [])
    fields.setdefault("ungated", False)
    summary: Summary = fields  # type: ignore[assignment]
    return summary


def unattached(summary: Summary) -> Summary:
    """How a session stands with no agent: whatever was under way is now nobody's, and so lost."""
    if summary["attached"]:  # it was saved so, and no daemon has seen it since
        summary = {**summary, "attached": False}
        if _under_way(summary):
            summary["since"], summary["dismissed"] = summary["updated"], False
    if not _under_way(summary):
        return {**summary, "accepts": _reopened_by(summary, summary["need"])}
    waits = {"waiting": "waiting", "queued": "queued", "needs_you": "waiting for you"}
    doing = f"{wait} ({summary['detail']})" if (wait := waits.get(summary["state"])) else "at work"
    detail = f"heeler lost touch with the agent while it was {doing}"
    return {
        **summary,
        "state": "lost",
        "need": "lost",
        "detail": detail,
        "about": "",
        "options": [],
        "accepts": _reopened_by(summary, "lost"),
        "incident": "",
        "next": "If the agent is still running, it attaches again and goes on.",
    }


def _under_way(summary: Summary) -> bool:
    """A draft and a dialog go with the agent that held them. So does a plan, unless it reopens."""
    gone_with_agent = ("draft", "dialog", "stuck", *["approval"] * (not summary["reopenable"]))
    return summary["state"] in UNDER_WAY or summary["need"] in gone_with_agent


def _reopened_by(summary: Summary, need: str) -> list[str]:
    if not (summary["reopenable"] and need):
        return []
    if summary["id"] == summary["run"]:  # a detached run that has yet to start
        return ["resume"]
    answers = {"approval": ["approve"], "question": ["reply"], "permission": ["reply"]}
    return answers.get(need, ["resume", "reply"])
