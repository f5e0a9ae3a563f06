"""Which sessions need the human, and when that is worth interrupting them for."""

from collections.abc import Iterable

from actors.standing.summary import Summary

# These are announced at once. A lost session is not, since its agent may be about to reattach.
ENDED_BADLY = ("gave_up", "failed_check", "unsupervised")
FORGET_SECONDS = 6 * 3600


def needs_human(summary: Summary) -> bool:
    return bool(summary["need"] or summary["state"] in ENDED_BADLY) and not summary["dismissed"]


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
    """Each matter is announced once: at once if a session gave up, else after a while."""

    def __init__(self, started: float) -> None:
        self._started = started
        self._needy: dict[str, Summary] = {}
        self._announced: set[str] = set()

    def observe(self, summary: Summary) -> bool:
        """Returns whether this could change when the next alert is due."""
        before = self._needy.pop(summary["id"], None)
        if not before and not needs_human(summary):
            return False
        # A session that has left will never report that its matter is over.
        horizon = summary["updated"] - FORGET_SECONDS
        self._needy = {
            i: s for i, s in self._needy.items() if s["attached"] or s["updated"] > horizon
        }
        if needs_human(summary):
            self._needy[summary["id"]] = summary
        self._announced &= set(map(_matter, self._needy.values()))
        return True

    def next_due(self, after: float) -> float | None:
        waiting = (s for s in self._needy.values() if _matter(s) not in self._announced)
        return min((_due(summary, after) for summary in waiting), default=None)

    def take_due(self, now: float, after: float) -> list[list[Summary]]:
        due = []
        for entry in inbox(self._needy.values()):
            at = min(_due(summary, after) for summary in entry)
            if at <= now and _matter(entry[0]) not in self._announced:
                self._announced.add(_matter(entry[0]))
                if at >= self._started:  # anything older was an earlier daemon's to announce
                    due.append(entry)
        return due


def _matter(summary: Summary) -> str:
    return summary["incident"] or f"{summary['id']} {summary['since']}"


def _due(summary: Summary, after: float) -> float:
    return summary["since"] + (0 if summary["state"] in ENDED_BADLY else after)
