"""The judge at `judge.url`: an OpenAI-compatible or Anthropic endpoint."""

import os
from pathlib import Path
from typing import Any

import httpx
import trio

from actors.messages.settings import JudgeSettings
from actors.unstall.judge import Completion, Question
from supervisor.config.file import read_text
from supervisor.config.session import beside
from supervisor.problem import Problem
from supervisor.web_client import web_client

# Room for a reasoning model to think before its one-line answer.
MAX_TOKENS = 2048
CREDENTIAL = "judge-key"


async def complete(question: Question, settings: JudgeSettings, config: Path) -> Completion:
    key = await trio.to_thread.run_sync(read_key, settings, config)
    user = {"role": "user", "content": question.text}
    body: dict[str, Any]
    if settings.api == "anthropic":
        path, headers = "messages", {"anthropic-version": "2023-06-01"}
        headers |= {"x-api-key": key} if key else {}
        body = {"system": question.system, "messages": [user], "max_tokens": MAX_TOKENS}
    else:
        # No token limit: endpoints disagree on its name, and refuse the other one.
        path, headers = "chat/completions", {"authorization": f"Bearer {key}"} if key else {}
        body = {"messages": [{"role": "system", "content": question.system}, user]}
    url = f"{settings.url.rstrip('/')}/{path}"
    async with await web_client() as client:
        response = await client.post(url, headers=headers, json={"model": settings.model, **body})
    if not response.is_success:
        detail = response.text.replace(key, "[secret]") if key else response.text
        raise Problem(f"HTTP {response.status_code}: {detail[:200]}")
    return _read(response, settings)


def read_key(settings: JudgeSettings, config: Path) -> str:
    """Empty if none is configured, as for a local model."""
    credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/dev/null"), CREDENTIAL)
    if settings.key_env and (key := os.environ.get(settings.key_env)):
        return key.strip()
    if settings.key_file:
        try:
            return read_text(beside(config, settings.key_file)).strip()
        except (OSError, ValueError) as error:
            raise Problem(f"judge.key_file {settings.key_file}: {error}") from None
    if credential.is_file():
        return read_text(credential).strip()
    if settings.key_env:
        raise Problem(f"{settings.key_env} is not set in the daemon's environment")
    return ""


def _read(response: httpx.Response, settings: JudgeSettings) -> Completion:
    try:
        answer = response.json()
        if settings.api == "anthropic":
            text = "".join(block.get("text", "") for block in answer["content"])
            counts = ("input_tokens", "output_tokens")
        else:
            text = answer["choices"][0]["message"]["content"] or ""
            counts = ("prompt_tokens", "completion_tokens")
        usage = answer.get("usage") or {}
        return Completion(str(text), sum(int(usage.get(name) or 0) for name in counts))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Problem(f"the answer is not in the {settings.api} format") from None
