"""What all sessions share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

import trio

from actors.fleet import accounts
from actors.fleet.queue import Place
from actors.fleet.quotas import Quotas
from actors.messages.chain import Chain
from actors.messages.clock import Clock
from actors.messages.settings import Settings
from actors.standing.summary import Summary
from supervisor.config.session import Origin
from supervisor.journal.writer import Journal
from supervisor.wire.messages import AgentFile

CHECKS_AT_ONCE = 2
# trio's clock stops during a suspend, so a long sleep looks at the wall clock this often.
CLOCK_CHECK_SECONDS = 30


class Config(Protocol):
    """One session's settings, kept up to date."""

    settings: Settings
    problems: list[str]
    prompt_source: str

    def refresh(self) -> bool: ...

    def use(self, files: tuple[AgentFile, ...]) -> None: ...

    def sources(self, sections: tuple[str, ...]) -> list[str]: ...


class WallClock:
    def now(self) -> float:
        return time.time()

    async def sleep_until(self, when: float) -> None:
        await trio.lowlevel.checkpoint()
        while (left := when - self.now()) > 0:  # noqa: ASYNC110
            await trio.sleep(min(left, CLOCK_CHECK_SECONDS))


class Spending:
    """Tokens spent since local midnight on judging and on nudged runs."""

    def __init__(self) -> None:
        self._tokens = 0
        self._day_ends = 0.0

    def today(self, now: float) -> int:
        if now >= self._day_ends:
            self._tokens, self._day_ends = 0, midnight(now, days_ahead=1)
        return self._tokens

    def add(self, now: float, tokens: int) -> None:
        self._tokens = self.today(now) + tokens


def midnight(now: float, days_ahead: int = 0) -> float:
    day = datetime.fromtimestamp(now) + timedelta(days=days_ahead)
    return day.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


@dataclass
class Services:
    chain: Chain
    configure: Callable[[Origin, tuple[AgentFile, ...]], Config]
    config_path: Path
    journal: Journal
    clock: Clock
    accounts: trio.MemorySendChannel[accounts.Claimed | accounts.Lifted]
    queue: trio.MemorySendChannel[Place]
    spending: Spending = field(default_factory=Spending)
    quotas: Quotas = field(default_factory=Quotas)
    checks: trio.Semaphore = field(default_factory=lambda: trio.Semaphore(CHECKS_AT_ONCE))
    # Each is called with a session's summary whenever that is saved, and must not block.
    watchers: list[Callable[[Summary], None]] = field(default_factory=list)
