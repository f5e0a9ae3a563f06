"""A Telegram bot, by long polling. Only the paired user in the paired chat is heard."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import httpx
import msgspec
import structlog
import trio
from msgspec import Struct, field

from actors.messages.ids import short_id
from actors.notifications.notification import Notification
from actors.notifications.outbox import Heard, Reading, button_text
from supervisor.config.layers import NotifySettings
from supervisor.notify import web
from supervisor.notify.target import TIMEOUT_SECONDS, Busy, Hear, Target, read_token
from supervisor.plain import one_line, plain, utf16_length
from supervisor.problem import Problem

MAX_UNITS, LABEL_CHARS = 4096, 60
# The longest that the server holds a poll.
POLL_SECONDS = 50
# Ten updates of the greatest size fit several times over.
UPDATES_AT_ONCE, MAX_ANSWER_BYTES = 10, 2 * 1024 * 1024
CONFLICT_SECONDS = 60
# An edit that is refused for one of these reasons has nothing left to do.
NOTHING_TO_EDIT = ("message is not modified", "message to edit not found", "can't be edited")
TYPED = {
    "reply": "Reply to this message to answer in words.",
    "reject": "Reply to this message to reject it with a reason.",
}
TOASTS = {
    Reading.ANSWER: "Passing it on…",
    Reading.LATE: "Too late.",
    Reading.REPEATED: "That is already settled.",
    Reading.MEANINGLESS: "heeler no longer knows this message.",
}

T = TypeVar("T")
log = structlog.get_logger()


class Party(Struct):
    """A user or a chat."""

    id: int = 0
    username: str = ""


class Message(Struct):
    message_id: int
    chat: Party
    sender: Party = field(name="from", default_factory=Party)
    text: str = ""
    reply_to_message: "Message | None" = None


class Press(Struct):
    id: str
    sender: Party = field(name="from")
    message: Message | None = None
    data: str = ""


class Update(Struct):
    update_id: int
    message: Message | None = None
    callback_query: Press | None = None


class Hints(Struct):
    retry_after: float = 0


class Envelope(Struct, Generic[T]):
    ok: bool
    result: T | None = None
    description: str = ""
    parameters: Hints = field(default_factory=Hints)


class Conflict(Busy):
    """Something else is taking this bot's updates."""


class Bot(Struct, frozen=True):
    api: str
    token: str

    def post(self, message: Message) -> str:
        """Each bot numbers its messages from one, even in the same user's chat."""
        return f"{self.id}/{message.message_id}"

    @property
    def id(self) -> str:
        return short_id(self.token.partition(":")[0])

    async def call(self, method: str, result: type[T], **fields: Any) -> T:
        url = f"{self.api.rstrip('/')}/bot{self.token}/{method}"
        answer = await web.request("POST", url, limit=MAX_ANSWER_BYTES, json=fields)
        if not answer.whole:
            raise Problem(f"its answer was over {MAX_ANSWER_BYTES // 1024**2} MiB")
        try:
            envelope = msgspec.json.decode(answer.body, type=Envelope[result])  # type: ignore[valid-type]
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            web.require_success(answer)
            raise Problem("it does not answer as Telegram does") from None
        if envelope.ok and envelope.result is not None:
            return envelope.result
        said = one_line(envelope.description.replace(self.token, "[secret]"))[:200]
        if answer.status == httpx.codes.CONFLICT:
            raise Conflict(
                f"a bot can serve only one daemon, and no webhook ({said})", CONFLICT_SECONDS
            )
        raise Busy(f"HTTP {answer.status}: {said}", envelope.parameters.retry_after)

    async def updates(self) -> AsyncGenerator[list[Update]]:
        """Asking for the next batch confirms the last. The first comes at once, even if empty."""
        asking: dict[str, int] = {"timeout": 0}
        kinds = ["message", "callback_query"]
        while True:
            with trio.fail_after(POLL_SECONDS + TIMEOUT_SECONDS):
                batch = await self.call(
                    "getUpdates",
                    list[Update],
                    limit=UPDATES_AT_ONCE,
                    allowed_updates=kinds,
                    **asking,
                )
            yield batch
            # After a quiet week the ids start anew, so an offset is not kept beyond one poll.
            asking = {"timeout": POLL_SECONDS} | (
                {"offset": batch[-1].update_id + 1} if batch else {}
            )


