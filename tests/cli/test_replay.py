"""`heeler replay`, on files that the real agents write and on shapes that they rarely do."""

import json
import random
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import installs
from tests.harness.claude import Claude, usage_limit
from tests.harness.codex import Codex
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

ANNOUNCES = say("Now I'll fix it.")
DONE = say("Done. All tests pass.")
PRINTS_CALL = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>')
EVENING = datetime(2030, 1, 10, 22, tzinfo=UTC)


def replayed(home, *paths):
    result = home.heeler("replay", *map(str, paths), "--json")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def decisions(replay):
    return [(stop["action"], stop["cause"]) for stop in replay["stops"]]


def converse(agent, *runs):
    """The bare agent, with one prompt for each run, in one session."""
    for number, steps in enumerate(runs):
        agent.model.forget()
        agent.model.script(*steps)
        agent.home.run(agent.name, *agent.headless_arguments(f"task {number}", resume=number > 0))


# What the real agents write.


def test_replay_reads_what_the_real_pi_wrote(pi, model, home):
    pi.settings(retry={"enabled": True, "baseDelayMs": 1})
    model.script(fail(500, "internal server error"), call(plan()), say(""))
    model.script(ANNOUNCES, fail(402, "Insufficient balance"), say("Shall I?"))
    home.run("pi", "-p", "one", "two", "three", "four")
    stops = replayed(home, home.path / ".pi/agent/sessions")["stops"]
    assert [stop["action"] for stop in stops] == ["nudge", "judge", "hold", "nothing"]
    assert "4 stops in 1 files" in home.heeler("replay", str(pi.session_files()[0])).stdout


@pytest.mark.long
def test_replay_reads_what_the_real_claude_wrote(model, home):
    claude = Claude(home, model)
    claude.subscribe()
    converse(
        claude,
        [call(bash("touch a"), text="First a file."), ANNOUNCES],
        [say("")] * 3,
        [fail(529, "Overloaded", type="overloaded_error")],
        [say("The fix is", truncated=True)] * 5,
        [say("The fix is", truncated=True), DONE],
        [call(bash("rm -rf a")), PRINTS_CALL],
        [call(bash("touch b"), text="Shall I drop the old tables?"), PRINTS_CALL],
        [usage_limit(7200)],
    )
    home.run("claude", "-p", "--continue", "/compact")
    replay = replayed(home, home.path / ".claude/projects")
    assert decisions(replay) == [
        ("judge", "announced"),
        ("nudge", "empty"),
        ("wait", "transient"),
        ("nudge", "truncated"),
        ("nothing", "reported"),
        ("hold", "blocked"),
        ("nothing", "printed_call"),
        ("wait", "quota"),
    ]
    idle = [stop["idle_seconds"] for stop in replay["stops"]]
    assert [seconds is not None for seconds in idle] == [True] * 4 + [False] * 3 + [True]
    assert (idle[-1], {stop["agent"] for stop in replay["stops"]}) == (0, {"claude"})


@pytest.mark.long
def test_replay_reads_what_the_real_codex_wrote(model, home):
    question = {"questions": [{"title": "Pick a colour", "options": ["red", "green"]}]}
    converse(
        Codex(home, model, trusting=False),
        [call(bash("touch a"), text="First a file."), ANNOUNCES],
        [say("")],
        [say("The fix is", truncated=True)],
        [call(("request_user_input_async", question)), say("")],
        [fail(429, "limit", type="usage_limit_reached", resets_at=int(time.time()) + 7200)],
        [DONE],
    )
    replay = replayed(home, home.path / ".codex/sessions")
    assert decisions(replay) == [
        ("judge", "announced"),
        ("nudge", "empty"),
        ("nudge", "truncated"),
        ("nothing", "question"),
        ("wait", "quota"),
        ("nothing", "reported"),
    ]
    idle = [stop["idle_seconds"] for stop in replay["stops"]]
    assert [seconds is not None for seconds in idle] == [True, True, True, False, True, False]
    assert (idle[4], {stop["agent"] for stop in replay["stops"]}) == (0, {"codex"})


@pytest.mark.long
@pytest.mark.parametrize(
    ("driver", "folder"), [(Claude, ".claude/projects"), (Codex, ".codex/sessions")]
)
def test_in_a_supervised_session_a_block_is_no_refusal_and_a_nudge_is_no_human(
    model, home, driver, folder
):
    model.script(call(bash("touch early")), call(plan()), PRINTS_CALL, call(update(1)), DONE)
    assert driver(home, model).headless().returncode == 0
    replay = replayed(home, home.path / folder)
    assert decisions(replay) == [("nudge", "printed_call"), ("nothing", "reported")]
    assert replay["stops"][0]["idle_seconds"] is None


@pytest.mark.long
@pytest.mark.parametrize(
    ("driver", "folder"), [(Claude, ".claude/projects"), (Codex, ".codex/sessions")]
)
def test_an_escape_is_no_stall(model, home, open_terminal, driver, folder):
    agent = driver(home, model, open_terminal)
    model.script(call(plan()), thinking := say("", held=True))
    terminal = agent.tui()
    terminal.submit("go")
    assert thinking.arrived.wait(60)
    agent.escape(terminal)
    wait_until(lambda: decisions(replayed(home, home.path / folder)) == [("nothing", "aborted")])


