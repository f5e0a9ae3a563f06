"""Reads what an endpoint sent back: the model's text, or else why there is none."""

import json
from typing import Any

from actors.unstall.judge import Completion
from supervisor.problem import Problem
from supervisor.web_client import Answer

TOKEN_COUNTS = {
    "openai": ("prompt_tokens", "completion_tokens"),
    "anthropic": ("input_tokens", "output_tokens"),
}
REFUSED = ("refusal", "content_filter")
OUT_OF_TOKENS = ("length", "max_tokens")


def completion(answer: Answer, api: str) -> Completion:
    """Raises a Problem that quotes the endpoint. The caller masks it, and then cuts it."""
    if not answer.is_success:
        # A redirect's query may hold a token, and is no help in correcting the URL.
        if location := answer.headers.get("location", "").partition("?")[0]:
            raise Problem(f"HTTP {answer.status}: judge.url redirects to {location}")
        raise Problem(f"HTTP {answer.status}: {_complaint(answer.body)}")
    if not answer.whole:
        raise Problem(f"the answer is longer than {len(answer.body):,} bytes")
    try:
        return _read(json.loads(answer.body), api)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Problem(f"the answer is not in the {api} format: {_complaint(answer.body)}") from None


def _read(document: dict[str, Any], api: str) -> Completion:
    _raise_any_error(document)
    if api == "anthropic":
        message, ending = document, document.get("stop_reason")
        text = _text(document["content"])
    else:
        _raise_any_error(choice := document["choices"][0])
        message, ending = choice.get("message") or {}, choice.get("finish_reason")
        text = _text(message.get("content"))
    refusal = message.get("refusal") or _text(message.get("content"), "refusal")
    if refusal or ending in REFUSED:
        raise Problem(f"the model refused: {refusal or text or ending}")
    if ending in OUT_OF_TOKENS and not text.strip():
        raise Problem("the model reached its output limit before it answered")
    return Completion(text, _tokens(document.get("usage"), api))


def _raise_any_error(part: dict[str, Any]) -> None:
    """A gateway that has already sent its 200 can only put a failure in the body."""
    if part.get("error"):
        raise Problem(f"the endpoint reported an error: {_words(part)}")


def _text(content: Any, kind: str = "text") -> str:
    """Content is a string, or a list of chunks of which some may be the model's thinking."""
    chunks: list[Any] = content if isinstance(content, list) else [content or ""]
    chunks = [{"text": chunk} if isinstance(chunk, str) else chunk for chunk in chunks]
    wanted = (kind, f"output_{kind}")
    return "".join(chunk.get(kind) or "" for chunk in chunks if chunk.get("type", kind) in wanted)


def _tokens(usage: Any, api: str) -> int:
    try:
        return sum(max(int(usage.get(name) or 0), 0) for name in TOKEN_COUNTS[api])
    except (ValueError, TypeError, AttributeError, OverflowError):
        return 0  # a verdict is worth having without its cost


def _complaint(body: bytes) -> str:
    try:
        return _words(json.loads(body))
    except (ValueError, RecursionError):
        return " ".join(body.decode(errors="replace").split()) or "(no text)"


def _words(error: Any) -> str:
    """The message inside an error's wrappers, or all of it if it has none."""
    if isinstance(error, list) and error:
        return _words(error[0])
    if isinstance(error, dict):
        for name in ("message", "error", "detail", "msg"):
            if error.get(name) and (isinstance(error[name], str) or name != "message"):
                return _words(error[name])
    return error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