class Telegram(Target):
    name, edits = "Telegram", True

    def __init__(self, settings: NotifySettings, config: Path) -> None:
        super().__init__(f"{settings.telegram_api} {settings.telegram_chat}")
        self._settings, self._config = settings, config
        self.hears = bool(settings.telegram_user)
        # One message a second, and 20 a minute in a group, whose id is negative.
        self.pace = (1, 1.1 if settings.telegram_chat > 0 else 3.2)

    async def send(self, notification: Notification) -> str:
        bot = await self._bot()
        return bot.post(await bot.call("sendMessage", Message, **self._shown(notification)))

    async def edit(self, notification: Notification, post: str) -> None:
        """An edit makes no sound, so a failure is sent as a message of its own as well."""
        bot, shown, ending = await self._bot(), self._shown(notification), notification.ending
        sender, _, number = post.partition("/")
        try:
            if sender == bot.id:
                await bot.call("editMessageText", Message, message_id=int(number), **shown)
        except Busy as refusal:
            if not any(reason in str(refusal) for reason in NOTHING_TO_EDIT):
                raise
        if ending and (ending.kind == "failed" or not post):
            await trio.sleep(self.pace[1])
            await bot.call("sendMessage", Message, **shown)

    async def listen(self, hear: Hear, connected: Callable[[], None]) -> None:
        bot = await self._bot()
        async with aclosing(bot.updates()) as batches:
            async for batch in batches:
                connected()
                for update in batch:
                    await self._take(bot, update, hear)
                if await self._bot() != bot:
                    raise Problem("the token has changed")

    async def _take(self, bot: Bot, update: Update, hear: Hear) -> None:
        press, paired = update.callback_query, self._settings
        if not (message := press.message if press else update.message):
            return
        sender = (press or message).sender
        if (sender.id, message.chat.id) != (paired.telegram_user, paired.telegram_chat):
            log.warning(
                "ignored a stranger", target=self.name, user=sender.id, chat=message.chat.id
            )
        elif press:
            reading = await hear(Heard(press.data, bot.post(message), is_button=True))
            # This only ends the button's spinner, and is refused if the press is not recent.
            with suppress(Problem), trio.move_on_after(TIMEOUT_SECONDS):
                await bot.call(
                    "answerCallbackQuery", bool, callback_query_id=press.id, text=TOASTS[reading]
                )
        else:
            replied = message.reply_to_message
            await hear(Heard(message.text, bot.post(replied) if replied else ""))

    def _shown(self, notification: Notification) -> dict[str, Any]:
        answerable = self.hears and not notification.ending
        title, advice = one_line(notification.title), TYPED.get(notification.typed, "") * answerable

        def quoted(text: str) -> str:
            return f"{title}\n\n{plain(text)}".rstrip()

        def whole(text: str) -> str:
            return f"{quoted(text)}\n\n{advice}".rstrip()

        body = notification.text(lambda text: utf16_length(whole(text)) <= MAX_UNITS)
        buttons = [
            [
                {
                    "text": one_line(button.label)[:LABEL_CHARS] or "…",
                    "callback_data": button_text(notification, index),
                }
            ]
            for index, button in enumerate(notification.buttons if answerable else ())
        ]
        return {
            "chat_id": self._settings.telegram_chat,
            "text": whole(body),
            # Outside such a block, Telegram makes links of URLs, @names and /commands by itself.
            "entities": [{"type": "pre", "offset": 0, "length": utf16_length(quoted(body))}],
            "link_preview_options": {"is_disabled": True},
            "reply_markup": {"inline_keyboard": buttons},
        }

    async def _bot(self) -> Bot:
        name = self._settings.telegram_token_file
        token = await read_token(self._config, "telegram_token_file", name)
        return Bot(self._settings.telegram_api, token)
