"""The notifications of the last week: which each target has yet to show, and which are open.

A notification is open until it is answered, or until its sessions have moved on. An answer counts
only while it is open. So a channel may repeat whatever it has heard, as often as it likes.
"""

import re
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from actors.fleet.attention import matter_of, occasion_of
from actors.messages.events import Command
from actors.notifications.notification import SECONDS, Ending, Notification, Post, quoted
from actors.reading.secrets import mask
from actors.standing.summary import Summary

# Easy to type on a phone, with no two that look alike.
CODE_LETTERS, CODE_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 6
# "CODE/2" is the second button, and "CODE some words" is a free answer.
CODED = re.compile(
    rf"\s*(?P<code>[a-z0-9]{{{CODE_LENGTH}}})(?:/(?P<button>[1-9][0-9]?)\s*|[:,]?\s+(?P<words>\S.*))",
    re.IGNORECASE | re.DOTALL,
)
MAX_KEPT, MAX_QUOTES = 500, 10
WITHDRAWN = Ending("This no longer needs you.", "withdrawn")
TOO_LATE = Ending("Too late: it had been answered, or had moved on. Nothing was sent.", "failed")
PROBABLY = Ending(
    "heeler restarted while it passed your answer on. It had probably been delivered, since the "
    "session has moved on, so it was not sent again.",
    "done",
)


class Heard(Struct, frozen=True):
    """A message from a channel, or a button's press."""

    text: str
    # The post that it is a reply to, or whose button it is.
    post: str = ""
    is_button: bool = False


class Reading(Enum):
    ANSWER = auto()
    LATE = auto()
    REPEATED = auto()
    MEANINGLESS = auto()


class Kept(Struct):
    """What outlives the daemon."""

    # Whatever was due before this time has had its notification.
    announced: float
    # When the last digest was made. A detached run is under way, or else when the last one ended.
    digested: float
    running: bool = False
    runs_ended: float | None = None
    # The time of day for a digest, and when that next is.
    daily: tuple[str, float] | None = None
    # By code, oldest first.
    notifications: dict[str, Notification] = {}


def button_text(notification: Notification, index: int) -> str:
    return f"{notification.code}/{index + 1}"


class Outbox:
    def __init__(self, kept: Kept) -> None:
        self.kept, self._all = kept, kept.notifications
        self._by_matter: dict[str, Notification] = {}
        self._by_session: dict[str, Notification] = {}
        for notification in self._all.values():
            self._index(notification)

    @property
    def sessions(self) -> list[str]:
        """Those that an open notification is about."""
        return list(self._by_session)

    def is_about(self, session: str) -> bool:
        return session in self._by_session

    def has(self, matter: str) -> bool:
        """Whether it has been told, and is not settled."""
        return matter in self._by_matter or any(one.matter == matter for one in self.unfinished())

    def add(self, new: Notification) -> None:
        for old in list(self._all.values()):
            if old.made + SECONDS["need"] < new.made:
                self._drop(old)
            elif old.is_open and old.kind == new.kind == "test":
                self.end(old, WITHDRAWN)
        if len(self._all) >= MAX_KEPT:
            self._drop(min(self._all.values(), key=lambda old: bool(old.is_open and old.matter)))
        self._all[new.code] = new
        self._index(new)

    def observe(self, summary: Summary) -> None:
        id = summary["id"]
        before, now = self._by_session.get(id), self._by_matter.get(matter_of(summary) or "")
        if before and before is not now:
            del before.waiting[id], self._by_session[id]
            if not before.waiting:
                self.end(before, WITHDRAWN)
        if now:  # it may have just joined an incident
            now.waiting[id], self._by_session[id] = occasion_of(summary), now

    def hear(self, target: str, heard: Heard) -> tuple[Reading, Notification | None]:
        notification, command = self._read(target, heard)
        if not (notification and command):
            return Reading.MEANINGLESS, None
        # The daemon may have died between sending it and noting that it had.
        notification.posts.setdefault(target, Post(heard.post if heard.is_button else ""))
        quote, quotes = quoted(command.text), notification.quotes
        typed = all(command is not button.command for button in notification.buttons)
        if new_words := typed and quote not in quotes and len(quotes) < MAX_QUOTES:
            quotes.append(quote)
        if notification.is_open:
            self._unindex(notification)
            notification.answer = command
            if command.name != "resume":  # words are not for a session that has joined since
                named = {session["id"] for session in notification.sessions}
                notification.waiting = {k: v for k, v in notification.waiting.items() if k in named}
            return Reading.ANSWER, notification
        if notification.ending == WITHDRAWN:
            notification.ending = TOO_LATE
        elif new_words:
            notification.late.append(quote)
            if notification.ending:
                self.end(notification, notification.ending)
        else:
            return Reading.REPEATED, notification
        return Reading.LATE, notification

    def end(self, notification: Notification, ending: Ending) -> None:
        if late := [f"Too late, and not sent: {quote}" for quote in notification.late]:
            ending = Ending("\n".join([ending.text, *late]), "failed")
        if answer := notification.answer:
            notification.answer = replace(answer, text=mask(answer.text))
        notification.ending, notification.late = ending, []
        self._unindex(notification)

    def unfinished(self) -> list[Notification]:
        """Those whose answer has been heard, but isn't known to have been passed on."""
        return [one for one in self._all.values() if one.answer and not one.ending]

    def unsent(self, target: str, now: float) -> list[Notification]:
        return [
            one
            for one in self._all.values()
            if one.is_open and now < one.expires and target not in one.posts
        ]

    def outdated(self, target: str) -> list[Notification]:
        return [
            one
            for one in self._all.values()
            if (post := one.posts.get(target)) and post.ending != one.ending
        ]

    def _read(self, target: str, heard: Heard) -> tuple[Notification | None, Command | None]:
        coded, words = CODED.fullmatch(heard.text), heard.text
        found = self._all.get(coded["code"].lower()) if coded else None
        if coded and found and coded["button"]:
            chosen = found.buttons[int(coded["button"]) - 1 :]
            return found, chosen[0].command if chosen else None
        if heard.is_button:
            return None, None
        if coded and found:
            words = coded["words"]
        elif heard.post:
            posted = (n for n in self._all.values() if n.posts.get(target, Post()).id == heard.post)
            found = next(posted, None)
        if not (found and found.typed and words.strip()):
            return None, None
        return found, Command(found.typed, words.strip())

    def _index(self, notification: Notification) -> None:
        if notification.is_open and notification.matter:
            self._by_matter[notification.matter] = notification
            self._by_session |= dict.fromkeys(notification.waiting, notification)

    def _unindex(self, notification: Notification) -> None:
        if self._by_matter.get(notification.matter) is notification:
            del self._by_matter[notification.matter]
            for id in notification.waiting:
                self._by_session.pop(id, None)

    def _drop(self, notification: Notification) -> None:
        self._unindex(notification)
        del self._all[notification.code]
