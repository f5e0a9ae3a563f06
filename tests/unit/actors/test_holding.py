"""Adapters that hold a stop otherwise than their kind does, and those that can't block a tool."""

from msgspec.structs import replace

from actors.checkpoint import texts
from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Abort, Notice, Reply
from actors.unstall.state import Need, Standby, Waiting

TWO_HOURS = "You've hit your usage limit. Try again in 2 hours."
NO_GATE = {"enabled": False}


async def session(start, about, **options):
    rig = await start(attach=False, prompt=False, **options)
    rig.agent = replace(rig.agent, **about)
    await rig.attach()
    return rig


async def test_an_editors_turn_is_held_through_a_long_wait_until_escape(start, autojump_clock):
    rig = await session(start, {"holds_stops": True}, can=(), gate=NO_GATE)
    await rig.prompt()
    await rig.error(TWO_HOURS, open=True)
    assert (type(rig.phase), id(rig.last_stop) in rig.replies) == (Waiting, False)
    await rig.send(ev.Escape())
    assert (rig.replies[id(rig.last_stop)], rig.nudges) == (Reply(), [])


async def test_an_editor_is_told_of_the_judge_which_does_not_wait_for_keys(start, autojump_clock):
    rig = await session(start, {"holds_stops": True}, can=[Can.CALL_MODEL], gate=NO_GATE)
    await rig.prompt()
    await rig.plan()
    assert await rig.stop("The parser has three stages.", open=True) is None
    assert (len(rig.questions), rig.having(Notice)) == (1, [Notice("asking the judge")])


async def test_a_brief_stop_takes_a_sure_nudge_and_leaves_the_rest_to_the_keeper(start):
    options = {"can": [Can.CALL_MODEL], "headless": True, "kept_run": "r1", "gate": NO_GATE}
    rig = await session(start, {"holds_stops": False}, **options)
    await rig.prompt()
    await rig.plan()
    await rig.stop("Now I'll write the file:")
    assert len(rig.nudges) == 1
    for ending in ({"text": "The parser has stages."}, {"reason": "error", "error": TWO_HOURS}):
        await rig.prompt()
        assert await rig.stop(**ending) == Reply()
        assert (type(rig.phase), len(rig.nudges), rig.questions) == (Standby, 1, [])


async def test_an_ungated_agent_is_invited_to_plan_and_a_loop_is_ended_by_an_abort(start):
    rig = await session(start, {"ungated": True}, can=[Can.ABORT])
    assert (await rig.prompt(guided=True)).append == texts.INVITATION
    assert (await rig.prompt(guided=True, can_plan=False)).append == ""
    assert {await rig.tool() for _ in range(20)} == {""}
    assert len(rig.having(Abort)) == 1
    await rig.stop(reason="interrupted")
    assert (rig.phase.need, rig.noted("block")) == (Need.LOOP, [])
