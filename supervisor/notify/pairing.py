"""Finds out which Telegram user and chat are the human's, by a link that only they are shown."""

import secrets
from collections.abc import Callable
from contextlib import aclosing

import trio

from supervisor.notify.target import TIMEOUT_SECONDS
from supervisor.notify.telegram import Bot, Conflict, Party
from supervisor.problem import Problem

WAIT_SECONDS = 600


async def pair(bot: Bot, show: Callable[[str], None]) -> tuple[int, int]:
    """Returns their ids."""
    word = secrets.token_urlsafe(16)
    try:
        with trio.fail_after(TIMEOUT_SECONDS):
            itself = await bot.call("getMe", Party)
        show(f"https://t.me/{itself.username}?start={word}")
        with trio.move_on_after(WAIT_SECONDS):
            return await _sender_of(bot, f"/start {word}")
    except (Problem, trio.TooSlowError) as error:
        raise Problem(f"Telegram: {str(error) or 'it did not answer in time'}") from None
    raise Problem("nobody opened the link, so nothing was changed")


async def _sender_of(bot: Bot, text: str) -> tuple[int, int]:
    while True:
        polled = False
        try:
            async with aclosing(bot.updates()) as batches:
                async for batch in batches:
                    polled = True
                    for message in filter(None, (update.message for update in batch)):
                        if message.text == text and message.sender.id:
                            return message.sender.id, message.chat.id
        except Conflict:
            # A running daemon ends a poll now and then. A webhook refuses even the first.
            if not polled:
                raise
