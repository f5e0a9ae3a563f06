"""Every real agent's tokens, money, caps and quota windows."""

import json
import time

import pytest

from supervisor import hosts
from tests.agents.test_scenarios import NUDGE, PRINTED_CALL, agent, made  # noqa: F401
from tests.harness.codex import Codex
from tests.harness.home import HEELER
from tests.harness.opencode import Opencode
from tests.harness.steps import bash, call, fail, say
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

# Each reply has 100 input and 10 output tokens, and these from and to the cache.
CACHED = 9000, 500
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
    cost = pytest.approx(3 * REPLY_COST) if hosts.load(priced.name).reports_cost else None
    written = 0 if priced.has_command_hooks else 1500  # their API has no such figure
    assert usage(home) == {
        **{"input": 300, "cache_read": 27000, "cache_write": written, "output": 30},
        **{"cost": cost, "estimate": True, "max_tokens": 0, "max_cost": 0},
    }


def test_a_cap_ends_the_run_at_its_next_step_and_a_higher_one_reopens_it(priced, model, home):
    def once_counted(_):
        wait_until(lambda: usage(home)["input"] == 200)
        return touch("three")

    # Those agents record a reply's figures a moment late, so the call after it is the one to block.
    late = [call(bash("true"), cached=CACHED), once_counted]
    model.script(touch("one"), *late if priced.has_command_hooks else [touch("two")])
    model.script(say("I would go on.", held=True))
    has_cost = hosts.load(priced.name).reports_cost
    cap = ["--max-cost", "0.01"] if has_cost else ["--max-tokens", "15000"]
    result = priced.headless(options=cap)
    assert result.returncode == 10, result.stderr
    assert f"`heeler resume SESSION {cap[0]} N` raises the cap" in result.stderr
    if not has_cost:  # no hook can hold back a request
        assert made(home) == ["one"]
    else:
        assert (len(model.requests), "one" in made(home)) == (2, True)
    [entry] = json.loads(home.heeler("inbox", "--json").stdout)["entries"]
    assert entry["kind"] == "budget"
    assert cap[0] in entry["remedy"]

    model.forget()
    model.script(touch("late"), DONE)
    [id] = entry["sessions"]
    assert cap[0] in home.heeler("resume", id).stderr
    raised = home.heeler("resume", id, cap[0], "1000000")
    assert raised.returncode == 0, raised.stderr
    home.wait_for_session(state="claimed", attached=False)
    assert "late" in made(home)


def test_an_outage_under_a_cap_is_waited_out_and_a_raised_cap_lets_a_tui_go_on(priced, model, home):
    if priced.name == "codex":
        pytest.skip("Codex's TUI is woken only with recovery.wake_unseen")
    model.script(fail(400, "something odd"), touch("one"), DONE)
    command = HEELER, "run", "--max-tokens", "5000", priced.name
    if priced.name == "opencode":
        terminal = priced.open_terminal(*command)
        terminal.wait_for("Ask anything")
        terminal.wait_for(" mock")
    else:
        terminal = priced.tui(options=command[2:4])
    terminal.submit("go")
    session = home.wait_for_session(need="budget")
    assert len(model.requests) == 2
    assert home.heeler("resume", session["id"], "--max-tokens", "50000").returncode == 0
    assert NUDGE in model.wait_for(3).texts[-1]


def test_a_subagent_counts_and_is_stopped_at_the_cap(priced, model, home):
    task = {"description": "help", "prompt": "help out"}
    if priced.name == "claude":
        spawn = "Agent", task | {"run_in_background": False}
    elif priced.name == "opencode" and priced.is_two:
        spawn = "subagent", task | {"agent": "general"}
    elif priced.name == "opencode":
        spawn = "task", task | {"subagent_type": "general"}
    elif priced.has_command_hooks:
        pytest.skip("its figures come late, so tests/hooks counts its subagent without a cap")
    else:
        pytest.skip("it has no subagent that its own run waits for")
    model.script(call(spawn), touch("one"), say("I would go on.", held=True))
    assert priced.headless(options=["--max-tokens", "5000"]).returncode == 10
    # OpenCode 1 counts a reply once its calls have returned, and the parent's never does.
    replies = 1 if priced.name == "opencode" and not priced.is_two else 2
    assert (usage(home)["input"], usage(home)["cache_read"]) == (100 * replies, 9000)


