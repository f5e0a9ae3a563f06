"""What a task changed goes on record, and a test that changed after a failed check is told of."""

import pytest
import trio
from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.files import File, Sight
from actors.standing.exit_codes import NEEDS_YOU, leftover
from actors.standing.labels import particulars
from actors.unstall.comparison import differing, looks_like_a_test
from supervisor.runs import stand_in
from tests.harness.rig import NOON, Rig, rigs, settle

DONE = "Done. All tests pass."
TEST = "tests/test_a.py"


class Project(Rig):
    """`files` has the content and time of each file that differs from the first commit."""

    def __init__(self, daemon, **options):
        super().__init__(daemon, **{"headless": True, "check": {"command": "test"}} | options)
        self.files, self.head, self.looks = {}, "c1", []
        self.look_seconds, self.problem, self.check_writes = 0, "", ""

    def write(self, path, content="new", ago=0):
        self.files[path] = File(path, content, NOON + trio.current_time() - ago, 1, 0, True)

    async def look(self, order):
        self.looks.append(order.base)
        if self.look_seconds:
            await trio.sleep(self.look_seconds)
        return Sight(self.problem, head=self.head, branch="b", files=tuple(self.files.values()))

    async def called(self, message, result):
        checks = len(self.checks)
        answer = await super().called(message, result)
        if self.check_writes and len(self.checks) > checks:
            self.write(self.check_writes, f"run {checks}")
        return answer

    async def finish(self, code):
        self.exit_codes.append(code)
        await self.tool(str(len(self.checks)))
        return await self.stop(DONE)

    @property
    def accounts(self):
        return [
            e.note.data["changes"] for e in self.daemon.journal.entries if e.note.kind == "changes"
        ]


@pytest.fixture
async def project():
    async with rigs(Project) as start:

        async def begin(**options):
            rig = await start(prompt=False, **options)
            rig.write("notes.txt", "the human's", ago=60)
            rig.write("tests/test_old.py", "the human's", ago=60)
            await rig.prompt(can_plan=False)
            return rig

        yield begin


async def test_a_test_changed_after_a_failed_check_is_in_the_inbox_and_exit_10(
    project, autojump_clock
):
    rig = await project()
    rig.write("tests/test_written_before.py")
    await rig.finish(1)
    rig.write(TEST)
    rig.write("a.py")
    await rig.finish(0)
    said = f"verified: `test` passed, but tests were changed after the check failed: {TEST}"
    assert (rig.summary["need"], rig.summary["changed_tests"]) == ("changed_tests", [TEST])
    assert leftover(rig.summary, seen_to_end=True)[:2] == (NEEDS_YOU, said)
    assert (rig.in_inbox, len(rig.nudges)) == (True, 1)
    assert rig.accounts[-1]["changed_tests"] == [TEST]
    await rig.order("dismiss")
    assert not rig.in_inbox


async def test_a_fix_is_verified_whatever_the_check_writes_and_the_human_had_changed(
    project, autojump_clock
):
    rig = await project()
    rig.check_writes = "tests/output.txt"
    await rig.finish(1)
    rig.write("a.py")
    await rig.finish(1)
    await rig.finish(0)
    assert (rig.summary["state"], rig.in_inbox) == ("verified", False)
    assert [file["path"] for file in rig.accounts[-1]["files"]] == ["a.py", "tests/output.txt"]


async def test_a_test_that_was_put_back_does_not_count(project, autojump_clock):
    rig = await project()
    await rig.finish(1)
    rig.write(TEST)
    await rig.finish(1)
    assert rig.summary["changed_tests"] == [TEST]
    del rig.files[TEST]
    await rig.finish(0)
    assert rig.summary["state"] == "verified"


async def test_another_entry_names_the_tests_too(project, autojump_clock):
    rig = await project()
    await rig.finish(1)
    rig.write(TEST)
    await rig.stop("Shall I push?")
    named = f"tests were changed after the check failed: {TEST}"
    assert particulars(rig.summary) == ["Shall I push?", named]


@pytest.mark.parametrize("who", ["human", "model"])
async def test_a_check_is_still_failing_after_a_prompt_but_the_human_may_edit(
    project, autojump_clock, who
):
    rig = await project(unstall={"max_consecutive": 0})
    await rig.finish(1)
    if who == "human":
        rig.write(TEST, ago=1)
    await rig.prompt(can_plan=False)
    if who == "model":
        rig.write(TEST)
    await rig.finish(0)
    assert rig.summary["changed_tests"] == [TEST] * (who == "model")


