"""The night in a few lines: how each task ended, what it changed and cost, and what waits."""

from collections import Counter
from collections.abc import Mapping

from actors.fleet import attention
from actors.messages.usage import show_money
from actors.standing.changes import Changes
from actors.standing.labels import headline, label
from actors.standing.summary import UNDER_WAY, Summary

OUTCOMES = ("verified", "claimed", "abandoned")


def digest(
    summaries: list[Summary], changes: Mapping[str, Changes], since: float
) -> tuple[str, list[str]]:
    """Its title and its parts. `changes` has the last task of each session."""
    needy = attention.inbox(summaries)
    waiting = {summary["id"] for entry in needy for summary in entry}
    others = sorted((s for s in summaries if s["id"] not in waiting), key=lambda s: s["since"])
    ended = [s for s in others if s["state"] in OUTCOMES and s["since"] >= since]
    going = [s for s in others if s["state"] in UNDER_WAY]
    counts = [f"{count} {state}" for state, count in Counter(s["state"] for s in ended).items()]
    counts += [f"{len(going)} still going"] * bool(going)
    counts.append(f"{len(waiting)} waiting for you" if waiting else "nothing needs you")

    def line(start: str, entry: list[Summary]) -> str:
        diffstat = _diffstat(changes.get(entry[0]["id"])) if len(entry) == 1 else ""
        return " · ".join(filter(None, (start, diffstat, _cost(entry))))

    parts = [
        "\n".join(line(headline(entry), entry) for entry in needy),
        "\n".join(line(f"{label(s)}: {s['state']}", [s]) for s in (*ended, *going)),
    ]
    listed = [*ended, *going, *(summary for entry in needy for summary in entry)]
    if len(listed) > 1 and (total := _cost(listed)):
        parts.append(f"In all: {total}")
    return f"heeler: {', '.join(counts)}", parts if listed else ["No task has ended."]


def _diffstat(changes: Changes | None) -> str:
    if not (changes and changes["compared"]):
        return ""
    stat = changes["diffstat"]
    files = f"{stat['files']} file{'s' * (stat['files'] != 1)}"
    return f"{files}, +{stat['added']} -{stat['removed']}" if stat["files"] else "no files"


def _cost(summaries: list[Summary]) -> str:
    """The money, and the tokens that have no price."""
    used = [summary["usage"] for summary in summaries if summary["usage"]]
    money = sum(one["cost"] or 0 for one in used)
    estimate = "est. " * any(one["estimate"] for one in used)
    tokens = sum(
        one["input"] + one["cache_read"] + one["cache_write"] + one["output"]
        for one in used
        if one["cost"] is None
    )
    figures = [
        f"{estimate}{show_money(money)}" if money else "",
        f"{tokens:,} tokens" * (tokens > 0),
    ]
    return " and ".join(filter(None, figures))
