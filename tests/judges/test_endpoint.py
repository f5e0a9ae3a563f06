"""The judge at `judge.url`, against a server that answers as real ones do."""

import itertools
from functools import partial

import pytest
import trio

from actors.messages.chain import Evidence
from actors.messages.events import Stop
from actors.messages.settings import JudgeSettings, Settings
from actors.unstall.judge import consult
from supervisor.judges import endpoint
from supervisor.web_client import Answer

STALLED = '{"verdict": "stalled", "reason": "it broke off"}'
KEY = "plain0key0of0no0known0shape"


def openai(content=STALLED, ending="stop", **message):
    return {"choices": [{"message": {"content": content, **message}, "finish_reason": ending}]}


def anthropic(text=STALLED, ending="end_turn"):
    return {"content": [{"type": "text", "text": text}], "stop_reason": ending}


@pytest.fixture
def ask(server, tmp_path):
    async def ask(path="/v1", key=KEY, **settings):
        await trio.Path(tmp_path / "key").write_text(key)
        judge = JudgeSettings(model="j", url=server.origin + path, key_file="key", **settings)
        evidence = Evidence(Stop("s", text="Now I"), settings=Settings(judge=judge))
        complete = partial(endpoint.complete, config=tmp_path / "config.toml")
        return await consult(evidence, None, complete)

    return ask


@pytest.mark.parametrize(
    ("api", "pasted", "asked"),
    [
        ("openai", "/v1/", ["/v1/chat/completions"]),
        ("openai", "/v1/chat/completions", ["/v1/chat/completions"]),
        ("openai", "", ["/chat/completions", "/v1/chat/completions"]),
        ("openai", "/d/a%2Fb?api-version=1", ["/d/a%2Fb/chat/completions?api-version=1"]),
        ("openai", "/d/chat/completions?api-version=1", ["/d/chat/completions?api-version=1"]),
        ("openai", "/v1/messages", ["/v1/messages"]),
        ("anthropic", "", ["/v1/messages"]),
        ("anthropic", "/v1", ["/v1/messages"]),
        ("anthropic", "/gateway/", ["/gateway/v1/messages", "/gateway/messages"]),
    ],
)
async def test_the_url_may_be_pasted_in_any_usual_form(server, ask, api, pasted, asked):
    for _ in asked[1:]:
        server.answer("404 page not found", 404)
    server.answer(anthropic() if "messages" in asked[-1] else openai())
    assert (await ask(pasted, api=api)).finding.verdict == "stalled"
    assert server.paths == asked
    assert server.headers[-1]["api-key"] == (KEY if "api-version" in pasted else None)


async def test_content_may_be_chunks_and_thinking_is_not_the_answer(server, ask):
    halves = [{"type": "text", "text": half} for half in (STALLED[:9], STALLED[9:])]
    thought = {"type": "thinking", "text": '{"verdict": "finished"}'}
    server.answer(openai([*halves, thought]) | {"usage": {"prompt_tokens": 7}, "error": None})
    judged = await ask()
    assert (judged.finding.verdict, judged.tokens) == ("stalled", 7)


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        (
            ("", 308, {"location": "https://new.test/v1?token=t"}),
            "HTTP 308: judge.url redirects to https://new.test/v1",
        ),
        (({"error": {"message": f"Bad key {KEY}"}}, 401), "HTTP 401: Bad key [secret]"),
        (([{"error": {"message": "No such model"}}], 404), "HTTP 404: No such model"),
        (({"error": {"message": "Pay", "code": "insufficient_quota"}}, 429), "HTTP 429: Pay"),
        (("Slow down", 429, {"retry-after": "3600"}), "HTTP 429: Slow down"),
        (("Later", 429, {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), "HTTP 429: Later"),
        (({"error": {"message": "Busy"}},), "the endpoint reported an error: Busy"),
        (({"choices": [{"error": {"message": "Gone"}}]},), "the endpoint reported an error: Gone"),
        ((openai(None, refusal="I won't."),), "the model refused: I won't."),
        ((openai([{"type": "refusal", "refusal": "No."}]),), "the model refused: No."),
        ((openai(None, "content_filter"),), "the model refused: content_filter"),
        ((openai("", "length"),), "the model reached its output limit before it answered"),
        (({"msg": "余额不足"},), "the answer is not in the openai format: 余额不足"),
        (("<h1>Sign\n in</h1>",), "the answer is not in the openai format: <h1>Sign in</h1>"),
        ((itertools.repeat(b" " * 65536),), "the answer is longer than 1,048,576 bytes"),
    ],
)
async def test_a_failure_is_shown_in_its_own_words(server, ask, answer, detail):
    server.answer(*answer)
    judged = await ask()
    assert (judged.failure, judged.detail, len(server.paths)) == ("failed", detail, 1)


async def test_anthropics_refusal_is_no_verdict(server, ask):
    server.answer(anthropic("I can't help.", "refusal"))
    assert (await ask(api="anthropic")).detail == "the model refused: I can't help."


@pytest.mark.parametrize(
    ("seconds", "times", "detail"), [(60, [0, 5, 7, 11], ""), (10, [0, 5, 7], "HTTP 429: Wait")]
)
async def test_a_429_is_tried_again_within_the_timeout(
    monkeypatch, autojump_clock, seconds, times, detail
):
    asked = []
    body = b'{"choices": [{"message": {"content": "{\\"verdict\\": \\"finished\\"}"}}]}'
    answers = [Answer(429, h, b"Wait", True) for h in ({"retry-after": "5"}, {}, {})]
    answers.append(Answer(200, {}, body, True))

    async def post(*_, **__):
        asked.append(trio.current_time())
        return answers.pop(0)

    async def no_key(*_):  # the virtual clock would jump to the timeout while a thread ran
        return ""

    monkeypatch.setattr(endpoint.web_client, "request", post)
    monkeypatch.setattr(trio.to_thread, "run_sync", no_key)
    judge = JudgeSettings(model="j", url="http://judge.test/v1", timeout_seconds=seconds)
    evidence = Evidence(Stop("s"), settings=Settings(judge=judge))
    judged = await consult(evidence, None, partial(endpoint.complete, config=None))
    assert (asked, judged.detail) == (times, detail)


@pytest.mark.parametrize(
    ("key", "fault"),
    [
        (f"{KEY}\n# for work\n", "has more than one line; it should hold the key alone"),
        (f"“{KEY}”", "has a character that can't be part of a key"),
    ],
)
async def test_a_key_that_cannot_be_sent_stays_out_of_the_error(server, ask, key, fault):
    assert (await ask(key=key)).detail == f"judge.key_file key {fault}"
    assert not server.paths
