"""Stalls, the judge and the human's brake in the real pi."""

import json

import pytest

from tests.harness.home import finish
from tests.harness.shapes import kept_texts
from tests.harness.steps import bash, call, fail, plan, say, update, verdict

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
ANNOUNCES = "The parser is the problem. Now I'll fix it."
NUDGE = "This message is automatic"


def test_sure_stalls_are_nudged_with_the_judge_down_and_the_plan_stands(pi, model, home):
    stalls = [say(""), say("The fix is", truncated=True), fail(400, "bad widget")]
    model.script(call(plan()), *stalls, call(bash("touch ran"), update(1)), DONE)
    result = pi.print()
    assert (result.returncode, result.stdout) == (0, f"{DONE.text}\n")
    assert result.stderr.count("heeler: nudged") == 3
    assert (home.project / "ran").exists()
    assert model.judged == []
    assert model.requests[2].texts[-1].startswith("continue\n")


@pytest.mark.parametrize(
    ("answer", "nudges"),
    [(verdict("stalled"), 1), (verdict("ok"), 0), (say("bananas"), 0), (fail(500, "down"), 0)],
    ids=["stalled", "ok", "nonsense", "fails"],
)
def test_a_prose_stop_is_nudged_only_if_the_judge_says_stalled(pi, model, answer, nudges):
    model.script(call(plan("fix the parser")), say(ANNOUNCES), ASKS)
    model.judge(answer)
    pi.print("--mode", "json", "use key sk-ant-api03-Zx81kQ0aB7cD9eF2gH4iJ6kL8mN0pQ2rS4")
    assert len(model.requests) == 2 + nudges
    [question] = model.judged
    assert "fix the parser" in question.text
    assert ANNOUNCES in question.text
    assert "sk-ant" not in question.text


def test_a_closing_question_gets_no_judge_and_no_nudge(pi, model, home):
    home.configure('[unstall]\non_open_todos = "recover"\non_judge_failure = "recover"')
    model.script(call(plan()), ASKS)
    assert pi.print().returncode == 10
    assert (len(model.requests), model.judged) == (2, [])
    assert home.wait_for_session(need="question")["detail"] == ASKS.text


def test_it_gives_up_after_three_nudges_and_says_so(pi, model):
    model.script(*[say("")] * 5)
    result = pi.print()
    assert len(model.requests) == 4
    assert "gave up after 3 nudges in a row" in result.stderr
    assert (result.returncode, result.stdout) == (11, "")


@pytest.mark.parametrize(
    ("config", "path", "name", "key"),
    [
        ('provider = "spare"\nmodel = "m2"', "/v1/chat/completions", "m2", "Bearer dummy"),
        (
            'url = "URL"\nmodel = "j"\nkey_env = "JUDGE_KEY"',
            "/v1/chat/completions",
            "j",
            "Bearer a",
        ),
        ('url = "URL"\nmodel = "j"\napi = "anthropic"\nkey_file = "key"', "/v1/messages", "j", "b"),
    ],
    ids=["registry", "openai", "anthropic"],
)
@pytest.mark.long
def test_the_judge_can_be_another_model_or_an_endpoint(pi, model, home, config, path, name, key):
    home.configure("[judge]\n" + config.replace("URL", model.url))
    home.write(".config/heeler/key", "b\r\n")
    model.script(say(ANNOUNCES), ASKS)
    model.judge(say(f"<think>Hm.</think>\n```json\n{verdict('stalled').text}\n```"))
    pi.print(env={"JUDGE_KEY": "a"})
    [question] = model.judged
    assert (question.path, question.body["model"]) == (path, name)
    assert key in (question.headers.get("authorization"), question.headers.get("x-api-key"))
    assert len(model.requests) == 2


ROUTER = """export default (pi) => pi.registerVirtualModel({
  provider: "router", id: "auto", name: "Auto",
  route: ({ reason }, { modelRegistry }) => ({
    model: modelRegistry.find(...(reason === "direct" ? ["spare", "m2"] : ["mock", "m1"])),
    thinkingLevel: "off",
  }),
});"""


@pytest.mark.long
@pytest.mark.parametrize(
    ("session", "config"), [("router/auto", ""), ("mock/m1", 'provider = "router"\nmodel = "auto"')]
)
def test_a_virtual_model_judges_by_way_of_its_router(pi, model, home, session, config):
    home.write(".pi/agent/extensions/router.js", ROUTER)
    home.configure(f"[judge]\n{config}")
    model.script(say(ANNOUNCES), ASKS)
    model.judge(verdict("stalled"))
    pi.print("--model", session, "go")
    assert [request.body["model"] for request in model.judged] == ["m2"], home.story()
    assert [request.body["model"] for request in model.requests] == ["m1", "m1"]


