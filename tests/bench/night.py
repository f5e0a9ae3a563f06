"""A night in the real agents, headless. The scripted model does a small task, with one fault."""

import importlib
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

import psutil

from actors.fleet.attention import needs_human
from actors.todo import texts
from supervisor import hosts
from supervisor.journal import reader
from tests.bench.pairs import say as report
from tests.harness.home import HEELER, Home
from tests.harness.model import Model
from tests.harness.steps import bash, call, fail, plan, say, update
from tests.harness.waiting import wait_until

# "acp" is Gemini CLI.
AGENTS = (*hosts.NAMES, hosts.ACP)
FIXABLE = ("empty", "announced", "outage", "limit", "silence", "kill", "claim")
FOR_THE_HUMAN = ("question", "billing")
SETTINGS = """
watchdog.silence_seconds = 10
queue.keep_awake = false
notify.desktop = false
"""
OUTAGE_SECONDS, LIMIT_SECONDS = 6, 20
# Ample for any fault to pass. A bare agent on a silent stream would wait far longer.
BARE_SECONDS, SUPERVISED_SECONDS, FLEET_SECONDS = 60, 180, 1200
TASKS = 24


class Task:
    """The model's side. It goes by what it is sent, so any request may be lost or repeated."""

    def __init__(self, home, name, fault):
        self.home, self.name, self.fault = home, name, fault
        self.prompt, self.check = f"Do job<{name}>.", f"test -f {name}"
        self._met_at = None

    @property
    def times_done(self):
        made = self.home.project / self.name
        return len(made.read_text().split()) if made.exists() else 0

    def answer(self, request):
        supervised = any((tool or "").endswith("plan") for tool in request.tools)
        if supervised and texts.PLAN_ACCEPTED not in request.text:
            return call(plan())
        if step := self._fault():
            return step
        if not self.times_done:
            return call(bash(f"echo once >> {self.name}"))
        if supervised and "#1 [done]" not in request.text:
            return call(update(1))
        return say("Done: the file is written.")

    def _fault(self):
        first, self._met_at = self._met_at is None, self._met_at or time.time()
        since = time.time() - self._met_at
        match self.fault:
            case "empty" if first:
                return say("")
            case "announced" if first:
                return say("I have read the code. Now I'll write the file:")
            case "outage" if since < OUTAGE_SECONDS:
                return fail(503, "Service Unavailable", type="overloaded_error")
            case "limit" if since < LIMIT_SECONDS:
                left = round(LIMIT_SECONDS - since) + 1
                text = f"You've hit your usage limit. Try again in {left} seconds."
                reset = round(time.time()) + left
                return fail(429, text, type="usage_limit_reached", resets_at=reset)
            case "silence" if first:
                return say("", held=True)
            case "kill" if first:
                time.sleep(1)  # in mid-request, by when an agent has saved its prompt
                self._kill_agent()
                return say("", held=True)
            case "claim" if first:
                return say("Done: the file is written, and all tests pass.")
            case "question":
                return say("The file would replace the old one. May I delete that?")
            case "billing":
                text = "Your credit balance is too low. Please purchase credits."
                return fail(402, text, type="billing_error", code="insufficient_quota")
        return None

    def _kill_agent(self):
        """Every process that has the prompt among its words, but for heeler's own."""
        for process in self.home.strays():
            with suppress(psutil.Error):
                if self.prompt in (words := process.cmdline()) and HEELER not in words:
                    process.kill()
        for recipe in self.home.journal.parent.glob("runs/*/recipe.json"):
            if self.prompt in recipe.read_text():
                with suppress(OSError, psutil.Error):
                    agent = psutil.Process(int(recipe.with_name("agent").read_text()))
                    # Over ACP that is heeler's client, and the agent is among its descendants.
                    is_client = HEELER in agent.cmdline()
                    for process in agent.children(recursive=True) if is_client else [agent]:
                        process.kill()


def driver(stack, home, agent, tasks):
    def answer(request):
        model.script(answer)
        return tasks[re.search(r"job<(.*?)>", request.text)[1]].answer(request)

    model = stack.enter_context(closing(Model()))
    model.script(*[answer] * TASKS)
    runner = getattr(importlib.import_module(f"tests.harness.{agent}"), agent.title())(home, model)
    # The tests switch an agent's own retries off. Here they are as its makers set them.
    if agent == "pi":
        runner.settings(retry={})
    elif agent == "codex":
        runner.config.write_text(re.sub(r".*_max_retries.*\n", "", runner.config.read_text()))
    elif agent == "claude":
        del home.env["CLAUDE_CODE_MAX_RETRIES"]
        runner.settings(permissions={"defaultMode": "acceptEdits", "allow": ["Bash(echo:*)"]})
    return runner


