import threading
from contextlib import closing

import pytest

from tests.harness.ntfy import Ntfy
from tests.harness.telegram import Telegram


@pytest.fixture
def ntfy(home):
    with closing(Ntfy(home)) as ntfy:
        home.configure(ntfy.settings())
        yield ntfy


@pytest.fixture
def telegram(home):
    with closing(Telegram()) as telegram:
        home.configure(telegram.settings(home))
        yield telegram


@pytest.fixture
def ask(connect):
    """Attaches a session that stops with these words, and then takes whatever it is sent."""

    def ask(text="Which cache shall I use?\n\n1. Redis\n2. Memcached", session="s1", **stop):
        wire = connect().attach(session)
        wire.prompt("Add a cache")
        wire.stop(text, open=False, id=f"{session}-stop", **stop)
        threading.Thread(target=wire.listen, daemon=True).start()
        return wire

    return ask