def test_a_codex_subagent_counts(home, model):
    def route(request):
        about = json.loads(request.headers["x-codex-turn-metadata"])
        return DONE if about["thread_source"] == "subagent" else parent.pop(0)

    home.configure("gate.enabled = false")
    spawn = {"task_name": "kid", "message": "help", "fork_turns": "none"}
    parent = [call(("collaboration.spawn_agent", spawn)), say(DONE.text, held=True)]
    last = parent[-1]
    model.script(route, route, route)
    Codex(home, model).start_headless()
    wait_until(lambda: any((s["usage"] or {}).get("cache_read") for s in home.sessions()))
    last.release.set()
    home.wait_for_session(exited=True)
    assert (usage(home)["input"], usage(home)["cache_read"]) == (300, 9000)


def test_a_cap_on_cost_is_refused_where_there_is_no_price(agent, model):  # noqa: F811
    if agent.name == "claude":
        pytest.skip("Claude Code has a price for every model")
    result = agent.headless(options=["--max-cost", "5"])
    assert result.returncode == (10 if hosts.load(agent.name).reports_cost else 1)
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


ROUTER = """export default (pi) => pi.registerVirtualModel({
  provider: "router", id: "auto", name: "Auto",
  route: (_request, { modelRegistry }) => ({
    model: modelRegistry.getAll().find(({ provider }) => provider === "mock"),
    thinkingLevel: "off",
  }),
});"""


@pytest.mark.parametrize("choice", [(), ("--model", "router/auto")], ids=["direct", "routed"])
def test_pi_reports_the_windows_in_chatgpts_stream(pi, model, home, choice):
    pi.speak("chatgpt")
    home.write(".pi/agent/extensions/router.js", ROUTER)
    window = {"window_minutes": 300, "used_percent": 41, "reset_at": int(time.time()) + 600}
    limits = {"type": "codex.rate_limits", "rate_limits": {"primary": window}}
    model.script(say(DONE.text, opening=[limits]))
    assert pi.print(*choice, "go").returncode == 0
    shown = json.loads(home.heeler("status", "--json").stdout)["windows"]
    assert [(w["minutes"], w["used_percent"], w["resets_at"]) for w in shown] == [
        (300, 41, window["reset_at"])
    ]


def test_opencode_1_reports_the_windows_of_a_request_that_failed(home, model):
    opencode = Opencode(home, model)
    headers, _ = windows(opencode, five_hour=100, weekly=57)
    garbled = {"x-codex-primary-used-percent": "lots", "x-codex-primary-window-minutes": "60"}
    model.script(fail(402, "Insufficient balance", headers | garbled))
    opencode.headless()
    shown = json.loads(home.heeler("status", "--json").stdout)["windows"]
    assert [(w["minutes"], w["used_percent"]) for w in shown] == [(300, 100), (10080, 57)]


def test_a_detached_run_does_not_start_until_the_reserve_is_free(pi, model, home, connect):
    home.configure("quota.reserve_percent = 20")
    home.serve()
    window = {"minutes": 300, "used_percent": 90, "resets_at": (reset := time.time() + 600)}
    other = connect().attach("other", name="pi")
    other.call("used", quota={"model": {"provider": "mock"}, "windows": [window]})
    home.heeler("run", "--detach", "--name", "late", "pi", "-p", "go")
    session = home.wait_for_session(name="late", state="waiting", until=reset + 60)
    assert "20% is your reserve" in session["detail"]
    assert model.requests == []
