"""A JSON webhook. The one body suits a program of the user's, Slack and Discord."""

import html
import re

from actors.notifications.notification import Notification
from supervisor.notify import web
from supervisor.notify.target import Target
from supervisor.plain import one_line, plain, utf16_length

# Discord's limit. Slack's is higher.
MAX_UNITS = 2000
NO_LINK_PREVIEWS = 4


class Webhook(Target):
    name = "webhook"
    # Slack takes one message a second, and Discord 30 a minute.
    pace = (1, 2.1)

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._url = url

    async def send(self, notification: Notification) -> str:
        title = one_line(notification.title)
        body = notification.text(lambda text: utf16_length(_fenced(title, text)) <= MAX_UNITS)
        payload = {
            "title": title,
            "message": one_line(notification.brief),
            "sessions": notification.sessions,
            # Slack reads <!everyone> and <url|label> even in a block of code.
            "text": html.escape(_fenced(title, body), quote=False),
            "unfurl_links": False,
            "unfurl_media": False,
            "content": _fenced(title, body),
            "allowed_mentions": {"parse": []},
            "flags": NO_LINK_PREVIEWS,
        }
        web.require_success(await web.request("POST", self._url, json=payload))
        return ""


def _fenced(title: str, body: str) -> str:
    """In a block of code there is no markup. A zero-width space keeps the text from closing it."""
    text = re.sub("`(?=`)", "`\u200b", f"{title}\n\n{plain(body)}")
    return f"```\n{text}\n```"
