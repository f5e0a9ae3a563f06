"""ntfy. Notifications go to one topic, and their buttons post to another, which heeler reads."""

import base64
import json
from collections import deque
from collections.abc import Callable
from pathlib import Path

import httpx
import msgspec
from msgspec import Struct

from actors.notifications.notification import Notification
from actors.notifications.outbox import Heard, button_text
from supervisor.config.layers import NotifySettings
from supervisor.notify import web
from supervisor.notify.target import Hear, Target, read_token
from supervisor.plain import one_line, plain
from supervisor.problem import Problem

# A longer message is refused, or becomes a file.
MAX_BYTES = 4095
MAX_BUTTONS, LABEL_CHARS = 3, 40
# The server speaks every 45 s.
SILENCE_SECONDS = 120
TYPED = {
    "reply": "To answer in words, send this to the reply topic: {code} YOUR ANSWER",
    "reject": "To reject it with a reason, send this to the reply topic: {code} YOUR REASON",
}


class Event(Struct):
    event: str
    id: str = ""
    message: str = ""


class Ntfy(Target):
    name, edits = "ntfy", True
    # The server allows 60 and then one in 5 s, and the listener and a phone at home count too.
    pace = (40, 6)

    def __init__(self, settings: NotifySettings, config: Path, *, hears: bool) -> None:
        super().__init__(settings.url + settings.reply_url * hears)
        self._settings, self._config, self.hears = settings, config, hears
        # The ids of the last messages. One that is posted as heeler subscribes comes twice.
        self._heard: deque[str] = deque(maxlen=100)

    async def send(self, notification: Notification) -> str:
        answerable = self.hears and not notification.ending
        advice = TYPED.get(notification.typed, "").format(code=notification.code) * answerable

        def whole(text: str) -> bytes:
            return f"{plain(text)}\n\n{advice}".strip().encode()

        body = whole(notification.text(lambda text: len(whole(text)) <= MAX_BYTES))
        headers = await self._login() | {
            b"Title": _as_header(one_line(notification.title)),
            b"X-Sequence-ID": notification.id.encode(),
        }
        if answerable and notification.buttons:
            headers[b"Actions"] = await self._buttons(notification)
        if notification.ending and notification.ending.kind != "failed":
            headers[b"Priority"] = b"low"
        answer = await web.request("POST", self._settings.url, content=body, headers=headers)
        web.require_success(answer)
        return ""

    async def edit(self, notification: Notification, post: str) -> None:
        if notification.ending and notification.ending.kind != "withdrawn":
            await self.send(notification)  # it takes the place of the one with its sequence id
            return
        url = _below(self._settings.url, notification.id)
        answer = await web.request("DELETE", url, headers=await self._login())
        # A server from before 2.16 can't withdraw a message.
        if answer.status == httpx.codes.TOO_MANY_REQUESTS or httpx.codes.is_server_error(
            answer.status
        ):
            web.require_success(answer)

    async def listen(self, hear: Hear, connected: Callable[[], None]) -> None:
        since = self._heard[-1] if self._heard else "all"
        url = _below(self._settings.reply_url, "json").copy_add_param("since", since)
        async with web.lines(url, SILENCE_SECONDS, headers=await self._login()) as lines:
            async for line in lines:
                try:
                    event = msgspec.json.decode(line, type=Event)
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    raise Problem("it does not answer as ntfy does") from None
                connected()
                if event.event == "message" and event.id not in self._heard:
                    await hear(Heard(event.message))
                    self._heard.append(event.id)

    async def _buttons(self, notification: Notification) -> bytes:
        """Whoever reads the notification can read these, so they never have heeler's own login."""
        url = web.parse(self._settings.reply_url).copy_with(userinfo=b"", query=None)
        token = await read_token(self._config, "reply_token_file", self._settings.reply_token_file)
        actions = [
            {
                "action": "http",
                "label": _label(button.label),
                "url": str(url),
                "body": button_text(notification, index),
                "headers": {"Authorization": f"Bearer {token}"} if token else {},
                "clear": True,
            }
            for index, button in enumerate(notification.buttons[:MAX_BUTTONS])
        ]
        return _as_header(json.dumps(actions))

    async def _login(self) -> dict[bytes, bytes]:
        token = await read_token(self._config, "token_file", self._settings.token_file)
        return {b"Authorization": f"Bearer {token}".encode()} if token else {}


def _label(text: str) -> str:
    label = one_line(text) or "…"
    return label if len(label) <= LABEL_CHARS else f"{label[: LABEL_CHARS - 1]}…"


def _as_header(text: str) -> bytes:
    """ntfy reads a header as UTF-8, and then decodes any =?…?= in it. It does so only once."""
    data = text.encode()
    return b"=?UTF-8?B?" + base64.b64encode(data) + b"?=" if "=?" in text else data


def _below(topic: str, name: str) -> httpx.URL:
    url = web.parse(topic)
    return url.copy_with(path=f"{url.path.rstrip('/')}/{name}")
