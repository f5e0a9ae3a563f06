import trio

from supervisor.sessions.services import CLOCK_CHECK_SECONDS, WallClock


async def test_a_wait_ends_soon_after_a_suspend_has_carried_the_clock_past_it(autojump_clock):
    class Suspended(WallClock):
        def now(self):
            return trio.current_time() + (8 * 3600 if trio.current_time() > 100 else 0)

    await Suspended().sleep_until(5 * 3600)
    assert 100 < trio.current_time() <= 100 + CLOCK_CHECK_SECONDS
