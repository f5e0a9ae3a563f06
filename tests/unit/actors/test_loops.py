"""Which repetition is stopped and which is left alone, by kind."""

import json
import random

import pytest
import trio

from actors.messages import events as ev
from actors.messages import sizes
from actors.messages.agent import Can
from actors.messages.effects import Abort
from actors.unstall.state import Need

NO_GATE = {"enabled": False}


class Shell:
    """Makes calls as an adapter does, and says more of one only when it is asked to."""

    def __init__(self, rig):
        self.rig, self.tree, self.looks, self.calls = rig, "the first tree", 0, 0
        # The number of the call at which each first happened.
        self.named = self.refused = self.stopped = None

    async def run(self, command, result="", *, ok=True, seconds=0, tree=None, tool="bash"):
        rig, summary = self.rig, json.dumps({"command": command})
        call = ev.ToolCall(tool, "write" if tool == "write" else "other", tool + summary, summary)
        self.calls += 1
        await rig.send(ev.Turn())
        reply = await rig.send(call)
        if reply.block:
            self.refused = self.refused or self.calls
        else:
            before, self.tree = self.tree, tree or self.tree
            await trio.sleep(seconds)
            more = {"text": result, "seconds": seconds} if reply.send_text else {}
            if reply.watch_tree:
                more, self.looks = more | {"tree_before": before, "tree": self.tree}, self.looks + 1
            await rig.send(ev.ToolResult(call, ok, f"digest of {result}", **more))
        self.named = self.named or (self.calls if "[loop]" in rig.view.passing else None)
        self.stopped = self.stopped or (self.calls if rig.having(Abort) else None)

    @property
    def story(self):
        return self.named, self.refused, self.stopped


LEFT_ALONE = (None, None, None)


@pytest.fixture
async def shell(start):
    return Shell(await start(gate=NO_GATE))


# Polling.


@pytest.mark.parametrize(
    ("tool", "command"),
    [("poll", "job 7"), ("bash", "sleep 0; cat status"), ("bash", "sleep 0.{n}; cat status")],
)
async def test_polls_that_change_nothing_are_stopped_at_their_count(
    shell, autojump_clock, tool, command
):
    for n in range(121):
        await shell.run(command.format(n=n), "running", tool=tool, seconds=0.4)
    assert shell.story == (96, 120, 120)
    await shell.rig.stop(reason="interrupted")
    summary = shell.rig.summary
    assert (summary["need"], shell.rig.in_inbox, shell.rig.nudges) == ("loop", True, [])
    assert summary["detail"] == "the model polled 120 times, and nothing changed"


async def test_slow_polls_are_stopped_at_their_time(shell, autojump_clock):
    for _ in range(14):
        await shell.run("gh run view", "queued")
        await shell.run("sleep 600", seconds=600)
    assert shell.story == (22, 27, 26)


async def test_the_bounds_on_polling_are_settings_and_0_is_never(start, autojump_clock):
    few = Shell(await start(gate=NO_GATE, watchdog={"poll_count": 10}))
    endless = Shell(await start(gate=NO_GATE, watchdog={"poll_count": 0, "poll_seconds": 0}))
    for _ in range(10):
        await few.run("sleep 1")
    for _ in range(130):
        await endless.run("sleep 100", seconds=100)
    assert (few.story, endless.story) == ((8, 10, 10), LEFT_ALONE)


async def test_time_between_runs_is_not_time_spent_polling(shell, autojump_clock):
    for _ in range(6):
        await shell.run("sleep 5; cat status", "running", seconds=5)
        await shell.rig.stop("Shall I look again?")
        await trio.sleep(3 * 3600)
        await shell.rig.prompt("agent")
    assert shell.story == LEFT_ALONE


@pytest.mark.parametrize(
    ("command", "ok", "seconds"),
    [
        ("timeout 1 tail -f job.log", False, 1),
        ("timeout 0.2 tail -n 5 -F job.log", False, 0.2),
        ("timeout --foreground 2s cat pipe", False, 2),
        ("docker logs -f --since 1s job | head -1", True, 0.5),
        ("read -rt 1 < pipe", False, 1),
        ("python3 -c 'import time; time.sleep(1)'", True, 1),
        ("kubectl wait --for=condition=ready --timeout=2s pod/a", False, 2),
        ("sleep 2 && curl -f localhost/health", False, 2),
        ("./until-built", True, 15),
    ],
)
async def test_a_wait_for_a_job_that_ends_is_left_alone(
    shell, autojump_clock, command, ok, seconds
):
    for _ in range(60):
        await shell.run(command, "building", ok=ok, seconds=seconds)
    await shell.run(command, "built", seconds=seconds)
    assert shell.story == LEFT_ALONE


@pytest.mark.parametrize("news", ["result", "tree"])
async def test_a_poll_that_sees_the_job_get_on_has_no_bound(shell, autojump_clock, news):
    for n in range(130):
        seen = {"result": f"{n // 10}% done"} if news == "result" else {"tree": f"tree {n // 10}"}
        await shell.run("sleep 60; cat status", seconds=60, **seen)
    assert shell.story == LEFT_ALONE


