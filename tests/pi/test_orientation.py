"""The gate, the list, skills and checkpoints in the real pi."""

import json
import os
from itertools import pairwise

import pytest

from tests.harness.shapes import assert_prefixes, kept_texts, passing
from tests.harness.steps import bash, call, plan, say, update

DONE = say("Done. All tests pass.")
ASKS = say("Which colour do you want?")


def test_tools_run_only_after_a_real_plan(pi, model, home):
    hollow = ("plan", {"skills": [], "reason": "none", "skipped_rules": [], "todos": "none"})
    model.script(
        call(bash("touch early")),
        call(hollow, bash("touch hollow")),
        call(plan(), bash("touch planned")),
        call(update(1)),
        DONE,
    )
    result = pi.print()
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{DONE.text}\n", "")
    assert [path.name for path in home.project.iterdir()] == ["planned"]
    assert "[plan first]" in model.requests[0].texts[-1]
    assert "nobody will answer" in model.requests[0].texts[-1]
    assert "placeholder" in model.requests[2].text
    archive = next(e for e in pi.entries() if e.get("customType") == "todo-archive")
    assert archive["data"]["todos"] == [{"id": 1, "title": "do the work", "status": "done"}]


def test_a_weak_models_arguments_are_taken_and_a_malformed_call_changes_nothing(pi, model):
    todos = json.dumps(
        [{"title": "one \ud83d", "status": "in-progress"}, "two"], ensure_ascii=False
    )
    model.script(
        call(("plan", {"reason": "two steps", "todos": todos})),
        call(
            ("task_todo", {"updates": [{"id": 1, "status": "done"}, {"id": 9, "status": "done"}]})
        ),
        call(("task_todo", {"action": "update", "id": "2", "status": "completed"})),
        ASKS,
    )
    pi.print()
    assert "There is no item #9" in model.requests[2].texts[-1]
    assert passing(model.requests[2]).startswith('[checkpoint] Done: 0 · In progress: #1 "one')
    assert passing(model.requests[3]).startswith('[checkpoint] Done: 1 · In progress: #1 "one')


def test_a_skill_arrives_whole_and_once_after_a_mistyped_one_is_corrected(pi, model):
    body = "\n".join(f"第 {n} 条: rule number {n}" for n in range(4000))
    path = pi.skill("review", body)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    pi.skill("secret", "HIDDEN BODY", "disable-model-invocation: true\n")
    model.script(
        call(plan(skills=["review", "reviw"])),
        call(plan(skills=["review"])),
        call(("task_todo", {"action": "load_skill", "skills": ["review"]})),
        call(("task_todo", {"action": "load_skill", "skills": ["secret"]})),
        ASKS,
    )
    pi.print()
    assert "The valid skills are: review." in model.requests[1].text
    assert body not in model.requests[1].text
    last = model.requests[-1].text
    assert last.count(body) == 1
    assert f"start from {path.parent}" in last
    assert "HIDDEN BODY" not in last


def test_a_skill_that_the_user_loaded_is_not_sent_again(pi, model):
    pi.skill("secret", "HIDDEN BODY", "disable-model-invocation: true\n")
    model.script(call(plan(skills=["secret"])), ASKS)
    pi.print("/skill:secret do it")
    assert "Plan accepted" in model.requests[1].text
    assert model.requests[1].text.count("HIDDEN BODY") == 1


def test_a_skill_that_is_a_fifo_huge_or_gone_is_an_error_for_the_model(pi, model):
    fifo, gone = pi.skill("fifo", "text"), pi.skill("gone", "text")
    pi.skill("huge", "x" * 300_000)

    def spoil_them(_request):
        fifo.unlink()
        os.mkfifo(fifo)
        gone.unlink()
        return call(*(plan(skills=[name]) for name in ("fifo", "huge", "gone")))

    model.script(spoil_them, ASKS)
    pi.print()
    errors = model.requests[1].texts[-3:]
    for error, cause in zip(errors, ["not a regular file", "over 256 KiB", "ENOENT"], strict=True):
        assert cause in error


@pytest.mark.parametrize("name", ["mock/m1", "claude/c1"])
def test_one_passing_checkpoint_per_request_keeps_the_cached_prefix(pi, model, name):
    turns = [call(bash(f"echo {n}")) for n in range(10)]
    model.script(call(plan("first", "second")), *turns, ASKS, call(update(1)), ASKS)
    pi.print("--model", name, "go", "blue")
    assert len(model.requests) == 14
    for request in model.requests[1:]:
        assert request.text.count("[checkpoint]") == passing(request).count("[checkpoint]") == 1
    assert ["[continue]" in request.text for request in model.requests[11:]] == [False, True, False]
    assert_prefixes(model.requests)
    assert "[checkpoint]" not in pi.session_files()[0].read_text()