@pytest.mark.long
def test_replay_reads_a_claude_that_is_too_old_to_supervise(model, home):
    claude = Claude(home, model, version="2.0.50")
    home.add_to_path(installs.node_folder())
    model.is_aside = lambda request: not request.tools or "Warmup" in request.text
    converse(
        claude,
        [call(bash("touch a"), text="First a file."), ANNOUNCES],
        [fail(529, "Overloaded", type="overloaded_error")] * 3,
        [call(bash("rm -rf a")), PRINTS_CALL],
    )
    assert decisions(replayed(home, home.path / ".claude/projects")) == [
        ("judge", "announced"),
        ("wait", "transient"),
        ("hold", "blocked"),
    ]


@pytest.mark.long
def test_replay_reads_a_codex_that_is_too_old_to_mark_its_turns(model, home):
    codex = Codex(home, model, version="0.63.0", trusting=False)
    model.is_aside = lambda _: False
    looks = call(("shell", {"command": ["ls"]}), text="Let me look.")
    converse(codex, [looks, ANNOUNCES], [looks, *[fail(400, "unrecorded")] * 2], [DONE])
    assert decisions(replayed(home, home.path / ".codex/sessions")) == [
        ("judge", "announced"),
        ("nothing", "reported"),
    ]


# Shapes.


def lines(*values):
    return "".join((v if isinstance(v, str) else json.dumps(v)) + "\n" for v in values)


def pi_session(*messages):
    """Each message is the hours since the evening, a role, a text, and perhaps more fields."""
    entries = [
        {
            "id": f"e{number}",
            "timestamp": (EVENING + timedelta(hours=hours)).isoformat(),
            "message": {"role": role, "content": text, **dict(*more)},
        }
        for number, (hours, role, text, *more) in enumerate(messages)
    ]
    return lines({"type": "session"}, *entries)


def error(text):
    return {"stopReason": "error", "errorMessage": text}


NIGHTS = pi_session(
    (0, "user", "go"),
    (1, "assistant", ""),
    (9, "user", "go on"),
    (10, "assistant", "", error("Usage limit reached. Try again in 2 hours.")),
    (15, "user", "go on"),
    (16, "assistant", "", error("401 Invalid API key")),
    (20, "user", "go on"),
    (21, "assistant", "Shall I drop the table?"),
    (30, "user", "yes"),
    (31, "assistant", "Now I'll fix it."),
    (33, "user", "Stop."),
    (33, "assistant", ""),
    (40, "user", "go on"),
    (41, "assistant", ""),
)


def test_idle_time_runs_from_when_heeler_would_have_acted_to_the_humans_next_prompt(home):
    home.configure("recovery.reset_margin_seconds = 0")
    file = home.write("nights.jsonl", NIGHTS)
    replay = replayed(home, file)
    hours = [stop["idle_seconds"] and stop["idle_seconds"] / 3600 for stop in replay["stops"]]
    assert hours == [8, 3, None, None, 2, None, None]
    assert replay["totals"]["idle"] == {
        "recovered": {"stops": 2, "seconds": 11 * 3600, "longest": 8 * 3600},
        "suspected": {"stops": 1, "seconds": 2 * 3600, "longest": 2 * 3600},
    }
    assert home.heeler("replay", str(file)).stdout.splitlines()[-2:] == [
        "11.0 idle hours followed 2 stops that heeler would have recovered (longest: 8h00m).",
        "2.0 idle hours followed 1 stop that it would have suspected.",
    ]


def test_a_past_that_a_fork_has_copied_is_idle_only_once(home):
    files = [home.write(name, NIGHTS) for name in ("first.jsonl", "fork.jsonl")]
    assert replayed(home, *files)["totals"]["idle"] == replayed(home, files[0])["totals"]["idle"]


@pytest.mark.parametrize(("version", "actions"), [(1, ["nudge", "nothing"]), (2, ["nothing"])])
def test_replay_follows_the_active_branch_and_goes_on_past_damage(home, version, actions):
    def entry(id, parent, role, text):
        tree = {"id": id, "parentId": parent} if version > 1 else {}
        return {"type": "message", **tree, "message": {"role": role, "content": text}}

    session = lines(
        {"type": "session"} | ({"version": version} if version > 1 else {}),
        entry("a", None, "user", "abandoned"),
        entry("b", "a", "assistant", []),
        entry("c", None, "user", "kept"),
        entry("d", "c", "assistant", [{"type": "text", "text": "Shall I?"}]),
        '{"type": "mess',
    )
    home.write("old/one.jsonl", session)
    home.write("old/newer.jsonl", lines({"type": "session", "version": 4}))
    home.write("old/other.jsonl", lines({"display": "a prompt"}))
    home.write("old/empty.jsonl", "")
    result = home.heeler("replay", str(home.path / "old"), "--json")
    assert [stop["action"] for stop in json.loads(result.stdout)["stops"]] == actions
    newer, damaged, other = result.stderr.splitlines()
    assert (result.returncode, "version 4" in newer, "line 6" in damaged) == (1, True, True)
    assert other.endswith("other.jsonl: it is not a session file of pi, Claude Code or Codex")


