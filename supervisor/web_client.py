"""The HTTP client for the judge and for notifications."""

import functools
import ssl

import httpx
import trio


@functools.cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def web_client() -> httpx.AsyncClient:
    """It has no timeout: callers use a cancel scope, which also closes the request."""
    # Loading certificates takes long enough to delay every session's verdicts.
    return httpx.AsyncClient(verify=await trio.to_thread.run_sync(_certificates), timeout=None)
