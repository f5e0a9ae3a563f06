"""Orientation, stalls and recoveries in the real OpenCode, one session for each."""

import time

import pytest

from tests.harness import shapes
from tests.harness.opencode import question
from tests.harness.steps import bash, call, fail, plan, say, update, verdict
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
EMPTY = say("")
NUDGE = "This message is automatic"


def task(**options):
    return "task", {"description": "look", "prompt": "look", "subagent_type": "general", **options}


def nudges(chat):
    return [request.text.count(NUDGE) for request in chat.model.requests]


def test_work_may_share_a_message_with_its_plan_and_history_is_never_rewritten(chat):
    first = call(bash("touch early"), plan(skills=["long"]), bash("touch late"))
    chat.model.script(first, call(update(9)), call(update(1)), DONE)
    chat.submit()
    chat.wait_for(state="claimed")
    requests = chat.model.requests
    assert [(chat.home.project / name).exists() for name in ("early", "late")] == [False, True]
    assert requests[0].text.count("[plan first]") == 1
    assert "The last line." in requests[1].text
    assert "task_todo was refused" in requests[2].text
    shapes.assert_prefixes(requests)
    schemas = {t["function"]["name"]: t["function"] for t in requests[0].body["tools"]}
    assert schemas["task_todo"]["parameters"]["required"] == ["action"]
    assert "heeler-judge" not in schemas["task"]["description"]


def test_stored_delivery_appends_to_the_history(chat):
    chat.home.configure('[checkpoint]\ndelivery = "stored"')
    chat.model.script(call(plan()), call(bash("ls")), ASKS)
    chat.submit("the request")
    chat.wait_for(need="question")
    first, _, last = chat.model.requests
    assert first.text.index("the request") < first.text.index("[plan first]")
    assert last.messages[: len(first.messages)] == first.messages
    assert "[checkpoint]" in last.text


def test_the_gate_stays_open_for_an_agent_that_is_denied_the_plan_tool(chat):
    chat.model.script(call(bash("touch narrow")), ASKS)
    chat.submit(agent="narrow")
    chat.wait_for(need="question")
    assert "plan" not in chat.model.requests[0].tools
    assert (chat.home.project / "narrow").exists()


def test_a_nudge_after_an_empty_stop_keeps_plan_mode_and_the_model(chat):
    chat.model.script(call(plan()), EMPTY, ASKS)
    chat.submit(agent="plan", model={"providerID": "mock", "modelID": "m2"})
    chat.wait_for(need="question")
    assert nudges(chat) == [0, 0, 1]
    assert chat.model.requests[2].body["model"] == "m2"
    assert {m["info"]["agent"] for m in chat.get(f"/session/{chat.id}/message")} == {"plan"}
    assert chat.notes("prompt") == ["go"]


def test_plan_modes_hand_over_is_left_to_the_human(chat):
    leave = "plan_exit", {}
    chat.model.script(call(plan(), leave), call(leave), EMPTY, ASKS)
    chat.submit(agent="plan")
    chat.answer("question", "reject")
    chat.wait_for(need="permission")
    assert nudges(chat) == [0]
    chat.submit("ask me again", agent="plan")
    chat.answer("question", answers=[["Yes"]])
    chat.wait_for(need="question")
    assert nudges(chat) == [0, 0, 0, 1]
    assert chat.get(f"/session/{chat.id}/message")[-1]["info"]["agent"] == "build"


def test_the_judge_is_the_sessions_model_without_tools_and_leaves_nothing_behind(chat):
    chat.model.script(call(plan()), say("The parser has two branches."), ASKS)
    chat.model.judge(verdict("stalled"))
    chat.submit(model={"providerID": "mock", "modelID": "m2"})
    assert chat.wait_for(need="question")["judge"] == "the session's model"
    (judged,) = chat.model.judged
    assert (judged.body["model"], judged.tools, nudges(chat)) == ("m2", [], [0, 0, 1])
    assert "You watch a coding agent" in judged.text
    assert "two branches" in judged.text
    assert chat.get(f"/session/{chat.id}/children") == []


def test_a_prompt_cancels_the_judge(chat):
    thinking = verdict("stalled", held=True)
    chat.model.script(call(plan()), say("The parser has two branches."), ASKS)
    chat.model.judge(thinking)
    chat.submit()
    assert thinking.arrived.wait(60)
    chat.submit("wait")
    assert thinking.hung_up.wait(60)
    chat.wait_for(need="question")
    assert nudges(chat) == [0, 0, 0]