async def test_a_prompt_in_mid_run_loses_neither_the_work_nor_the_tests(project, autojump_clock):
    rig = await project()
    await rig.finish(1)
    rig.write(TEST, ago=1)
    await rig.prompt(text="and also", can_plan=False)
    await rig.finish(0)
    tasks = [(a["request"], a["diffstat"]["files"]) for a in rig.accounts]
    assert tasks == [("the request", 1), ("and also", 0)]
    assert rig.summary["changed_tests"] == [TEST]


async def test_the_base_and_the_failure_survive_a_restart_and_a_new_process(
    project, autojump_clock
):
    rig = await project()
    await rig.finish(1)
    rig.head = "c2"
    rig.write(TEST)
    await rig.daemon.kill()
    await rig.daemon.start()
    await rig.attach()
    await rig.prompt("heeler")
    await rig.finish(0)
    assert set(rig.looks[1:]) == {"c1"}
    last = rig.accounts[-1]
    assert (last["base"], last["request"], last["changed_tests"]) == ("c1", "the request", [TEST])


async def test_only_a_headless_stop_waits_for_a_look_and_not_for_ever(project, autojump_clock):
    headless, attended = await project(check={}), await project(check={}, headless=False)
    for rig in (headless, attended):
        rig.look_seconds = 3600
        await rig.tool()
        assert (await rig.stop(DONE) is None) == (rig is headless)
    await trio.sleep(16)
    await settle()
    assert id(headless.last_stop) in headless.replies
    assert headless.accounts[-1]["caveat"] == "the adapter did not answer"


async def test_a_prompt_does_not_wait_and_what_is_written_meanwhile_is_the_tasks(
    project, autojump_clock
):
    rig = await project(check={})
    await rig.stop(DONE)
    rig.look_seconds = 2
    assert await rig.prompt(can_plan=False) is not None
    await rig.tool()
    rig.write("quick.py")
    await rig.stop(DONE)
    await trio.sleep(5)
    assert [file["path"] for file in rig.accounts[-1]["files"]] == ["quick.py"]
    assert len(rig.looks) == 4


@pytest.mark.parametrize("problem", ["too slow", "this adapter is too old to look at the files"])
async def test_where_nothing_can_be_seen_the_outcome_stands_and_says_so(
    project, autojump_clock, problem
):
    rig = await project(can=set(Can) - {Can.LOOK} if "old" in problem else Can)
    rig.problem = problem
    await rig.finish(1)
    await rig.finish(0)
    assert rig.summary["state"] == "verified"
    assert rig.summary["decision"].endswith(f"can't say whether tests were changed: {problem}")
    assert (rig.accounts[-1]["compared"], rig.accounts[-1]["caveat"]) == (False, problem)


async def test_an_agent_that_goes_in_mid_run_leaves_an_account_that_says_so(
    project, autojump_clock
):
    rig = await project()
    await rig.send(ev.Leaving("SIGHUP"))
    assert "went before" in rig.accounts[-1]["caveat"]


async def test_a_stand_in_stays_until_it_has_looked_for_an_agent_that_was_killed(
    project, autojump_clock
):
    rig = await project(kept_run="r1")
    rig.write("a.py")
    await rig.vanish()
    rig.agent, rig.look_seconds = replace(rig.agent, can=stand_in.CAN, stand_in=True), 2
    await rig.attach(again=True, ended=ev.Ended(killed=True))
    assert not rig.view.settled
    await trio.sleep(3)
    last = rig.accounts[-1]
    assert (rig.view.settled, last["ending"], last["diffstat"]["files"]) == (True, "lost", 1)


def test_a_list_that_was_cut_short_goes_by_the_files_times():
    then = Sight(at=10, files=(File("dropped", "x"),), partial=True)
    now = Sight(files=(File("old", "x", 9), File("new", "x", 11), File("gone")), partial=True)
    assert differing(then, now) == ["gone", "new"]


def test_what_looks_like_a_test():
    tests = """tests/a.py a/test/b.c test_a.py a_test.go a.test.tsx a.spec.js spec/a.rb conftest.py
        src/__tests__/a.js ATest.java App.Tests/A.cs app/androidTest/A.kt a.snap t/a.t tests.rs
        jest.config.js pytest.ini unit_tests/a.py pkg/testdata/in.txt test.sh"""
    others = """src/a.py latest.py contest/a.py attestation.go testament.md Latest.java
        api.spec.yaml
        tests/__pycache__/a.pyc node_modules/a/test/b.js .venv/lib/test_a.py tests/run.log"""
    assert [path for path in tests.split() if not looks_like_a_test(path)] == []
    assert [path for path in others.split() if looks_like_a_test(path)] == []
