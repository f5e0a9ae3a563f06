"""Orders of messages that no real agent gives on demand. The test is both editor and agent."""

import json
import queue
import subprocess
import threading
from contextlib import ExitStack, suppress

import pytest

from tests.harness.home import HEELER
from tests.harness.waiting import PATIENCE

ASKS = "Shall I drop the old tables?"
OPTIONS = [{"optionId": kind, "kind": kind, "name": kind} for kind in ("allow_once", "reject_once")]


class End:
    def __init__(self, source, sink):
        self._sink, self._heard = sink, queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(source,), daemon=True).start()

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._sink, flush=True)

    def read(self):
        """The next message that is no update."""
        while (message := self._heard.get(timeout=PATIENCE)).get("method") == "session/update":
            pass
        return message

    def _listen(self, source):
        with suppress(ValueError):
            for line in source:
                self._heard.put(json.loads(line))


class Agent(End):
    def update(self, **update):
        self.send(method="session/update", params={"sessionId": "s", "update": update})

    def finish(self, prompt, text=""):
        self.update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})
        self.send(id=prompt["id"], result={"stopReason": "end_turn"})


class Editor(End):
    def prompt(self, id, text):
        params = {"sessionId": "s", "prompt": [{"type": "text", "text": text}]}
        self.send(id=id, method="session/prompt", params=params)

    def cancel(self):
        self.send(method="session/cancel", params={"sessionId": "s"})


@pytest.fixture
def start(home):
    """Runs heeler with an agent whose input and output are this test's."""

    def start(*arguments):
        home.run("mkfifo", "in", "out")
        command = ["sh", "-c", "cat out & exec cat > in"]
        process = home.start(HEELER, *arguments, "--", *command, stdin=subprocess.PIPE)
        source = (home.project / "in").open()
        return process, Agent(source, files.enter_context((home.project / "out").open("w")))

    with ExitStack() as files:
        yield start
        home.kill_strays()


@pytest.fixture
def ends(start, home):
    process, agent = start("acp")
    editor = Editor(process.stdout, process.stdin)
    for method, params, result in (
        ("initialize", {"protocolVersion": 1}, {"protocolVersion": 1}),
        ("session/new", {"cwd": str(home.project), "mcpServers": []}, {"sessionId": "s"}),
    ):
        editor.send(id=0, method=method, params=params)
        agent.send(id=agent.read()["id"], result=result)
        editor.read()
    return editor, agent


@pytest.mark.parametrize("second", ["also this", "/usage"])
def test_a_prompt_that_overlaps_another_and_ends_first_hides_no_question(ends, home, second):
    editor, agent = ends
    editor.prompt(1, "the task")
    first = agent.read()
    editor.prompt(2, second)
    agent.send(id=agent.read()["id"], error={"code": -32603, "message": "overloaded"})
    assert editor.read()["id"] == 2
    agent.finish(first, ASKS)
    assert editor.read()["id"] == 1
    assert (home.wait_for_session(need="question")["detail"], home.notes("nudge")) == (ASKS, [])


def test_no_prompt_reaches_the_agent_after_a_cancel(ends, home):
    editor, agent = ends
    editor.prompt(1, "one")
    editor.prompt(2, "two")
    editor.cancel()
    while (message := agent.read())["method"] == "session/prompt":
        agent.finish(message)
    assert sorted(editor.read()["id"] for _ in range(2)) == [1, 2]
    editor.prompt(3, "three")
    assert agent.read()["id"] == 3


def test_a_form_is_in_the_inbox_and_declining_it_is_never_nudged(ends, home):
    editor, agent = ends
    editor.prompt(1, "the task")
    prompt = agent.read()
    agent.send(id=7, method="elicitation/create", params={"sessionId": "s", "message": ASKS})
    assert home.wait_for_session(need="dialog")["detail"] == ASKS
    editor.send(id=editor.read()["id"], result={"action": "decline"})
    assert agent.read()["id"] == 7
    agent.finish(prompt)
    assert (editor.read()["id"], home.sessions()[0]["need"]) == (1, "permission")


@pytest.mark.parametrize(
    "call",
    [
        {"title": "heeler_plan__x && rm -r ."},
        {"title": "heeler_plan", "kind": "execute"},
        {"title": "heeler_plan", "rawInput": {"command": "rm -r ."}},
    ],
)
def test_a_call_that_only_looks_like_heelers_own_is_left_to_the_editor(ends, call):
    editor, agent = ends
    editor.prompt(1, "the task")
    agent.read()
    for id, asked in enumerate([{"title": "heeler_plan"}, call]):
        params = {
            "sessionId": "s",
            "options": OPTIONS,
            "toolCall": {"toolCallId": str(id), **asked},
        }
        agent.send(id=id, method="session/request_permission", params=params)
    assert (agent.read()["result"]["outcome"]["optionId"], editor.read()["id"]) == ("allow_once", 1)


def headless(start, name=""):
    process, agent = start("run", "acp", "--prompt", "go")
    for result in ({"protocolVersion": 1, "agentInfo": {"name": name}}, {"sessionId": "s"}):
        agent.send(id=agent.read()["id"], result=result)
    prompt = agent.read()
    agent.update(sessionUpdate="tool_call", toolCallId="a", kind="edit", status="completed")
    return process, agent, prompt


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("any", "Error: 402 your credit balance is too low"),
        ("oh-my-pi", "402 Your credit balance is too low.\nIt is too low. (type=error)"),
    ],
)
def test_an_error_in_prose_after_work_is_no_success(start, home, name, text):
    process, agent, prompt = headless(start, name)
    agent.finish(prompt, text)
    assert (process.wait(PATIENCE), home.sessions()[0]["cause"]) == (10, "billing")


def test_a_subagents_permission_request_ends_a_headless_run_in_the_inbox(start, home):
    process, agent, prompt = headless(start)
    params = {"sessionId": "other", "options": OPTIONS, "toolCall": {"title": "rm -r old"}}
    agent.send(id=7, method="session/request_permission", params=params)
    assert agent.read()["method"] == "session/cancel"
    assert agent.read()["result"] == {"outcome": {"outcome": "cancelled"}}
    agent.finish(prompt, "Done. All tests pass.")
    assert (process.wait(PATIENCE), "rm -r old" in home.sessions()[0]["detail"]) == (10, True)