def test_a_prompt_queued_during_a_run_counts_when_it_reaches_the_model(chat):
    slow = call(bash("touch before"), held=True)
    chat.model.script(call(plan(), update(1)), slow, call(bash("touch after")), ASKS)
    chat.submit()
    assert slow.arrived.wait(60)
    chat.submit("another task")
    wait_until(lambda: "another task" in str(chat.get(f"/session/{chat.id}/message")))
    slow.release.set()
    chat.wait_for(need="question")
    assert [(chat.home.project / name).exists() for name in ("before", "after")] == [True, False]


def test_a_subagent_is_not_gated_nudged_or_given_the_list(chat):
    chat.model.script(call(plan("apples"), task()), call(bash("touch sub")), EMPTY, ASKS)
    chat.submit()
    session = chat.wait_for(need="question")
    subagent = chat.model.requests[2]
    assert (chat.home.project / "sub").exists()
    assert not {"plan", "task_todo"} & {*subagent.tools}
    assert "apples" not in subagent.text
    assert nudges(chat) == [0, 0, 0, 0]
    assert [todo["title"] for todo in session["todos"]] == ["apples"]


def test_background_work_gets_no_nudge_and_its_report_is_not_the_human(chat):
    working = say("Found it.", held=True)

    def either(request):
        return EMPTY if "plan" in request.tools else working

    chat.model.script(call(plan(), task(background=True)), either, either, EMPTY, ASKS)
    chat.submit()
    chat.wait_for_note("quiet", "background work")
    working.release.set()
    chat.wait_for(need="question")
    assert nudges(chat) == [0, 0, 0, 0, 1]
    assert chat.notes("prompt") == ["go"]


def test_a_refused_call_is_named_and_gets_no_nudge_whatever_ran_beside_it(chat):
    chat.model.script(call(plan(), bash("rm nothing")))
    chat.submit()
    chat.answer("permission", reply="reject")
    assert 'bash {"command":"rm nothing"}' in chat.wait_for(need="permission")["detail"]
    chat.model.script(call(bash("sudo true"), bash("ls")), EMPTY)
    chat.submit("try another way")
    chat.model.wait_for(3)
    assert "sudo true" in chat.wait_for(need="permission")["detail"]
    assert nudges(chat) == [0, 0, 0]


def test_a_dialog_needs_you_with_its_text_and_options_and_takes_no_reply(chat):
    chat.model.script(call(plan(), question("Drop them?", "yes", "no")), call(bash("rm x")), ASKS)
    chat.submit()
    session = chat.wait_for(need="dialog", detail="Drop them?")
    assert (session["options"], session["pane"]) == (["yes", "no"], "")
    chat.answer("question", answers=[["no"]])
    session = chat.wait_for(need="dialog", detail="bash needs permission: rm x")
    assert session["options"] == ["once", "always", "reject"]
    assert "a dialog is open" in chat.home.heeler("reply", chat.id, "yes, please").stderr
    chat.answer("permission", reply="once")
    chat.wait_for(need="question")
    assert not any("yes, please" in request.text for request in chat.model.requests)


def test_a_reply_joins_the_run_but_answers_no_later_question(chat):
    works = call(bash("pwd"), held=True)
    asks = call(bash("ls"), text="Shall I force-push?", held=True)
    chat.model.script(call(plan()), works, asks, ASKS)
    chat.submit()
    for step, words in [(works, "use tabs"), (asks, "yes, please")]:
        assert step.arrived.wait(60)
        assert "Queued" in chat.home.heeler("reply", chat.id, words).stdout
        step.release.set()
    assert "taken for an answer" in chat.wait_for(need="question")["undelivered"]
    requests = chat.model.requests
    assert "use tabs" in requests[2].texts[-1]
    assert ("yes, please" in requests[3].text, len(requests)) == (False, 4)


def test_a_refusal_that_the_model_has_worked_past_holds_nothing_up(chat):
    chat.model.script(call(plan(), bash("sudo true")), call(bash("ls"), update(1)), DONE)
    chat.submit()
    chat.wait_for(state="claimed")


