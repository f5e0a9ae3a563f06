"""The agent's permission mode, which bounds a reopening."""

from actors.standing.summary import completed


async def test_the_latest_mode_is_kept_through_events_that_name_none(start):
    rig = await start(prompt=False)
    await rig.prompt(mode="acceptEdits")
    assert rig.summary["mode"] == "acceptEdits"
    await rig.stop("Shall I go on?", mode="plan")
    await rig.prompt()
    await rig.stop("Shall I go on?")
    assert rig.summary["mode"] == "plan"


async def test_a_summary_from_before_modes_has_none(start):
    rig = await start()
    older = {key: value for key, value in rig.summary.items() if key != "mode"}
    assert completed(older)["mode"] == ""
