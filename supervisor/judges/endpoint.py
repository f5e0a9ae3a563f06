"""The judge at `judge.url`: an OpenAI-compatible or Anthropic endpoint."""

import os
import re
from pathlib import Path
from typing import Any

import httpx
import trio

from actors.messages.settings import JudgeSettings
from actors.unstall.judge import Completion, Question
from supervisor import web_client
from supervisor.config.file import read_secret, sendable
from supervisor.config.session import beside
from supervisor.judges import answers
from supervisor.problem import Problem
from supervisor.web_client import Answer, proxy_for, retry_after

# Room for a reasoning model to think before its one-line answer.
MAX_TOKENS = 2048
# The answer is one line, but an endpoint may send all of the model's thinking with it.
MAX_ANSWER_BYTES = 1024 * 1024
FIRST_RETRY_SECONDS = 1
CREDENTIAL = "judge-key"
CALLS = {"openai": "/chat/completions", "anthropic": "/messages"}
VERSIONED = re.compile(r"/v\d\w*$")


async def complete(question: Question, settings: JudgeSettings, config: Path) -> Completion:
    deadline = trio.current_time() + settings.timeout_seconds
    key = await trio.to_thread.run_sync(read_key, settings, config)
    api, urls = _locate(settings)
    request = _request(question, settings.model, api, urls[0], key)
    try:
        for url in urls:
            answer = await _ask(url, request, deadline)
            # A 404 may also be about the model, and then it says so.
            if answer.status != httpx.codes.NOT_FOUND or b"model" in answer.body.lower():
                break
        return answers.completion(answer, api)
    except Problem as problem:  # some endpoints quote the key that they refuse
        raise Problem(str(problem).replace(key, "[secret]") if key else str(problem)) from None


def _locate(settings: JudgeSettings) -> tuple[str, list[httpx.URL]]:
    """The API, and where it may be, likeliest first. The URL is a base, or that of the call."""
    try:
        url = httpx.URL(settings.url)
    except httpx.InvalidURL as error:
        raise Problem(f"judge.url is not a URL: {error}") from None
    base = url.raw_path.decode().partition("?")[0].rstrip("/")
    for api, call in CALLS.items():
        if base.endswith(call):
            return api, [url.copy_with(path=base)]
    # Anthropic's clients add /v1 to a base, and OpenAI's expect the base to have it.
    versions = ("/v1", "") if settings.api == "anthropic" else ("", "/v1")
    bases = [base] if VERSIONED.search(base) else [base + version for version in versions]
    return settings.api, [url.copy_with(path=base + CALLS[settings.api]) for base in bases]


def _request(question: Question, model: str, api: str, url: httpx.URL, key: str) -> dict[str, Any]:
    user = {"role": "user", "content": question.text}
    body: dict[str, Any]
    if api == "anthropic":
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        body = {"system": question.system, "messages": [user], "max_tokens": MAX_TOKENS}
    else:
        headers = {"authorization": f"Bearer {key}"} if key else {}
        # Azure reads a key from a header of its own, and an Entra token from the usual one.
        if key and "api-version" in url.params and not key.startswith("eyJ"):
            headers["api-key"] = key
        # No token limit: endpoints disagree on its name, and refuse the other one.
        body = {"messages": [{"role": "system", "content": question.system}, user]}
    return {"headers": headers, "json": {"model": model, **body}}


async def _ask(url: httpx.URL, request: dict[str, Any], deadline: float) -> Answer:
    """A 429 is tried again for as long as the wait for it ends before the deadline."""
    backoff = FIRST_RETRY_SECONDS
    while True:
        try:
            answer = await web_client.request("POST", url, limit=MAX_ANSWER_BYTES, **request)
        except httpx.HTTPError as error:
            way = " through the proxy" if proxy_for(url) else ""
            cause = str(error) or type(error).__name__
            raise Problem(f"no answer from {url.netloc.decode()}{way}: {cause}") from None
        # OpenAI also gives a 429 for an empty balance, which no wait cures.
        if answer.status != httpx.codes.TOO_MANY_REQUESTS or b"insufficient_quota" in answer.body:
            return answer
        wait = max(backoff, retry_after(answer.headers))
        if trio.current_time() + wait >= deadline:
            return answer
        await trio.sleep(wait)
        backoff *= 2


def read_key(settings: JudgeSettings, config: Path) -> str:
    """Empty if none is configured, as for a local model."""
    credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/dev/null"), CREDENTIAL)
    if settings.key_env and (key := os.environ.get(settings.key_env)):
        return sendable(key, settings.key_env)
    if settings.key_file:
        return read_secret(beside(config, settings.key_file), f"judge.key_file {settings.key_file}")
    if credential.is_file():
        return read_secret(credential, f"the credential {CREDENTIAL}")
    if settings.key_env:
        raise Problem(f"{settings.key_env} is not set in the daemon's environment")
    return ""