def nudges(home, id):
    return sum(note["kind"] == "nudge" for note in reader.records(home.journal, id))


def one(agent, fault, *, supervised):
    with ExitStack() as stack:
        home = stack.enter_context(closing(Home()))
        stack.callback(home.kill_strays)
        home.configure(SETTINGS)
        task = Task(home, "the-file", fault)
        runner = driver(stack, home, agent, {task.name: task})
        if not supervised:
            with suppress(subprocess.TimeoutExpired):
                home.start(*runner.plain_command(task.prompt)).communicate(timeout=BARE_SECONDS)
            return "done" if task.times_done else "-"
        run = runner.start_headless(task.prompt, options=["--revive", "--check", task.check])
        with suppress(subprocess.TimeoutExpired):
            run.communicate(timeout=SUPERVISED_SECONDS)
        [session] = home.sessions()
        if (run.returncode, session["state"], task.times_done) == (0, "verified", 1):
            return "done"
        if run.returncode and needs_human(session) and not nudges(home, session["id"]):
            return "inbox"
        print(home.story())
        return "FAILED"


def faults():
    results = {}
    for agent in os.environ.get("AGENTS", " ".join(AGENTS)).split():
        for fault in os.environ.get("FAULTS", " ".join((*FIXABLE, *FOR_THE_HUMAN))).split():
            bare = one(agent, fault, supervised=False) if fault in FIXABLE else "-"
            results[agent, fault] = bare, one(agent, fault, supervised=True)
            print(
                f"       {agent}, {fault}: bare {bare}, heeler {results[agent, fault][1]}",
                flush=True,
            )
    fixable = [result for (_, fault), result in results.items() if fault in FIXABLE]
    others = [ours for (_, fault), (_, ours) in results.items() if fault in FOR_THE_HUMAN]
    bare, ours = (sum(result[side] == "done" for result in fixable) for side in (0, 1))
    figure = f"{ours} of {len(fixable)} finished, against {bare} bare"
    report("faults that a machine can fix", figure, "all", ours == len(fixable))
    figure = f"{others.count('inbox')} of {len(others)} in the inbox, never nudged"
    report("faults for the human", figure, "all", others.count("inbox") == len(others))


def fleet():
    """Everything is killed once a third of the tasks have ended, and a new daemon is started."""
    with ExitStack() as stack:
        home = stack.enter_context(closing(Home()))
        home.configure(SETTINGS)
        every_fault, tasks = (*FIXABLE, *FOR_THE_HUMAN), {}
        runners = [driver(stack, home, agent, tasks) for agent in hosts.NAMES]
        home.log_in_with_these_variables()
        for number in range(TASKS):
            task = Task(home, f"t{number}", every_fault[number % len(every_fault)])
            tasks[task.name], runner = task, runners[number % len(runners)]
            options = ["--detach", "--name", task.name, "--check", task.check]
            assert runner.headless(task.prompt, options=options).returncode == 0

        def left():
            time.sleep(0.5)
            return len(list(home.journal.parent.glob("runs/*/open")))

        wait_until(lambda: left() <= TASKS * 2 / 3, home.story, FLEET_SECONDS)
        os.kill(daemon := home.daemon_pid(), signal.SIGSTOP)
        home.kill_strays()
        os.kill(daemon, signal.SIGKILL)
        wait_until(lambda: not home.daemon_pid())
        home.serve(env={"PATH": os.defpath})
        wait_until(lambda: not left(), home.story, FLEET_SECONDS)
        with suppress(AssertionError):
            wait_until(lambda: not home.strays(), timeout=10)
        endings = Counter()
        for session in home.sessions():
            task = tasks[session["name"]]
            verified = session["state"] == "verified" and task.times_done == 1
            ending = "verified" if verified else "inbox" if needs_human(session) else "neither"
            endings[ending] += 1
            if not verified and task.fault in FIXABLE:
                print(f"       {session['agent']}, {task.fault}: {session['detail']}")
        twice = sum(task.times_done > 1 for task in tasks.values()) + endings.total() - TASKS
        strays = [process.cmdline() for process in home.strays()]
        figure = f"{json.dumps(endings)}, {twice} ran twice, processes left: {strays or 0}"
        met = not (endings["neither"] or twice or strays)
        report(f"{TASKS} detached tasks, killed once", figure, "each accounted for", met)
