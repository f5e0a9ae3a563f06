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
