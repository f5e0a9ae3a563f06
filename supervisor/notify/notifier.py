"""Tells the human when a session needs them: on the desktop, and at `notify.url`."""

import html
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import structlog
import trio

from actors.fleet.attention import Alerts, needs_human
from actors.messages.clock import Clock
from actors.standing.labels import headline, particulars
from actors.standing.summary import Summary
from supervisor.config.file import ConfigFile
from supervisor.config.layers import NotifySettings
from supervisor.plain import one_line

TIMEOUT_SECONDS = 15
# Only reached while the notifier is waiting to be restarted.
MAX_UNREAD = 10_000
MAX_TITLE_CHARS, MAX_BODY_CHARS = 120, 400
# The text arrives as arguments, so none of it is read as script.
APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)

log = structlog.get_logger()

Target = Callable[[str, str, list[Summary], NotifySettings], Awaitable[None]]


class Notifier:
    def __init__(self, clock: Clock, config: ConfigFile) -> None:
        self._clock, self._config = clock, config
        self._alerts = Alerts(clock.now())
        self._unread: deque[Summary] = deque(maxlen=MAX_UNREAD)
        self._sleep = trio.CancelScope()

    def observe(self, summary: Summary) -> None:
        """A session calls this, so it does nothing that could fail."""
        if needs_human(summary) or self._unread or self._alerts.knows(summary["id"]):
            self._unread.append(summary)
            self._sleep.cancel()

    async def run(self) -> None:
        alerts = self._alerts
        async with trio.open_nursery() as deliveries:
            while True:
                while self._unread:
                    alerts.observe(self._unread.popleft())
                settings = self._config.daemon_settings().notify
                for entry in alerts.take_due(self._clock.now(), settings.after_seconds):
                    for target, wanted in ((_desktop, settings.desktop), (_web, settings.url)):
                        if wanted:
                            deliveries.start_soon(_deliver, target, entry, settings)
                due = alerts.next_due(settings.after_seconds)
                with trio.CancelScope() as self._sleep:
                    if due is None:
                        await trio.sleep_forever()
                    else:
                        await self._clock.sleep_until(due)


async def _deliver(target: Target, entry: list[Summary], settings: NotifySettings) -> None:
    title = one_line(f"heeler: {headline(entry)}")[:MAX_TITLE_CHARS]
    body = one_line("\n".join(particulars(entry[0])))[:MAX_BODY_CHARS]
    try:
        with trio.fail_after(TIMEOUT_SECONDS):
            await target(title, body, entry, settings)
    except Exception as error:  # a notification is never worth more than a line in the log
        log.warning("notification failed", target=target.__name__[1:], error=repr(error))


async def _desktop(title: str, body: str, _: list[Summary], __: NotifySettings) -> None:
    if sys.platform == "darwin":
        command = ["osascript", "-e", APPLESCRIPT, title, body]
    else:
        # notify-send expands backslashes in the body, and the desktop reads it as markup.
        literal = html.escape(body, quote=False).replace("\\", "\\\\")
        command = ["notify-send", "--app-name=heeler", "--", title, literal]
    if shutil.which(command[0]):
        await trio.run_process(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


async def _web(title: str, body: str, entry: list[Summary], settings: NotifySettings) -> None:
    from supervisor.web_client import post  # httpx is a third of the daemon's memory

    is_ntfy = "ntfy" in (urlsplit(settings.url).hostname or "")
    if settings.format == "ntfy" or (settings.format == "auto" and is_ntfy):
        # ntfy reads a header as UTF-8, but httpx only sends one that is given as bytes.
        headers = {b"Title": title.encode()}
        response = await post(settings.url, limit=0, content=body, headers=headers)
    else:
        fields = ("id", "agent", "state", "need", "cwd")
        sessions = [{name: dict(summary)[name] for name in fields} for summary in entry]
        payload = {"title": title, "message": body, "sessions": sessions}
        response = await post(settings.url, limit=0, json=payload)
    if not response.is_success:  # httpx's own error would log the URL, which is often a secret
        raise OSError(f"HTTP {response.status}")
