import contextlib
import gzip
import json
import queue
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from actors.fleet.attention import Alerts
from tests.harness.waiting import wait_until

HOSTILE = "Shall I run \x1b[2J<b>$(touch pwned)</b> \\033 删除?"


def summary(id, state, since, **fields):
    common = {
        "attached": True,
        "exited": False,
        "headless": False,
        "incident": "",
        "about": "",
        "detail": "",
        "dismissed": False,
    }
    common["need"] = "question" if state == "needs_you" else ""
    return {"id": id, "state": state, "since": since, "updated": since} | common | fields


def ids(entries):
    return [[summary["id"] for summary in entry] for entry in entries]


def test_a_need_is_announced_after_a_minute_giving_up_at_once_and_each_only_once():
    alerts = Alerts(started=100)
    alerts.observe(summary("announced before the restart", "needs_you", 0))
    alerts.observe(summary("asks", "needs_you", 100))
    alerts.observe(summary("answered", "needs_you", 100))
    alerts.observe(summary("tired", "gave_up", 110))
    alerts.observe(summary("answered", "working", 120))
    assert (ids(alerts.take_due(120, 60)), alerts.next_due(60)) == ([["tired"]], 160)
    alerts.observe(summary("tired", "gave_up", 110))
    assert (ids(alerts.take_due(160, 60)), alerts.next_due(60)) == ([["asks"]], None)


def test_an_incident_is_announced_once_however_many_sessions_it_hits():
    alerts, hit = Alerts(started=0), {"incident": "auth at acme"}
    for id in "ab":
        alerts.observe(summary(id, "needs_you", 0, **hit))
    assert ids(alerts.take_due(60, 60)) == [["a", "b"]]
    alerts.observe(summary("c", "needs_you", 70, **hit))
    assert alerts.take_due(1000, 60) == []
    for id in "abc":
        alerts.observe(summary(id, "working", 2000))
    alerts.observe(summary("a", "needs_you", 3000, **hit))
    assert ids(alerts.take_due(3060, 60)) == [["a"]]


@pytest.fixture
def target():
    posts = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put((self.headers, self.rfile.read(int(self.headers["content-length"])).decode()))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/topic", posts
        server.shutdown()


@pytest.mark.parametrize("format", ["ntfy", "json"])
def test_a_question_reaches_the_url_as_text(home, connect, target, format):
    url, posts = target
    home.configure(
        f'[notify]\ndesktop = false\nurl = "{url}"\nformat = "{format}"\nafter_seconds = 0'
    )
    home.serve()
    connect().attach(cwd="/projects/登录").stop(HOSTILE)
    headers, body = posts.get(timeout=60)
    if format == "json":
        title, body = json.loads(body)["title"], json.loads(body)["message"]
    else:
        title = headers["title"].encode("latin-1").decode()
    assert title == "heeler: 登录 asks"
    assert "$(touch pwned)" in body
    assert "\x1b" not in body


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send is for Linux desktops")
def test_the_desktop_gets_no_markup_and_a_stuck_url_delays_nothing(home, connect):
    stand_in = '#!/bin/sh\nprintf "%s\\n" "$@" > ~/part && mv ~/part ~/notified\n'
    home.write("bin/notify-send", stand_in).chmod(0o755)
    home.add_to_path(home.path / "bin")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        home.configure(f'[notify]\nurl = "{url}"\nafter_seconds = 0')
        home.serve()
        wire = connect().attach()
        wire.stop(HOSTILE)
        with silent.accept()[0]:
            wait_until((home.path / "notified").exists)
            assert wire.plan()["checklist"]
            assert "notification failed" not in home.daemon_log()
    assert "&lt;b&gt;$(touch pwned)&lt;/b&gt; \\\\033" in (home.path / "notified").read_text()
    wait_until(lambda: "notification failed" in home.daemon_log())


def test_one_body_suits_slack_and_discord_and_a_models_text_stays_text(home, connect, target):
    url, posts = target
    home.configure(f'[notify]\ndesktop = false\nurl = "{url}"\nafter_seconds = 0')
    home.serve()
    wire = connect().attach()
    wire.prompt()
    text = "`````@everyone <!channel> <http://evil.test|click> & " + "🐕" * 2000
    wire.call("presence", dialog=True, text=text, options=["a", "b"], question="q")
    body = json.loads(posts.get(timeout=60)[1])
    session = {"id": "s1", "agent": "test", "state": "needs_you", "need": "dialog"}
    assert (body["sessions"], body["message"]) == ([session | {"cwd": "/projects/s1"}], text[:400])
    for fenced in (body["text"], body["content"]):
        assert (fenced[:4], fenced[-8:], fenced.count("``")) == ("```\n", "\na\nb\n```", 2)
    assert "@everyone &lt;!channel&gt; &lt;http://evil.test|click&gt; &amp; " in body["text"]
    assert body["allowed_mentions"] == {"parse": []}
    assert 1990 < len(body["content"].encode("utf-16-le")) // 2 <= 2000


def test_the_command_gets_the_text_on_its_input_and_never_in_its_shell(home, connect):
    home.configure('[notify]\ndesktop = false\ncommand = "cat > a && mv a told"\nafter_seconds = 0')
    home.serve()
    connect().attach().stop("Shall I run $(touch pwned)?")
    wait_until((told := home.path / ".config/heeler/told").exists)
    assert told.read_text() == "heeler: s1 asks\n\ntest\nShall I run $(touch pwned)?\n"


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ('url = "{0}/a"\nreply_url = "{0}/b"', "a line of over 64 KiB"),
        ('telegram_api = "{0}"\ntelegram_chat = 1\ntelegram_token_file = "token"', "over 2 MiB"),
        ('url = "{0}/a"', "webhook: sent"),
    ],
    ids=["ntfy", "telegram", "webhook"],
)
def test_an_endless_response_is_cut_off(home, settings, outcome):
    class Endless(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError):
                while True:
                    self.wfile.write(b"x" * 65536)

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        home.write(".config/heeler/token", "1:x")
        home.configure(f"[notify]\ndesktop = false\n{settings.format(origin)}")
        wait_until(lambda: outcome in home.heeler("notify", "test").stdout, home.daemon_log)
        server.shutdown()


def test_a_compressed_response_is_not_unpacked(home):
    class Compressed(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.send_header("content-encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(b" " * 3 * 1024**2))

    with ThreadingHTTPServer(("127.0.0.1", 0), Compressed) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        home.write(".config/heeler/token", "1:x")
        api = f'telegram_api = "http://127.0.0.1:{server.server_port}"'
        home.configure(f'[notify]\n{api}\ntelegram_token_file = "token"\ntelegram_chat = 1')
        assert (
            "Telegram: it does not answer as Telegram does" in home.heeler("notify", "test").stdout
        )
        server.shutdown()
