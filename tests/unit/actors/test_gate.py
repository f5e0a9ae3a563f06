import pytest
import trio

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Abort
from actors.unstall.state import Need


async def test_only_the_human_arms_the_gate(start):
    rig = await start(prompt=False)
    await rig.prompt("agent")
    await rig.prompt("heeler")
    assert not await rig.tool()
    await rig.prompt("human")
    await rig.prompt("heeler")
    assert await rig.tool()
    assert not await rig.tool(kind="lookup")


@pytest.mark.parametrize("guided", [False, True])
async def test_guided_arms_only_where_there_are_skills_or_rules(start, guided):
    rig = await start(prompt=False, gate={"when": "guided"})
    await rig.prompt(guided=guided)
    assert bool(await rig.tool()) == guided


async def test_a_blocked_item_keeps_the_task_going(start):
    rig = await start()
    await rig.plan()
    await rig.todo(id=1, status="blocked")
    await rig.prompt()
    assert not await rig.tool()
    assert 'Blocked: 1 (#1 "work")' in rig.view.passing


async def test_a_follow_up_gets_its_calls_but_a_first_task_does_not(start):
    rig = await start(gate={"follow_up_calls": 2})
    assert await rig.tool()
    await rig.plan()
    await rig.todo(id=1, status="done")
    await rig.prompt()
    assert [bool(await rig.tool(str(n))) for n in range(3)] == [False, False, True]


async def test_hitting_the_gate_again_and_again_never_opens_it_and_stops_the_run(start):
    rig = await start()
    for _ in range(20):
        await rig.send(ev.ToolCall("read"))
    assert "[loop]" not in rig.view.passing
    assert all([await rig.tool(str(n)) for n in range(7)])
    assert "without a valid plan" in rig.view.passing
    assert len(rig.having(Abort)) == 1
    await rig.stop(reason="interrupted")
    assert (rig.phase.need, rig.nudges) == (Need.LOOP, [])


async def test_a_short_cycle_is_named_at_three_refused_at_five_and_stopped_at_eight(start):
    rig = await start(gate={"enabled": False})
    story = []
    for _ in range(8):
        refused = [await rig.tool(name) for name in "ab"][-1]
        story.append(("[loop]" in rig.view.passing, bool(refused), bool(rig.having(Abort))))
    assert [column.index(True) + 1 for column in zip(*story, strict=True)] == [3, 5, 8]


@pytest.mark.parametrize(
    "calls",
    [
        [(f"convert {n}", "ok") for n in range(30)],
        [pair for n in range(15) for pair in ((f"edit {n}", "ok"), ("pytest", "1 failed"))],
        [('{"command":"sleep 30 && curl health"}', "starting")] * 30,
        [("gh run view", "queued"), ('{"command":"sleep 20"}', "")] * 15,
        [("tail log", str(n)) for n in range(30)],
    ],
    ids=["batch", "edit-and-test", "poll", "poll-with-waits", "changing-result"],
)
async def test_real_work_is_no_loop(start, calls):
    rig = await start(gate={"enabled": False})
    for arguments, result in calls:
        assert not await rig.tool(arguments, result)
        assert rig.view.passing == ""
    assert rig.state.unstall.counts.worked


async def test_stored_delivery_says_only_what_is_new(start):
    rig = await start(prompt=False, can=set(Can) - {Can.PASS_MESSAGE})
    result = ev.ToolResult(ev.ToolCall("bash"))
    assert "[plan first]" in (await rig.prompt()).append
    await rig.plan("a", "b")
    assert "[checkpoint]" in (await rig.send(result)).append
    assert not (await rig.send(result)).append
    assert "#2 [pending] b" in (await rig.send(ev.History("compacted", plan_hidden=True))).append
    assert "[continue]" in (await rig.prompt()).append
    assert rig.view.passing == ""


async def test_a_call_that_takes_a_while_is_polling(start, autojump_clock):
    rig = await start(gate={"enabled": False})
    call = ev.ToolCall("bash", digest="same")
    for _ in range(10):
        assert not (await rig.send(call)).block
        await trio.sleep(60)
        await rig.send(ev.ToolResult(call))


async def test_with_unstall_off_no_loop_is_refused(start):
    rig = await start(gate={"enabled": False})
    await rig.send(ev.Command("off"))
    assert not any([await rig.tool() for _ in range(10)])


@pytest.mark.parametrize("lenient", [{"when": "guided"}, {"follow_up_calls": 5}])
async def test_nothing_that_makes_planning_optional_gets_round_approval(start, lenient):
    rig = await start(prompt=False, gate={"approval": "ask"} | lenient)
    await rig.send(ev.Attached(ev.Snapshot()))
    await rig.prompt("agent")
    assert await rig.tool()
    await rig.plan()
    await rig.send(ev.Command("approve"))
    await rig.todo(id=1, status="done")
    await rig.prompt()
    assert await rig.tool()


async def test_a_list_that_may_have_been_finished_unseen_approves_no_new_task(start):
    rig = await start(gate={"approval": "ask"})
    await rig.plan()
    await rig.send(ev.Command("approve"))
    await rig.send(ev.Attached(ev.Snapshot(again=True, busy=True, missed=True), known=True))
    assert not await rig.tool()
    await rig.prompt()
    assert await rig.tool()


async def test_an_adapter_need_not_wait_for_a_verdict_only_while_none_could_matter(start):
    rig, approved = await start(), await start(gate={"approval": "ask"})
    assert not rig.view.open_window
    await rig.plan(skipped_rules=[{"rule": "worklog", "reason": "no change yet"}])
    assert not rig.view.open_window
    await rig.tool("edit", kind="write")
    assert [(await rig.tool(), rig.view.open_window)[1] for _ in range(3)] == [4, 4, 0]
    await approved.plan()
    await approved.order("approve")
    assert not approved.view.open_window
