"""Tokens, money, caps and quota windows on the command line."""

import json
import socket
import time

import pytest

from supervisor.config.options import with_options
from tests.harness.home import HEELER, finish

USED = {"input": 100, "cache_read": 9000, "cache_write": 500, "output": 10}
IN_FULL = "9,610 tokens (100 input, 9,000 cache read, 500 cache write, 10 output)"


def words(home, *arguments):
    return " ".join(home.heeler(*arguments).stdout.split())


def test_a_session_at_its_cap_is_shown_and_goes_on_once_the_cap_is_raised(home, connect):
    home.serve()
    free, capped = (
        connect().attach("free"),
        connect().attach("capped", {}, {"HEELER_MAX_COST": "1"}),
    )
    for wire, total in ((free, USED), (capped, USED | {"cost": 1.25})):
        wire.prompt()
        wire.call("turn", meter={"id": "m", "total": total})
    assert capped.call("request", priced=True)["block"]
    capped.stop(reason="interrupted", open=False)

    assert "9.61k tokens, est. $1.25 of $1.00" in words(home, "status")
    assert f"{IN_FULL}, an estimated $1.25 The cap is $1.00." in words(home, "why", "capped")
    report = words(home, "report")
    assert f"free: {IN_FULL} capped: {IN_FULL}, an estimated $1.25 In all: 19,220 tokens" in report
    assert "an estimated $1.25, and no price for 1 of them" in report
    assert "heeler resume capped --max-cost USD" in words(home, "inbox")

    for arguments, said in (([], "--max-cost N"), (["--max-cost", "1.2"], "already used $1.25")):
        refused = home.heeler("resume", "capped", *arguments)
        assert (refused.returncode, said in refused.stderr) == (1, True)
    assert "The cap on cost is now $3.00." in words(home, "resume", "capped", "--max-cost", "3")
    assert capped.wait_for("send")["origin"] == "heeler"


def test_a_window_outlasts_the_daemon_and_holds_back_another_session(home, connect):
    home.configure("quota.reserve_percent = 20")
    home.serve()
    wire, now = connect().attach("first"), time.time()
    for percent in (60, 85):
        window = {"minutes": 300, "used_percent": percent, "resets_at": now + 7200}
        passed = {"minutes": 10080, "used_percent": 99, "resets_at": now - 1}
        wire.call("used", quota={"model": {"provider": "acme"}, "windows": [window, passed]})
    home.heeler("stop")
    shown = words(home, "status")
    assert "Quota of test at acme: five-hour 85% used, resets" in shown
    assert "weekly" not in shown

    home.serve()
    wire = connect().attach("second")
    wire.prompt()
    wire.stop(open=False)
    assert json.loads(home.heeler("why", "second", "--json").stdout)["until"] == now + 7200 + 60


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--max-cost", "$5", "pi"], "'$5' is not a number of dollars"),
        (["--max-tokens", "-1", "pi"], "'-1' is not a number of tokens"),
        (["--max-cost", "5", "codex"], "codex reports no cost"),
    ],
)
def test_a_cap_that_cannot_be_kept_starts_nothing(home, arguments, said):
    result = home.heeler("run", *arguments)
    assert (result.returncode, said in result.stderr) == (1, True)


def test_a_cap_is_refused_while_a_daemon_runs_that_would_ignore_it(home):
    home.socket.parent.mkdir(mode=0o700, parents=True)
    with socket.create_server(str(home.socket), family=socket.AF_UNIX) as old:
        old.settimeout(60)
        run = home.start(HEELER, "run", "--max-tokens", "5", "pi")
        with old.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b'{"id":1,"result":{"protocol":1,"version":"0.1.0","pid":1}}\n')
            assert "too old to keep a cap" in finish(run).stderr


def test_top_shows_what_each_session_has_used(home, connect, open_terminal):
    home.serve()
    wire = connect().attach()
    wire.prompt()
    terminal = open_terminal(HEELER, "top")
    terminal.wait_for("working")
    wire.call("turn", meter={"id": "m", "total": USED | {"cost": 1.25}})
    terminal.wait_for("~$1.25")
    terminal.wait_for("9.61k tokens, est. $1.25")


def test_the_command_that_reopens_a_session_keeps_its_caps():
    options = {"HEELER_MAX_COST": "5", "HEELER_MAX_TOKENS": "900"}
    reopening = with_options("cd x && heeler run pi", options)
    assert reopening == "cd x && heeler run --max-tokens 900 --max-cost 5 pi"
