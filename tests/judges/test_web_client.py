"""Which way a request goes, and how much of its answer is read."""

import itertools

import httpx
import pytest
import trio

from supervisor.problem import Problem
from supervisor.web_client import proxy_for, request


@pytest.mark.parametrize(
    ("no_proxy", "url", "direct"),
    [
        ("", "http://localhost:11434", True),
        ("", "http://ollama.localhost", True),
        ("", "http://127.0.0.2", True),
        ("", "http://0.0.0.0:8000", True),
        ("", "http://[::1]:8000", True),
        ("", "http://[::ffff:127.0.0.1]", True),
        ("", "http://localhost.example", False),
        ("a.test,*", "https://judge.example", True),
        ("fd00::/8", "http://[fd00::5]:8000", True),
        ("fd00::/8", "http://judge.example", False),
        ("[fd00::5]:8000", "http://[fd00::5]:8000", True),
        ("fd00::5:80", "http://[fd00::5]", False),
        ("192.0.2.0/24", "http://192.0.2.7", True),
        ("192.0.2.0/24", "http://198.51.100.7", False),
        ("a.test, Corp.example", "https://llm.corp.example", True),
        (".corp.example", "https://llm.corp.example", True),
        ("*.corp.example", "https://llm.corp.example", True),
        ("corp.example", "https://notcorp.example", False),
        ("corp.example:443", "https://corp.example", True),
        ("corp.example:8443", "https://corp.example", False),
        ("https://corp.example", "https://corp.example", True),
        ("http://corp.example", "https://corp.example", False),
        ("<local>,.,:::", "https://corp.example", False),
    ],
)
def test_this_machine_and_exempt_hosts_are_reached_directly(monkeypatch, no_proxy, url, direct):
    monkeypatch.setenv("all_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert (proxy_for(httpx.URL(url)) is None) == direct


async def test_a_proxy_carries_other_hosts_requests_and_never_this_machines(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.origin)
    monkeypatch.setenv("all_proxy", "socks4://unusable.test")
    monkeypatch.setenv("no_proxy", "fd00::/8")
    for url in ("http://judge.test/far", f"{server.origin}/near"):
        server.answer("ok")
        await request("POST", url, limit=10)
    # A proxy is asked for the whole URL, and a server for the path alone.
    assert server.paths == ["http://judge.test/far", "/near"]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
async def test_a_socks_proxy_is_used(monkeypatch, nursery, scheme):
    heard = []

    async def proxy(stream):
        for reply in (b"\5\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.0 200 OK\r\n\r\nok"):
            heard.append(await stream.receive_some())
            await stream.send_all(reply)
        await stream.send_eof()
        await stream.receive_some()

    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, proxy, [listener])
    monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{listener.socket.getsockname()[1]}")
    assert (await request("POST", "http://judge.test/", limit=10)).body == b"ok"
    assert b"judge.test" in heard[1]


def test_an_unusable_proxy_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("https_proxy", "socks4://me:hunter2@proxy.test")
    with pytest.raises(Problem, match=r"^https_proxy is not an http, https or socks5 address$"):
        proxy_for(httpx.URL("https://judge.test"))


async def test_an_endless_answer_is_read_only_up_to_the_limit(server):
    server.answer(itertools.repeat(b"x" * 1000))
    server.answer("x" * 10)
    assert (await request("POST", server.origin, limit=10))[2:] == (b"x" * 10, False)
    assert (await request("POST", server.origin, limit=10))[2:] == (b"x" * 10, True)