@pytest.mark.parametrize(
    ("tool", "command"), [("bash", "timeout 600 make"), ("write", "#!/bin/sh\nsleep 5")]
)
async def test_a_call_that_only_mentions_a_wait_is_no_poll(shell, autojump_clock, tool, command):
    for _ in range(8):
        await shell.run(command, tool=tool, seconds=0.1)
    assert shell.story == (3, 5, 8)


# Results that differ only by accident. Each takes a number that is different in every run.

REPORTS = {
    "pytest": lambda n: f" 1 failed, 3 passed in {9.96 + n / 50:.2f}s ".center(80, "="),
    "pytest, long": lambda n: f"1 failed in {61 + n}.02s (0:01:{n + 1:02})",
    "colours": lambda n: f"\x1b[31m1 failed\x1b[0m in \x1b[33m0.{n}s\x1b[0m",
    "unittest": lambda n: f"Ran 4 tests in 0.{n:03}s\n\nFAILED (failures=1)",
    "jest": lambda n: f"✕ adds{f' ({n} ms)' if n % 2 else ''}\nTime:        1.{n} s",
    "vitest": lambda n: f"Start at  10:02:{n:02}\nDuration  {n}ms (setup {n}µs)",
    "go": lambda n: f"--- FAIL: TestAdd (0.{n}s)\nFAIL\tpkg\t{n}m2.5s",
    "cargo": lambda n: f"thread 'a' ({4000 + n}) panicked at a.rs:3:5\nfinished in 0.{n}s",
    "tap": lambda n: f"not ok 1\n  duration_ms: 1.{n}\n# duration_ms {n}.25",
    "maven": lambda n: f"Total time:  2,{n} s\nFinished at: 2030-03-17T12:{n:02}:05+01:00",
    "minitest": lambda n: f"Run options: --seed {n}\nFinished in 0.{n}s, {n}.5 runs/s",
    "phpunit": lambda n: f"Time: 00:00.{n:03}, Memory: 4.00 MB",
    "words": lambda n: f"Finished in {n} minutes {n}.5 seconds",
    "chinese": lambda n: f"测试失败，耗时{n}毫秒",
    "json": lambda n: f'{{"passed": false, "elapsed": 0.{n}}}',
    "address": lambda n: f"assert <Row object at 0x7f3a2c{n:06x}> is None",
    "folder": lambda n: f"tmp_path = '/tmp/pytest-of-me/pytest-{n}/test_a0', '/tmp/tmpq{n}x_'",
    "overflow": lambda n: f"[Showing lines 9-99. Full output: /tmp/bash-{n:x}f3.log]",
}


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
async def test_a_failing_test_whose_output_differs_only_by_accident_is_stopped(
    shell, autojump_clock, report
):
    for n in range(9):
        await shell.run("make test", report(n), ok=False, seconds=3)
    # The first result came without its text, so the count starts from the second.
    assert shell.story == (4, 6, 9)


@pytest.mark.parametrize(
    ("command", "ok", "seconds", "writes"),
    [
        ("pytest", False, 45, False),
        ("pytest | tail", True, 45, False),
        ("sleep 1; pytest", False, 1, False),
        ("pytest --junitxml=report.xml", False, 0, True),
    ],
)
async def test_a_failing_test_that_is_slow_or_writes_a_report_is_stopped_later(
    shell, autojump_clock, command, ok, seconds, writes
):
    for n in range(40):
        tree = f"report {n}" if writes else None
        await shell.run(command, f"1 failed in 0.{n}s", ok=ok, seconds=seconds, tree=tree)
    assert shell.story == (24, 26, 29)


@pytest.mark.parametrize(
    "report",
    [
        "{n} failed in 0.{n}s",
        "a.py:{n}:5: error, after 2s",
        "a.py:12:{n:02}: error",
        "Downloaded {n}% ({n} MB)",
        "converted clip_{n}s.mp4",
        "/tmp/tmp.x{n}",
        "moved /tmp/queue/job-{n}",
        "imported 2030-03-{n:02}",
    ],
)
async def test_any_other_number_that_moves_is_a_new_result(shell, autojump_clock, report):
    for n in range(1, 13):
        await shell.run("make next", report.format(n=n))
    assert (shell.story, shell.looks) == (LEFT_ALONE, 0)


# The working tree.


@pytest.mark.parametrize("between", [[], ["cat status"], ["cat status", "ls", "pwd"]])
async def test_the_same_call_with_the_same_result_may_move_a_file_each_time(
    shell, autojump_clock, between
):
    for n in range(40):
        await shell.run("./next-job", "ok", tree=f"{n} jobs done")
        for command in between:
            await shell.run(command)
    assert shell.story == LEFT_ALONE