def test_pi_unstalls_files_apply_and_are_read_again_at_each_decision(pi, model, home):
    settings = {"continueText": "继续", "maxConsecutive": "many", "judge": {"model": None}}
    home.write(".pi/agent/pi-unstall.json", "\ufeff" + json.dumps(settings))
    home.configure("[unstall]\nlabel = false")

    def edit_the_prompt(_request):
        home.write(".pi/agent/pi-unstall-prompt.md", "MY OWN PROMPT")
        return say(ANNOUNCES)

    model.script(edit_the_prompt, ASKS)
    model.judge(verdict("stalled"))
    result = pi.print()
    assert model.judged[0].texts[0] == "MY OWN PROMPT"
    assert kept_texts(model.requests[1])[-1] == "继续"
    assert result.stderr.count("pi-unstall.json (maxConsecutive)") == 1


@pytest.fixture
def thinking(model):
    """The judge's answer to the first stop, withheld."""
    model.script(say(ANNOUNCES))
    model.judge(answer := verdict("stalled", held=True))
    return answer


@pytest.mark.parametrize("route", ["session", "url"])
def test_a_prompt_closes_the_judges_request_and_nothing_is_sent(pi, model, home, thinking, route):
    if route == "url":
        home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"')
    rpc = pi.rpc()
    rpc.prompt("go")
    assert thinking.arrived.wait(60)
    rpc.prompt("never mind")
    assert thinking.hung_up.wait(60)
    home.wait_for_session(need="question")
    assert [NUDGE in request.text for request in model.requests] == [False, False]


def test_in_the_tui_a_prompt_closes_the_judges_request(pi, model, home, thinking):
    terminal = pi.tui()
    terminal.submit("first")
    assert thinking.arrived.wait(60)
    terminal.submit("never mind")
    assert thinking.hung_up.wait(60)
    home.wait_for_session(need="question")
    assert [NUDGE in request.text for request in model.requests] == [False, False]


def test_a_run_that_an_extension_starts_closes_the_judges_request(pi, model, home, thinking):
    poke = """export default (pi) => pi.registerCommand("poke", { handler: async () =>
        pi.sendMessage({ customType: "poke", content: "news" }, { triggerTurn: true }) });"""
    home.write(".pi/agent/extensions/poke.js", poke)
    rpc = pi.rpc()
    rpc.prompt("go")
    assert thinking.arrived.wait(60)
    rpc.prompt("/poke")
    assert thinking.hung_up.wait(60)
    assert home.wait_for_session(need="question")["nudges"] == 0
    assert home.notes("prompt") == ["go"]


@pytest.mark.long
def test_stopping_the_daemon_closes_the_judges_request_and_pi_exits(pi, model, home, thinking):
    run = pi.start("-p", "go")
    assert thinking.arrived.wait(60)
    home.heeler("stop")
    assert thinking.hung_up.wait(60)
    result = finish(run)
    assert (result.stdout, len(model.requests)) == (f"{ANNOUNCES}\n", 1)
    assert "detached (the daemon has stopped)" in result.stderr


def assert_braked_until_the_next_prompt(terminal, model, home):
    terminal.press("Escape")
    terminal.wait_for("♻ ⏸")
    home.wait_for_note("quiet", "Escape")
    before = len(model.requests)
    model.script(say(""), ASKS)
    terminal.submit("carry on")
    assert NUDGE not in model.wait_for(before + 1).text
    assert NUDGE in model.wait_for(before + 2).text
    terminal.wait_for("♻ 1/3")


def test_escape_in_a_stream_brakes(pi, model, home):
    model.script(say("never sent", held=True))
    terminal = pi.tui()
    terminal.submit("first")
    model.wait_for(1)
    assert_braked_until_the_next_prompt(terminal, model, home)


def test_escape_in_pis_retry_backoff_brakes(pi, model, home):
    pi.settings(retry={"enabled": True, "baseDelayMs": 600_000})
    model.script(fail(500, "internal server error"))
    terminal = pi.tui()
    terminal.submit("first")
    terminal.wait_for("Retrying")
    assert_braked_until_the_next_prompt(terminal, model, home)


@pytest.mark.long
def test_escape_in_a_compaction_brakes(pi, model, home):
    pi.settings(compaction={"keepRecentTokens": 1})
    model.script(
        call(plan()), call(bash("ls")), fail(400, "prompt is too long: 9 tokens > 8 maximum")
    )
    model.aside(summary := say("A summary.", held=True))
    terminal = pi.tui()
    terminal.submit("first")
    assert summary.arrived.wait(60)
    assert_braked_until_the_next_prompt(terminal, model, home)