def test_stored_delivery_only_ever_appends(pi, model, home):
    home.configure('[checkpoint]\ndelivery = "stored"')
    model.script(call(plan()), *(call(bash(f"echo {n}")) for n in range(11)), ASKS)
    pi.print()
    for earlier, later in pairwise(model.requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
    assert model.requests[-1].text.count("[plan first]") == 1
    assert model.requests[-1].text.count("[checkpoint]") == 2


def test_skipped_rules_come_back_once_a_file_has_changed(pi, model):
    rules = [{"rule": "update the worklog", "reason": "nothing has changed"}]
    write = ("write", {"path": "a.txt", "content": "a"})
    model.script(call(plan(skipped_rules=rules)), call(write), call(update(1)), DONE)
    pi.print()
    assert ["worklog" in passing(request) for request in model.requests[1:3]] == [False, True]
    assert "worklog" in kept_texts(model.requests[3])[-1]


@pytest.mark.parametrize("how", ["--continue", "--fork"])
def test_an_open_list_survives_a_restart_or_a_fork_with_no_gate(pi, model, home, how):
    model.script(call(plan("first", "second")), ASKS, call(bash("touch ran")), ASKS)
    pi.print()
    pi.print(how, *([str(pi.session_files()[0])] if how == "--fork" else []), "blue")
    assert (home.project / "ran").exists()
    assert '#2 "second"' in model.requests[-1].texts[-1]


def test_a_finished_list_arms_the_gate_for_the_human_but_not_for_a_nudge(pi, model, home):
    model.script(call(plan(), update(1)), say(""), call(bash("touch nudged")), DONE)
    model.script(call(bash("touch second")), ASKS)
    pi.print("go", "another task")
    assert "automatic" in model.requests[2].text
    assert [path.name for path in home.project.iterdir()] == ["nudged"]


def test_the_gate_stays_open_when_the_plan_tool_is_switched_off(pi, model, home):
    model.script(call(bash("touch ran")), DONE)
    pi.print("--tools", "bash", "go")
    assert (home.project / "ran").exists()
    assert home.notes("gate") == ["open: the model can't reach the plan tool"]


def test_queued_text_arms_the_gate_only_when_it_reaches_the_model(pi, model, home):
    busy = call(bash("touch old"), held=True)
    model.script(call(plan(), update(1)), busy, call(bash("touch new")), ASKS)
    rpc = pi.rpc()
    rpc.ask("prompt", message="go")
    model.wait_for(2)
    rpc.ask("steer", message="something else")
    busy.release.set()
    rpc.wait_for(type="agent_settled")
    assert [path.name for path in home.project.iterdir()] == ["old"]


def test_after_a_compaction_the_whole_list_and_its_skills_come_again(pi, model):
    pi.settings(compaction={"keepRecentTokens": 1})
    pi.skill("review", "SKILL BODY")
    load = ("task_todo", {"action": "load_skill", "skills": ["review"]})
    model.script(call(plan("first", "second", "third", skills=["review"])), ASKS, ASKS)
    model.script(call(load), ASKS)
    rpc = pi.rpc()
    rpc.prompt("go")
    rpc.prompt("blue")
    rpc.ask("compact")
    rpc.prompt("green")
    assert "SKILL BODY" not in model.requests[3].text
    assert model.requests[4].text.count("SKILL BODY") == 1
    assert "#3 [pending] third" in model.requests[4].texts[-1]


def test_the_list_follows_the_branch(pi, model, home):
    navigate = """export default (pi) => pi.registerCommand("goto", {
        handler: async (id, ctx) => { await ctx.navigateTree(id); ctx.ui.notify("moved"); } });"""
    home.write(".pi/agent/extensions/goto.js", navigate)
    model.script(call(plan("first", "second")), ASKS, call(update(1)), ASKS)
    rpc = pi.rpc()
    rpc.prompt("go")
    before_the_update = pi.entries()[-1]["id"]
    rpc.prompt("blue")
    assert "[x] 1. first" in rpc.command("/todo")
    rpc.command(f"/goto {before_the_update}")
    assert "[>] 1. first" in rpc.command("/todo")
    rpc.prompt("green")
    assert "Done: 0" in model.requests[-1].texts[-1]


def test_todo_clear_lasts_and_todo_skip_lifts_the_gate(pi, model, home):
    model.script(
        call(plan()), ASKS, call(bash("touch gated")), held := call(bash("touch ran"), held=True)
    )
    rpc = pi.rpc()
    rpc.prompt("go")
    assert "cleared" in rpc.command("/todo clear")
    rpc.quit()
    rpc = pi.rpc("--continue")
    rpc.ask("prompt", message="next")
    model.wait_for(4)
    assert "open" in rpc.command("/todo skip")
    held.release.set()
    rpc.wait_for(type="agent_settled")
    assert [path.name for path in home.project.iterdir()] == ["ran"]


def test_the_widget_shows_the_list_as_text_and_survives_a_reload(pi, model):
    model.script(call(plan("read \x1b]0;pwned\x07it", "修复")), ASKS)
    terminal = pi.tui()
    terminal.submit("go")
    terminal.wait_for("[ ] 2. 修复")
    terminal.wait_for(ASKS.text)
    terminal.submit("/reload")
    terminal.wait_for("Reloaded")
    terminal.wait_for("[>] 1. read  ]0;pwned it")
    terminal.submit("blue")
    assert "[continue]" in model.wait_for(3).texts[-1]
