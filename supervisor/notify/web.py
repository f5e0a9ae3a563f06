"""Requests whose failures are fit to show. A channel's URL is often its only secret."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

import httpx
import trio

from supervisor import web_client
from supervisor.notify.target import Busy
from supervisor.problem import Problem
from supervisor.web_client import Answer

MAX_LINE_BYTES = 64 * 1024


async def request(method: str, url: httpx.URL | str, *, limit: int = 0, **fields: Any) -> Answer:
    with _reaching():
        return await web_client.request(method, url, limit=limit, **fields)


def require_success(answer: Answer) -> None:
    if answer.status == httpx.codes.TOO_MANY_REQUESTS:
        raise Busy(_status(answer.status), web_client.retry_after(answer.headers))
    if not answer.is_success:
        raise Problem(_status(answer.status))


@asynccontextmanager
async def lines(
    url: httpx.URL, silence: float, **fields: Any
) -> AsyncIterator[AsyncIterator[bytes]]:
    """A response that has no end, line by line."""
    with _reaching():
        async with await web_client.web_client() as client:
            with trio.fail_after(silence):
                response = await client.send(
                    client.build_request("GET", url, **fields), stream=True
                )
            async with aclosing(response), aclosing(_split(response, silence)) as split:
                require_success(Answer(response.status_code, response.headers, b"", False))
                yield split


async def _split(response: httpx.Response, silence: float) -> AsyncGenerator[bytes]:
    chunks, rest = response.aiter_raw(), b""
    while True:
        with trio.fail_after(silence):
            while b"\n" not in rest and len(rest) <= MAX_LINE_BYTES:
                if (chunk := await anext(chunks, None)) is None:
                    return
                rest += chunk
        line, _, rest = rest.partition(b"\n")
        if len(line) > MAX_LINE_BYTES:
            raise Problem(f"it sent a line of over {MAX_LINE_BYTES // 1024} KiB")
        yield line


def parse(url: str) -> httpx.URL:
    with _reaching():
        return httpx.URL(url)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (httpx.InvalidURL, UnicodeError, OverflowError):
        raise Problem("its address is not a valid URL") from None
    except httpx.ConnectError as error:
        raise Problem(f"no connection: {error}") from None
    except httpx.HTTPError as error:  # its words may quote what was sent
        raise Problem(f"the connection failed ({type(error).__name__})") from None


def _status(code: int) -> str:
    return f"HTTP {code} {httpx.codes.get_reason_phrase(code)}".strip()
