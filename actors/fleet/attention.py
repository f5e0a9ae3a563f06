"""Which sessions need the human, and when that is worth interrupting them for."""

import heapq
from collections import OrderedDict
from collections.abc import Iterable

from actors.messages.ids import short_id
from actors.standing.summary import Summary

# These are announced at once. A lost session is not, since its agent may be about to reattach.
ENDED_BADLY = ("gave_up", "failed_check", "unsupervised")
FORGET_SECONDS = 6 * 3600


def needs_human(summary: Summary) -> bool:
    return bool(summary["need"] or summary["state"] in ENDED_BADLY) and not summary["dismissed"]


def matter_of(summary: Summary) -> str | None:
    """Equal for as long as the human is needed for the same thing, and across one incident."""
    return _matter(summary) if needs_human(summary) else None


def occasion_of(summary: Summary) -> str:
    """What an answer is for. Unlike a matter, it differs each time that the same error returns."""
    return summary["about"] or f"{summary['since']} {summary['need']}"


def inbox(summaries: Iterable[Summary]) -> list[list[Summary]]:
    """One entry for each session that needs the human, or for each incident, oldest first."""
    entries: dict[str, list[Summary]] = {}
    for summary in sorted(summaries, key=lambda summary: summary["since"]):
        if needs_human(summary) or (
            summary["incident"] and summary["attached"] and not summary["dismissed"]
        ):
            entries.setdefault(_matter(summary), []).append(summary)
    # One session waiting out a limit needs nobody.
    return [entry for entry in entries.values() if len(entry) > 1 or needs_human(entry[0])]


class Alerts:
    """Each matter is announced once: at once if a session gave up, else after a while.

    No call looks at more than the matter in hand, however many sessions wait.
    """

    def __init__(self, started: float) -> None:
        self._started = started
        self._matters: dict[str, dict[str, Summary]] = {}
        self._matter_of: dict[str, str] = {}
        self._announced: set[str] = set()
        # Heaps of (since, session), by whether it ended badly. `_first` skips the outdated.
        self._queues: dict[bool, list[tuple[float, str]]] = {True: [], False: []}
        # When each session lost its agent, oldest first. It may never say that its matter is over.
        self._left: OrderedDict[str, float] = OrderedDict()

    def knows(self, id: str) -> bool:
        return id in self._matter_of

    def observe(self, summary: Summary) -> None:
        id, before = summary["id"], self._summary(summary["id"])
        matter = matter_of(summary)
        if self._matter_of.get(id) != matter:
            self._forget(id)
        self._left.pop(id, None)
        if matter:
            self._matter_of[id] = matter
            self._matters.setdefault(matter, {})[id] = summary
            if not before or (_matter(before), _place(before)) != (matter, _place(summary)):
                heapq.heappush(self._queues[_place(summary)[0]], (summary["since"], id))
            if not summary["attached"]:
                self._left[id] = summary["updated"]
        while self._left and next(iter(self._left.values())) < summary["updated"] - FORGET_SECONDS:
            self._forget(self._left.popitem(last=False)[0])

    def having(self, matter: str) -> list[Summary]:
        return list(self._matters.get(matter, {}).values())

    def next_due(self, after: float) -> float | None:
        first = self._first(after)
        return first[0] if first else None

    def take_due(self, now: float, after: float) -> list[list[Summary]]:
        due = []
        while (first := self._first(after)) and first[0] <= now:
            at, matter = first
            self._announced.add(matter)
            if at >= self._started:  # anything older was an earlier daemon's to announce
                due += inbox(self._matters[matter].values())
        return due

    def _first(self, after: float) -> tuple[float, str] | None:
        """The next matter to announce, and when."""
        firsts = []
        for at_once, queue in self._queues.items():
            while queue:
                since, id = queue[0]
                summary, matter = self._summary(id), self._matter_of.get(id, "")
                if (
                    summary
                    and _place(summary) == (at_once, since)
                    and matter not in self._announced
                ):
                    firsts.append((since + (0 if at_once else after), matter))
                    break
                heapq.heappop(queue)
        return min(firsts, default=None)

    def _summary(self, id: str) -> Summary | None:
        return self._matters[self._matter_of[id]][id] if id in self._matter_of else None

    def _forget(self, id: str) -> None:
        if matter := self._matter_of.pop(id, None):
            del self._matters[matter][id]
            if not self._matters[matter]:
                del self._matters[matter]
                self._announced.discard(matter)


def _matter(summary: Summary) -> str:
    # One dialog can follow another with no time between them.
    about = summary["about"] or short_id(summary["detail"]) * (summary["need"] == "dialog")
    return summary["incident"] or f"{summary['id']} {summary['since']} {summary['need']} {about}"


def _place(summary: Summary) -> tuple[bool, float]:
    return summary["state"] in ENDED_BADLY, summary["since"]
