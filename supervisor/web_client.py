"""The HTTP client for the judge and for notifications."""

import contextlib
import functools
import ipaddress
import ssl
import time
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.request import getproxies

import httpx
import trio

from supervisor.problem import Problem

DEFAULT_PORTS = {"http": 80, "https": 443}


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes
    # False if the body went on beyond the limit, and only its start is here.
    whole: bool

    @property
    def is_success(self) -> bool:
        return httpx.codes.is_success(self.status)


async def request(method: str, url: httpx.URL | str, *, limit: int, **fields: Any) -> Answer:
    """Send `fields`, which are httpx's arguments, and read at most `limit` bytes of the answer.

    A redirect is not followed, as that would take the key and the text to somewhere else. Nothing
    is unpacked, as a few bytes could grow to far more than the limit before they are measured.
    """
    body = bytearray()
    async with await web_client() as client, client.stream(method, url, **fields) as response:
        chunks = response.aiter_raw()
        while limit and len(body) <= limit and (chunk := await anext(chunks, None)) is not None:
            body += chunk
    return Answer(response.status_code, response.headers, bytes(body[:limit]), len(body) <= limit)


def retry_after(headers: httpx.Headers) -> float:
    """The header holds seconds, or a date."""
    header = headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return float(header)
    with contextlib.suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0


async def web_client() -> httpx.AsyncClient:
    """It has no timeout: callers use a cancel scope, which also closes the request."""
    # Loading certificates takes long enough to delay every session's verdicts.
    router = _Router(await trio.to_thread.run_sync(_certificates))
    headers = {"accept-encoding": "identity"}
    return httpx.AsyncClient(transport=router, headers=headers, timeout=None)


@functools.cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Router(httpx.AsyncBaseTransport):
    """Chooses the proxy for each request.

    httpx would set up every proxy in the environment at once, so that one which it can't use, or
    an entry of `no_proxy` that it can't read, would break requests that need neither.
    """

    def __init__(self, certificates: ssl.SSLContext) -> None:
        self._certificates = certificates
        self._opened: list[httpx.AsyncHTTPTransport] = []

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        transport = httpx.AsyncHTTPTransport(verify=self._certificates, proxy=proxy)
        self._opened.append(transport)
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._opened:
            await transport.aclose()


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """What the environment says, except that this machine is always reached directly."""
    proxies = getproxies()
    kind = url.scheme if proxies.get(url.scheme) else "all"
    exempt = proxies.get("no", "").replace(",", " ").lower().split()
    if not proxies.get(kind) or _is_local(url.host) or any(_covers(e, url) for e in exempt):
        return None
    scheme, _, rest = proxies[kind].strip().rpartition("://")
    # GNOME writes socks:// for SOCKS 5.
    scheme = {"": "http", "socks": "socks5"}.get(scheme, scheme)
    try:
        return httpx.Proxy(f"{scheme}://{rest}")
    except (ValueError, httpx.InvalidURL):  # their words could include the proxy's password
        raise Problem(f"{kind}_proxy is not an http, https or socks5 address") from None


def _is_local(host: str) -> bool:
    if address := _address(host):
        return address.is_loopback or address.is_unspecified
    return f".{host.rstrip('.')}".endswith(".localhost")


def _covers(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of `no_proxy` (*, a range, an address or a domain) takes in the URL."""
    scheme, _, entry = entry.rpartition("://")
    if scheme not in ("", "all", url.scheme):
        return False
    port = url.port or DEFAULT_PORTS.get(url.scheme)
    if entry.count(":") == 1 or "]:" in entry:  # other colons belong to an IPv6 address
        entry = entry.removesuffix(f":{port}")
    try:
        network = ipaddress.ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        return entry == "*" or f".{url.host.rstrip('.')}".endswith(f".{entry.strip('*./')}")
    address = _address(url.host)
    return address is not None and address in network


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
