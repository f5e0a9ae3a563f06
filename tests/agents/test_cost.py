"""Every real agent's tokens, money, caps and quota windows."""

import json
import time

import pytest

from tests.agents.test_scenarios import PRINTED_CALL, agent, made  # noqa: F401
from tests.harness.steps import bash, call, say

pytestmark = pytest.mark.long

# Each reply has 100 input and 10 output tokens, and these from and to the cache.
CACHED, REPLY_TOKENS = (9000, 500), 9610
# Dollars for a million tokens, as Claude Code has them for this model.
CLAUDE_MODEL, REPLY_COST = "claude-sonnet-4-5", 0.005025
PRICES = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}
DONE = say("Done. All tests pass.", cached=CACHED)


@pytest.fixture
def priced(agent, home):  # noqa: F811
    """The agent, with no gate and with a model that has prices, unless it is Codex."""
    home.configure("gate.enabled = false")
    if agent.name == "pi":
        cache = {"cacheRead": PRICES["cache_read"], "cacheWrite": PRICES["cache_write"]}
        agent.speak("anthropic", cost={"input": 3, "output": 15} | cache)
    elif agent.name == "opencode":
        agent.speak("anthropic", about_model={"cost": PRICES})
    elif agent.name == "claude":
        home.env["ANTHROPIC_MODEL"] = CLAUDE_MODEL
    return agent


def touch(name):
    return call(bash(f"touch {name}"), cached=CACHED)


def usage(home):
    [session] = home.sessions()
    return session["usage"]


def windows(agent, five_hour, weekly):  # noqa: F811
    """The headers of a subscription's reply, and the two resets."""
    resets = int(time.time()) + 7200, int(time.time()) + 3 * 86400
    if agent.name == "codex":
        # A window goes by its length, not by its place.
        fields = {"secondary": (five_hour, 300, resets[0]), "primary": (weekly, 10080, resets[1])}
        names = ("used-percent", "window-minutes", "reset-at")
        prefix = "x-codex"
    else:
        fields = {"5h": (five_hour / 100, resets[0]), "7d": (weekly / 100, resets[1])}
        names, prefix = ("utilization", "reset"), "anthropic-ratelimit-unified"
    headers = {
        f"{prefix}-{window}-{name}": value
        for window, values in fields.items()
        for name, value in zip(names, values, strict=True)
    }
    return headers | {"anthropic-ratelimit-unified-status": "allowed"}, resets


def test_usage_is_counted_once_through_a_restart_and_a_resumed_session(priced, model, home):
    model.script(touch("one"), DONE, DONE)
    assert priced.headless().returncode == 0
    home.heeler("stop")
    assert priced.headless(resume=True).returncode == 0
    cost = None if priced.name == "codex" else pytest.approx(3 * REPLY_COST)
    assert usage(home) == {
        **{"input": 300, "cache_read": 27000, "cache_write": 1500, "output": 30},
        **{"cost": cost, "estimate": True, "max_tokens": 0, "max_cost": 0},
    }


def test_a_cap_ends_the_run_before_its_next_request(priced, model, home):
    model.script(touch("one"), touch("two"), touch("three"), DONE)
    cap = ["--max-tokens", "15000"] if priced.name == "codex" else ["--max-cost", "0.01"]
    result = priced.headless(options=cap)
    assert result.returncode == 10, result.stderr
    assert f"`heeler resume SESSION {cap[0]} N` raises the cap" in result.stderr
    assert len(model.requests) == 2
    assert "one" in made(home)
    assert "three" not in made(home)
    [entry] = json.loads(home.heeler("inbox", "--json").stdout)["entries"]
    assert entry["kind"] == "budget"
    assert cap[0] in entry["remedy"]


def test_a_cap_on_cost_is_refused_where_there_is_no_price(agent, model):  # noqa: F811
    if agent.name == "claude":
        pytest.skip("Claude Code has a price for every model")
    result = agent.headless(options=["--max-cost", "5"])
    assert result.returncode == (1 if agent.name == "codex" else 10)
    assert "a cap on cost can't be kept" in result.stderr
    assert model.requests == []


def test_status_shows_the_windows_and_no_nudge_eats_into_the_reserve(priced, model, home):
    if priced.name == "opencode" and not priced.is_two:
        pytest.skip("OpenCode 1 shows the headers of failed requests only")
    if priced.name == "claude":
        priced.subscribe()
    home.configure("gate.enabled = false\nquota.reserve_percent = 20")
    headers, resets = windows(priced, five_hour=85, weekly=57)
    model.script(say(PRINTED_CALL, headers=headers))
    result = priced.headless()
    assert result.returncode == 12, result.stderr
    assert "the five-hour window is 85% used" in result.stderr
    assert len(model.requests) == 1
    shown = json.loads(home.heeler("status", "--json").stdout)["windows"]
    assert [(w["agent"], w["minutes"], w["used_percent"], w["resets_at"]) for w in shown] == [
        (priced.name, 300, 85, resets[0]),
        (priced.name, 10080, 57, resets[1]),
    ]