def test_in_any_tree_the_stops_are_those_on_the_way_to_the_last_entry(home):
    expected = []
    for seed in range(50):
        draw, entries, parents = random.Random(seed), [{"type": "session", "version": 3}], {}
        for number in range(30):
            usual = f"{seed} reply {number - 1}" if number else None
            parent = usual if draw.random() < 0.8 else draw.choice([None, *parents])
            prompt, reply = f"{seed} prompt {number}", f"{seed} reply {number}"
            entries.append({"id": prompt, "parentId": parent, "message": {"role": "user"}})
            entries.append({"id": reply, "parentId": prompt, "message": {"role": "assistant"}})
            parents[reply] = parent
        home.write(f"trees/{seed:02}.jsonl", lines(*entries))
        branch = [reply]
        while parents[branch[0]]:
            branch.insert(0, parents[branch[0]])
        expected += branch
    assert [stop["id"] for stop in replayed(home, home.path / "trees")["stops"]] == expected


def claude(kind, content, message=(), **fields):
    return {
        "type": kind,
        "sessionId": "s",
        "message": {"content": content, **dict(message)},
        **fields,
    }


def calls(id, tool):
    return claude("assistant", [{"type": "tool_use", "id": id, "name": tool}], {"id": id})


def result(id, text="ok", **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": bool(fields)}
    return claude("user", [block], **fields)


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


GO = claude("user", "go")
STALLS = claude("assistant", PRINTS_CALL.text, {"stop_reason": "end_turn"})
REFUSED = [GO, calls("1", "Bash"), result("1", "No.", toolDenialKind="user-rejected")]
BEGINS = codex("event_msg", type="task_started")
PROMPT = codex("event_msg", type="item_completed", item={"type": "UserMessage", "content": "go"})
ENDS = codex("event_msg", type="task_complete", last_agent_message=None)
SUMMARY = codex("response_item", role="assistant", content=[{"text": "Now I"}])
OVERFLOW = codex("event_msg", type="task_complete", error={"message": "prompt is too long"})


@pytest.mark.parametrize(
    ("entries", "actions"),
    [
        ([*REFUSED, calls("2", "Read"), result("2"), STALLS], ["hold"]),
        ([*REFUSED, calls("2", "Edit"), result("2"), STALLS], ["nudge"]),
        ([*REFUSED, STALLS, GO, STALLS], ["hold", "nudge"]),
        ([GO, STALLS | {"isSidechain": True}], []),
        ([GO, STALLS, claude("user", "Stop hook feedback", isMeta=True), STALLS], ["nudge"]),
        ([GO, STALLS, {"subtype": "stop_hook_summary", "preventedContinuation": True}], ["hold"]),
        ([GO, claude("assistant", [{"type": "thinking"}])], []),
        ([{"type": "summary", "summary": "A title"}], []),
        ([BEGINS, PROMPT, ENDS], ["nudge"]),
        ([BEGINS, SUMMARY | {"metadata": {"compaction_output": True}}, ENDS], []),
        ([codex("session_meta", source={"subagent": "review"}), BEGINS, PROMPT, ENDS], []),
        ([BEGINS, PROMPT, SUMMARY, PROMPT], []),
        ([BEGINS, PROMPT, OVERFLOW], ["hold"]),
    ],
    ids=[
        "a refusal stands",
        "until a file is changed",
        "or the human speaks",
        "claude's subagent",
        "a hook continues",
        "a hook halts",
        "killed while thinking",
        "only a title",
        "an empty turn",
        "a compaction",
        "codex's subagent",
        "steered and killed",
        "heeler can't compact codex",
    ],
)
def test_only_what_heeler_would_have_seen_as_a_stop_is_one(home, entries, actions):
    stops = replayed(home, home.write("session.jsonl", lines(*entries)))["stops"]
    assert [stop["action"] for stop in stops] == actions


def test_a_session_may_come_through_a_pipe(home):
    piped = home.heeler("replay", "/dev/stdin", "--json", input=NIGHTS)
    assert json.loads(piped.stdout)["totals"] == replayed(home, home.write("a", NIGHTS))["totals"]


def test_a_terminal_shows_progress_and_a_fault_stays_text(home, open_terminal):
    """The pipe keeps the command at work until the bar has been seen."""
    odd, pipe = home.write("[red]odd.jsonl", "{}"), home.path / "pipe"
    home.run("mkfifo", pipe)
    terminal = open_terminal(HEELER, "replay", str(odd), str(pipe))
    terminal.wait_for("Replaying")
    terminal.wait_for("[red]odd.jsonl: it is not a session file")
    pipe.write_text(NIGHTS)
    terminal.wait_for("7 stops in 2 files")
    assert "Replaying" not in terminal.screen()
