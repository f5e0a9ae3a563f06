"""Finds out which Telegram user and chat are the human's, by a link that only they are shown."""

import secrets
from collections.abc import Callable
from contextlib import aclosing

import trio

from supervisor.notify.target import TIMEOUT_SECONDS
from supervisor.notify.telegram import Bot, Party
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
            async with aclosing(bot.updates()) as batches:
                async for batch in batches:
                    for message in filter(None, (update.message for update in batch)):
                        if message.text == f"/start {word}" and message.sender.id:
                            return message.sender.id, message.chat.id
    except (Problem, trio.TooSlowError) as error:
        raise Problem(f"Telegram: {str(error) or 'it did not answer in time'}") from None
    raise Problem("nobody opened the link, so nothing was changed")
