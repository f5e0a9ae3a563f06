"""`heeler notify setup` and `heeler notify test`."""

import re
import stat
import subprocess

import pytest
import tomli

from supervisor.config.file import read_text
from tests.harness.home import HEELER, finish
from tests.harness.telegram import OWNER, TOKEN
from tests.harness.waiting import wait_until

MINE = """# Mine.
[notify]  # phones
desktop = false  # none here

# Strict.
[gate]
approval = "ask"
"""


def read_until(process, pattern):
    printed = ""
    while not (found := re.search(pattern, printed)):
        line = process.stdout.readline()
        assert line, printed + process.stderr.read()
        printed += line
    return found


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_setup_makes_topics_keeps_the_file_as_it_was_and_waits_for_a_tap(
    ntfy, home, encoding, newline
):
    config = home.configure(MINE.replace("\n", newline).encode(encoding))
    home.serve()
    setup = home.start(HEELER, "notify", "setup", "ntfy", "--server", ntfy.origin)
    printed = read_until(setup, r"(?s).*Waiting")[0]
    settings = tomli.loads(read_text(config))["notify"]
    ntfy.url = settings["url"]
    assert re.fullmatch(rf"{ntfy.origin}/heeler-[0-9a-f]{{32}}", settings["url"])
    assert all(text in printed for text in (ntfy.url, settings["reply_url"], "█", "ntfy: sent"))
    lines = config.read_bytes().decode(encoding).split(newline)
    assert [line for line in lines if "url = " not in line] == MINE.split("\n")
    assert (stat.S_IMODE(config.stat().st_mode), setup.poll()) == (0o600, None)
    ntfy.tap(ntfy.wait_for("a test"), "It works")
    assert finish(setup).returncode == 0
    ntfy.wait_for("answers work")


@pytest.mark.parametrize(
    ("before", "server", "cause"),
    [
        ('[notify]\nurl = "http://127.0.0.1:1/hook"', None, "give --replace"),
        ("[notify\n", None, "correct that first"),
        ("notify = 3\n", None, "notify is not a table"),
        ("", "my server", "notify.url"),
    ],
)
def test_setup_changes_nothing_that_it_should_not(home, before, server, cause):
    config = home.configure(before)
    result = home.heeler("notify", "setup", "ntfy", "--server", server or "http://127.0.0.1:1")
    assert (result.returncode, config.read_text()) == (1, before)
    assert cause in result.stderr


def test_setup_pairs_whoever_opens_the_link(telegram, home):
    config = home.configure(MINE)
    command = HEELER, "notify", "setup", "telegram", "--api", telegram.api
    wrong = home.run(*command, input="123456:wrong\n")
    assert (wrong.returncode, config.read_text()) == (1, MINE)
    assert "HTTP 401: Unauthorized" in wrong.stderr
    setup = home.start(*command, stdin=subprocess.PIPE)
    print(TOKEN, file=setup.stdin, flush=True)
    word = read_until(setup, r"https://t\.me/my_heeler_bot\?start=(\S+)")[1]
    telegram.say("/start", user=666, chat=666)
    telegram.say(f"/start {word}")
    telegram.press(telegram.wait_for("a test"), "It works")
    assert finish(setup).returncode == 0
    settings = tomli.loads(config.read_text())["notify"]
    assert (settings["telegram_user"], settings["telegram_chat"]) == (OWNER, OWNER)
    assert TOKEN not in config.read_text()
    assert stat.S_IMODE(config.with_name(settings["telegram_token_file"]).stat().st_mode) == 0o600


def test_pairing_anew_gets_past_the_daemons_own_polls(telegram, home):
    token = home.configure(telegram.settings(home)).with_name("token")
    home.configure(telegram.settings(home).replace('"token"', f'"{token}"'))
    home.serve()
    wait_until(lambda: any(fields.get("timeout") for _, fields in telegram.calls))
    setup = home.start(HEELER, "notify", "setup", "telegram", "--replace", "--token-file", token)
    word = read_until(setup, r"start=(\S+)")[1]
    wait_until(lambda: sum(bool(fields.get("timeout")) for _, fields in telegram.calls) == 2)
    wait_until(lambda: home.call("status")["notify_problems"])
    telegram.end_poll()
    telegram.say(f"/start {word}")
    telegram.press(telegram.wait_for("a test"), "It works")
    assert finish(setup).returncode == 0


def test_new_topics_stay_on_the_same_server_with_its_token(ntfy, home):
    home.write(".config/heeler/token", "")
    config = home.configure(ntfy.settings('token_file = "token"'))
    # Should it turn to the public server after all, the proxy keeps that on this machine.
    proxy = {"https_proxy": "http://127.0.0.1:1"}
    read_until(home.start(HEELER, "notify", "setup", "--replace", env=proxy), "Waiting")
    settings = tomli.loads(config.read_text())["notify"]
    assert settings["url"].startswith(f"{ntfy.origin}/heeler-")
    assert settings["token_file"] == "token"


def test_a_test_goes_to_each_target_and_names_those_that_fail(ntfy, home):
    home.configure("notify.desktop = false")
    assert "there is no target" in home.heeler("notify", "test").stderr
    home.configure(ntfy.settings('command = "exit 3"'))
    result = home.heeler("notify", "test")
    assert (result.returncode, result.stdout) == (1, "command: it exited with 3\nntfy: sent\n")
    home.configure(ntfy.settings('command = "cat > told"'))
    assert home.heeler("notify", "test").returncode == 0
    assert wait_until((home.path / ".config/heeler/told").read_text).startswith(
        "heeler: a test\n\n"
    )


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ('reply_url = "http://127.0.0.1:1/b"', "notify.url is no ntfy topic"),
        ('url = "http://127.0.0.1:1/a"\nreply_url = "http://127.0.0.1:1/a/"', "the same topic"),
        ('url = "http://127.0.0.1:1/a"\nreply_url = "http://127.0.0.1:2/b"', "not on the server"),
        ("telegram_chat = 5", "Telegram needs both"),
        ('quiet_hours = "22-7"', "notify.quiet_hours"),
    ],
)
def test_settings_that_cannot_work_are_named(home, settings, fault):
    home.configure(f"[notify]\n{settings}")
    home.serve()
    assert fault in home.heeler("status", "--json").stdout
    assert fault in home.heeler("doctor", "--json").stdout
