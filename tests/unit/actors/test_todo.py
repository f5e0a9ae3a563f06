import pytest

from actors.messages import events as ev
from actors.messages.checklist import Checklist, Status, Todo
from actors.messages.effects import Store
from actors.messages.events import Skill, ToolUse
from tests.harness.rig import plan_arguments


def statuses(rig):
    return [todo.status for todo in rig.state.todo.checklist.todos]


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"todos": []}, "todos is empty"),
        ({"todos": [{"title": "a", "status": "done"}]}, "No todo is open"),
        ({"todos": [{"title": "  "}]}, "title of todo 1"),
        ({"todos": ["a", "N/A"]}, "title of todo 2"),
        ({"todos": [{"title": "无。"}]}, "placeholder"),
        ({"todos": [{"title": 7}]}, "title of todo 1"),
        ({"todos": [{"title": "a", "status": "soon"}]}, "status must be one of"),
        ({"todos": [{"title": t, "status": "in_progress"} for t in "ab"]}, "#1 and #2"),
        ({"todos": '[{"title": "a"'}, "not valid JSON"),
        ({"todos": ["step"] * 101}, "at most 100"),
        ({"reason": "None."}, "reason is missing"),
        ({"skills": ["nope"]}, "Unknown skill 'nope'"),
        ({"skills": [{"a": 1}]}, "list of names"),
        ({"skipped_rules": [{"rule": "worklog"}]}, "reason of a skipped rule"),
    ],
)
async def test_a_bad_plan_is_refused_with_advice_and_changes_nothing(start, fields, advice):
    rig = await start()
    before = rig.state
    reply = await rig.plan(**fields)
    assert reply.refused
    assert advice in reply.text
    assert rig.state == before


@pytest.mark.parametrize(
    "arguments",
    [
        {"action": "update", "id": "2", "status": "completed"},
        {"action": "Update", "id": "#2", "status": "DONE"},
        {"id": 2.0, "status": "done"},
        {"action": "update", "updates": '[{"id": 2, "status": "done"}]'},
        {"action": "update", "updates": {"id": 2, "status": "done"}, "id": None},
    ],
)
async def test_an_update_is_taken_in_any_form_whose_meaning_is_plain(start, arguments):
    rig = await start()
    await rig.plan("a", "b")
    await rig.todo(**arguments)
    assert statuses(rig) == ["pending", "done"]


async def test_updates_are_all_or_nothing_with_one_in_progress_checked_on_the_result(start):
    rig = await start()
    await rig.plan("a", "b")
    await rig.todo(action="update", id=1, status="in_progress")
    assert (await rig.todo(action="update", id=2, status="in_progress")).refused
    assert (await rig.todo(action="add", title="c", status="in_progress")).refused
    await rig.todo(updates=[{"id": 2, "status": "in_progress"}, {"id": 1, "status": "done"}])
    await rig.todo(action="add", title="c")
    assert statuses(rig) == ["done", "in_progress", "pending"]


async def test_planning_again_keeps_the_dropped_items_on_record_as_cancelled(start):
    rig = await start()
    await rig.plan("old")
    await rig.plan("new")
    assert rig.having(Store) == [Store(Checklist((Todo(1, "old", Status.CANCELLED),), 2), True)]
    assert [todo.title for todo in rig.view.todos] == ["new"]


async def test_a_finished_list_is_archived_once(start):
    rig = await start()
    await rig.plan()
    await rig.todo(id=1, status="done")
    await rig.stop("Done.")
    await rig.prompt()
    assert len(rig.having(Store)) == 1


async def test_a_skill_for_the_agents_own_tool_is_never_read_or_counted_as_loaded(start):
    rig = await start()
    skills = (Skill("asks", "/a/SKILL.md", tool="Skill"), Skill("named", "", loaded=True))
    for _ in range(2):
        reply = await rig.send(ToolUse("plan", plan_arguments(skills=["asks", "named"]), skills))
        assert (reply.read, reply.skills) == ((), ())
        assert reply.text.endswith(
            "Load the skill asks now with the Skill tool, and follow it.\n\n"
            "Already in this conversation: named."
        )


async def test_a_skill_too_long_for_the_agent_is_given_by_path_and_never_cut(start):
    rig = await start()
    skills = (Skill("big", "/skills/big/SKILL.md", text="word " * 1000),)
    reply = await rig.send(ToolUse("plan", plan_arguments(skills=["big"]), skills, room=2000))
    assert "Read all of /skills/big/SKILL.md" in reply.text
    assert "word" not in reply.text


async def test_items_left_by_an_escape_are_no_evidence_until_taken_up_again(start):
    rig = await start(unstall={"on_open_todos": "recover"})
    await rig.plan("a", "b")
    await rig.stop(reason="aborted")
    await rig.prompt()
    assert "interrupted" in rig.view.passing
    await rig.stop("It is Tuesday.")
    assert rig.nudges == []
    await rig.prompt()
    await rig.todo(id=1, status="done")
    await rig.stop("It is Tuesday.")
    assert len(rig.nudges) == 1


async def test_a_plan_opens_the_gate_only_once_it_is_approved(start):
    rig = await start(gate={"approval": "ask"})
    assert await rig.plan("risky") is None
    assert await rig.tool()
    await rig.send(ev.Command("reject", "too risky"))
    assert "too risky" in rig.replies[id(rig.last_plan)].text
    assert await rig.tool()
    await rig.plan("safe")
    await rig.send(ev.Command("approve"))
    assert not await rig.tool()
    assert [todo.title for todo in rig.view.todos] == ["safe"]


@pytest.mark.parametrize(
    "event",
    [ev.Restarted(), ev.Attached(ev.Snapshot(missed=True), True), ev.Stop("s", "aborted")],
    ids=["crash", "restart", "escape"],
)
async def test_no_answer_is_never_a_yes(start, event):
    rig = await start(gate={"approval": "ask"})
    await rig.plan()
    await rig.send(event)
    assert (await rig.send(ev.Command("approve"))).refused
    await rig.prompt()
    assert await rig.tool()