async def test_it_is_a_loop_from_when_the_tree_stops_changing(shell, autojump_clock):
    for n in range(17):
        await shell.run("./next-job", "ok", tree=f"{min(n, 9)} jobs done")
    assert shell.story == (12, 14, 17)


async def test_changing_a_file_and_changing_it_back_is_a_loop(shell, autojump_clock):
    for _ in range(8):
        for version in "ab":
            await shell.run(version, "written", tool="write", tree=version)
    assert shell.story == (6, 10, 16)


async def test_equal_calls_in_one_message_count_as_one(shell, autojump_clock):
    rig, call = shell.rig, ev.ToolCall("bash", digest="next job")
    for event in [call] * 10 + [ev.ToolResult(call, digest="ok")] * 10:
        assert not (await rig.send(event)).block
    assert (rig.view.passing, rig.having(Abort)) == ("", [])


async def test_ordinary_work_has_nobody_look_at_the_tree(shell, autojump_clock):
    for n in range(10):
        await shell.run(f"edit {n}", tool="write", tree=f"edit {n}")
        await shell.run("pytest", "1 failed", ok=False)
        await shell.run("git status", "modified: a.py")
    assert (shell.story, shell.looks) == (LEFT_ALONE, 0)


@pytest.mark.parametrize(
    ("news", "nudges"), [("result", 8), ("tree", 8), ("duration", 4), ("nothing", 3)]
)
async def test_a_new_result_or_a_new_tree_ends_a_streak_of_nudges(
    shell, autojump_clock, news, nudges
):
    for n in range(8):
        result = {"result": f"{n} left", "duration": f"ok in {n}s"}.get(news, "ok")
        await shell.run("./next-job", result, tree=f"tree {n}" if news == "tree" else None)
        await shell.rig.stop("Next, I", "length")
        if shell.rig.in_inbox:
            break
    assert len(shell.rig.nudges) == nudges


# One reply.


async def stream(rig, text):
    """Returns how much had come when the run was stopped."""
    await rig.send(ev.Output())
    for end in range(sizes.STREAM_CHARS, len(text) + 1, sizes.STREAM_CHARS):
        await rig.send(
            ev.Output(text=text[end - sizes.STREAM_CHARS : end], chars=sizes.STREAM_CHARS)
        )
        if rig.having(Abort):
            return end
    return None


@pytest.mark.parametrize(
    "words",
    [
        "again ",
        "的",
        "\n",
        "🙂 ",
        "Wait, let me check that once more.\n\n",
        "\\n",
        "a b " * 9 + "c",
    ],
)
async def test_a_reply_that_only_repeats_itself_is_stopped_and_held(start, words):
    rig = await start(gate=NO_GATE)
    assert await stream(rig, "I'll begin with the parser. " + words * 50_000) == 20_000
    await rig.send(ev.Turn(ok=False))
    await rig.stop(reason="interrupted")
    assert (rig.phase.need, rig.nudges) == (Need.LOOP, [])
    assert "repeated the same words for 16,000 characters" in rig.summary["detail"]
    await rig.prompt()
    await rig.stop()
    assert len(rig.nudges) == 1


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"| {n} | ok | ok | ok |\n" for n in range(9000)),
        " ".join(random.Random(1).choices(["yes", "no"], k=50_000)),
        "".join(f"table_{n} = [{'0, ' * 4096}]\n" for n in range(9)),
    ],
    ids=["rows", "two words", "zeros"],
)
async def test_a_long_and_dull_reply_is_left_alone(start, text):
    rig = await start(gate=NO_GATE)
    assert await stream(rig, text) is None
    await rig.stop(text[-sizes.TEXT_CHARS :], "length")
    assert len(rig.nudges) == 1


@pytest.mark.parametrize("reason", ["stop", "length"])
async def test_where_the_stream_is_unseen_such_a_reply_is_held_when_it_ends(start, reason):
    rig = await start(gate=NO_GATE, can=set(Can) - {Can.ABORT, Can.SEE_OUTPUT})
    await rig.stop(("again " * 50_000)[-sizes.TEXT_CHARS :], reason)
    assert (rig.phase.need, rig.nudges) == (Need.LOOP, [])


@pytest.mark.parametrize("unstall", [{"enabled": False}, {"shadow": True}])
async def test_with_unstall_off_or_in_shadow_no_stream_or_poll_is_stopped(start, unstall):
    shell = Shell(await start(gate=NO_GATE, unstall=unstall, watchdog={"poll_count": 5}))
    assert await stream(shell.rig, "again " * 9000) is None
    for _ in range(7):
        await shell.run("sleep 0")
    assert shell.story[1:] == (None, None)


async def test_a_call_that_starts_before_its_reply_ends_is_still_timed_as_a_tool(
    shell, autojump_clock
):
    await shell.rig.send(ev.ToolCall("bash", summary="make world"))
    await shell.rig.send(ev.Output(text="more of the reply", chars=sizes.STREAM_CHARS))
    await trio.sleep(1801)
    assert "make world has been running" in shell.rig.summary["detail"]