def test_compaction_keeps_the_list_out_of_the_summary_and_brings_it_back_after(chat):
    overflow = fail(400, "prompt is too long: 215003 tokens > 200000 maximum")
    reload = "task_todo", {"action": "load_skill", "skills": ["long"]}
    chat.model.script(call(plan("one", "two", "three", skills=["long"])), overflow)
    chat.model.script(call(reload), ASKS)
    chat.submit()
    chat.wait_for(need="question")
    assert "[checkpoint]" not in chat.model.asides[0].text
    assert "three" in chat.model.requests[2].texts[-1]
    assert chat.model.requests[3].text.count("The last line.") == 1
    assert (nudges(chat), chat.notes("prompt")) == ([0, 0, 0, 0], ["go"])


def test_heeler_steps_in_only_when_opencodes_own_retries_have_failed(chat):
    busy = fail(503, "Overloaded", {"retry-after-ms": "1", "retry-after": "1"})
    chat.model.script(*[busy] * 6, ASKS)
    chat.submit()
    chat.wait_for(need="question")
    assert nudges(chat) == [0] * 6 + [1]


def test_its_own_retry_is_a_wait_and_an_abort_then_or_in_a_tool_is_the_humans_escape(chat):
    chat.model.script(fail(429, "Rate limit reached", {"retry-after": "10800"}))
    began = time.time()
    chat.submit()
    assert began <= chat.wait_for(state="waiting")["until"] - 10800 <= time.time()
    chat.abort()
    chat.wait_for_note("quiet", "Escape")
    chat.model.script(call(plan(), bash("touch started; sleep 600")))
    chat.submit()
    wait_until((chat.home.project / "started").exists)
    chat.abort()
    wait_until(lambda: sum("Escape" in note for note in chat.notes("quiet")) == 2, chat.home.story)
    assert nudges(chat) == [0, 0]


def test_a_fallback_model_takes_over(chat):
    chat.home.configure('[recovery]\nwake_unseen = true\nfallback_models = ["mock/no", "mock/m2"]')
    chat.model.script(fail(401, "Incorrect API key provided"), ASKS)
    chat.submit()
    chat.wait_for(need="question")
    assert [request.body["model"] for request in chat.model.requests] == ["m1", "m2"]


def test_a_server_nudges_at_once_but_waits_only_if_allowed_to_wake_unseen(chat):
    chat.home.configure("")
    chat.model.script(EMPTY, fail(400, "something odd"))
    chat.submit()
    assert "wake_unseen" in chat.wait_for(state="needs_you")["detail"]
    assert nudges(chat) == [0, 1]


def test_a_loop_is_stopped(chat):
    chat.model.script(call(plan()), *[call(("read", {"filePath": "missing"}))] * 30)
    chat.submit()
    chat.wait_for(need="loop")
    assert len(chat.model.requests) < 30


def test_an_unknown_model_is_an_error_and_no_escape(chat):
    chat.submit(model={"providerID": "mock", "modelID": "no"})
    assert "mock/no" in chat.wait_for(state="needs_you")["detail"]


def test_an_abort_while_a_plan_awaits_approval_runs_nothing(chat):
    chat.home.configure('[gate]\napproval = "ask"')
    chat.model.script(call(plan(), bash("touch unapproved")))
    with chat.client.stream("GET", "/event") as events:
        chat.submit()
        lines = events.iter_lines()  # heartbeats keep them coming
        wait_until(lambda: "needs your approval" in next(lines))
    chat.wait_for(need="approval")
    chat.abort()
    chat.wait_for_note("quiet", "Escape")
    chat.model.script(call(bash("touch unapproved")), ASKS)
    chat.submit()
    chat.wait_for(need="question")
    assert not (chat.home.project / "unapproved").exists()


def test_an_undo_ends_a_wait(chat):
    retried = [fail(503, "Overloaded", {"retry-after-ms": "1"})] * 5
    chat.model.script(
        call(plan()), *retried, fail(429, "Usage limit reached. Try again in 2 hours.")
    )
    chat.submit()
    chat.wait_for_note("wait", "heeler will wait")
    first = chat.get(f"/session/{chat.id}/message")[0]["info"]["id"]
    chat.post(f"/session/{chat.id}/revert", messageID=first)
    assert chat.wait_for(state="idle")["nudges"] == 0