def test_escape_while_the_judge_thinks_brakes(pi, model, home, thinking):
    terminal = pi.tui()
    terminal.submit("first")
    assert thinking.arrived.wait(60)
    assert_braked_until_the_next_prompt(terminal, model, home)
    assert thinking.hung_up.wait(60)


def test_a_draft_defers_the_nudge_until_it_is_cleared(pi, model, home, thinking):
    terminal = pi.tui()
    terminal.submit("first")
    assert thinking.arrived.wait(60)
    terminal.type("half a thought")
    terminal.wait_for("half a thought")
    thinking.release.set()
    home.wait_for_session(need="draft")
    assert len(model.requests) == 1
    terminal.press("C-u")
    assert NUDGE in model.wait_for(2).text


def test_the_unstall_command_names_the_files_whose_values_are_in_force(pi, home):
    config = home.configure("[gate]\nenabled = false")
    rpc = pi.rpc()

    def named():
        return next(x for x in rpc.command("/unstall").splitlines() if x.startswith("config: "))

    assert named() == f"config: the defaults; {config} would change them"
    own = home.write(".pi/agent/pi-unstall.json", {"maxConsecutive": 7})
    assert named() == f"config: {own}"
    home.configure("[agent.pi.unstall]\nmax_per_prompt = 9")
    assert named() == f"config: {own}, {config}"
    home.configure("[unstall]\nmax_consecutive = 2")
    assert named() == f"config: {config}"


def test_the_unstall_command_reports_toggles_judges_and_sends(pi, model, home):
    model.script(say(""), ASKS)
    model.judge(verdict("stalled"))
    rpc = pi.rpc()
    assert "off" in rpc.command("/unstall off")
    rpc.wait_for_footer(None)
    rpc.prompt("go")
    home.wait_for_session(need="stall")
    assert "the judge says stalled" in rpc.command("/unstall judge")
    assert "on" in rpc.command("/unstall on")
    rpc.wait_for_footer("♻")
    assert "detectors: stop_reason → empty_reply" in rpc.command("/unstall")
    assert "Usage" in rpc.command("/unstall sideways")
    assert len(model.requests) == 1
    rpc.command("/unstall send")
    assert "continue" in kept_texts(model.wait_for(2))


def test_the_unstall_command_toggles_with_no_daemon(pi):
    rpc = pi.rpc(env={"HEELER_AUTOSTART": "0"})
    assert rpc.command("/unstall off") == "heeler: Unstall is off for this session."


def test_a_question_followed_by_bookkeeping_and_an_empty_reply_gets_no_nudge(pi, model, home):
    model.script(call(plan("a", "b")), call(update(1, "blocked"), text=ASKS.text), say(""))
    assert (pi.print().returncode, len(model.requests)) == (10, 3)
    assert home.wait_for_session()["detail"] == ASKS.text


def test_a_refused_permission_gets_no_nudge_until_the_model_has_moved_on(pi, model, home):
    guard = """export default (pi) => pi.on("tool_call", ({ input }) =>
        input.command === "rm x" ? { block: true, reason: "The user said no" } : undefined);"""
    home.write(".pi/agent/extensions/guard.js", guard)
    model.script(call(plan("a", "b"), bash("rm x")), call(update(1)), say(""))
    model.script(call(bash("rm x"), bash("pwd")), say(""))
    assert (pi.print().returncode, len(model.requests)) == (10, 5)
    assert home.wait_for_session()["need"] == "permission"


@pytest.mark.long
def test_pis_own_selector_defers_a_nudge_and_closing_it_is_no_brake(pi, model, home, thinking):
    terminal = pi.tui()
    terminal.submit("/reload")
    terminal.wait_for("Reloaded")
    terminal.submit("first")
    assert thinking.arrived.wait(60)
    terminal.submit("/tree")
    terminal.wait_for("Session Tree")
    thinking.release.set()
    home.wait_for_session(need="dialog")
    assert len(model.requests) == 1
    terminal.press("Escape")
    assert NUDGE in model.wait_for(2).text


@pytest.mark.long
def test_a_wait_goes_on_through_a_reload(pi, model, home):
    model.script(fail(429, "You've hit your usage limit. Try again in 2 hours."))
    terminal = pi.tui()
    terminal.submit("first")
    terminal.wait_for("♻ until")
    terminal.submit("/reload")
    terminal.wait_for("Reloaded")
    terminal.wait_for("♻ until")
    home.heeler("resume", "--all")
    assert NUDGE in model.wait_for(2).text
