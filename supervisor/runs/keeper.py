"""The keeper of a headless run: it runs the agent, and stands in for it whenever it has exited.

    agent ──exits with something left──► stand-in ──a nudge or a reply──► agent ──► …

It ends when the daemon has nothing more to ask. The daemon decides whether and when to go on; the
keeper only says how the agent ended, and knows how to start it again.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from actors.messages.agent import model_named
from actors.messages.events import Dropped, Ended
from actors.standing.exit_codes import leftover, unsupervised
from actors.standing.summary import Summary, unattached
from supervisor import hosts, paths
from supervisor.hosts.host import Conversation, Reopening
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.runs import opening
from supervisor.runs.folder import Folder, Recipe
from supervisor.runs.follower import Follower
from supervisor.runs.opening import Opening
from supervisor.systemd import service
from supervisor.wire import control

if TYPE_CHECKING:
    from supervisor.runs.stand_in import StandIn

# How a death by SIGHUP, SIGKILL or SIGTERM looks through a launcher or a shell.
SIGNALLED = (129, 137, 143)


class Start(NamedTuple):
    opening: Opening
    # None leaves the agent this process's own standard input.
    input: bytes | None = None
    # The human's words, if they are the prompt.
    words: str = ""


class Keeper:
    def __init__(
        self, recipe: Recipe, arguments: list[str], variables: dict[str, str], obstacle: str = ""
    ) -> None:
        """`arguments` are the first start's, whole. `obstacle` is why no agent can be started."""
        self.recipe, self.folder, self.host = recipe, Folder(recipe.run), hosts.load(recipe.agent)
        self._arguments, self._obstacle = arguments, obstacle
        self._variables = variables
        self._agent: subprocess.Popen[bytes] | None = None
        self._stand_in: StandIn | None = None
        # The first signal that this process got. Nothing is started after one.
        self.signal: signal.Signals | None = None
        self.follower = Follower(recipe.run)
        self.summary: Summary | None = None
        self._seen_to_end = False
        # The agent's exit code, and why heeler heard nothing from it.
        self._code, self._absence = 0, ""
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, self._signalled)

    def keep(self, start: Start | None) -> int:
        """Returns the run's exit code."""
        while start:
            reached, loaded = self._run(start)
            if self.signal or not (ended := self._how_it_ended(reached)):
                break
            dropped = start.words if not (reached or loaded) else ""
            start = self.stand_in(ended, partial(_drop, dropped))
        return self._finish()

    def stand_in(
        self,
        ended: Ended,
        attached: Callable[["StandIn"], None],
        go_on: Callable[["StandIn"], bool] = lambda _: True,
    ) -> Start | None:
        """Returns how to start the agent, if the daemon comes to ask for that."""
        from supervisor.runs import leftovers  # most runs never need these
        from supervisor.runs.stand_in import StandIn

        conversation = self._conversation()
        if ended.killed and ended.revive:
            leftovers.end(self.recipe.run)
        try:
            self._reopening(conversation, "continue")
        except Problem as problem:
            ended = replace(ended, obstacle=str(problem))
        self.follower.close()
        self.follower = Follower(self.recipe.run)
        self._stand_in = stand_in = StandIn(self.host, conversation, ended, self._reopening, say)
        if not stand_in.open():
            stand_in.close()
            say(f"heeler can't look after the session: {stand_in.reason}")
            return None
        attached(stand_in)
        stand_in.wait(lambda: not self.signal and go_on(stand_in))
        if self.is_interrupted:
            stand_in.close()  # with no goodbye, so the session stays as it is for the next keeper
            return None
        if self.signal or not stand_in.order:
            stand_in.leave(self.signal.name if self.signal else "")
            self._take_last_word()
            self._code = -self.signal if self.signal else 0 if self._is_settled else self._code
            return None
        order, reopening = stand_in.order
        if self.summary and self.summary["state"] == "lost":
            leftovers.end(self.recipe.run)
        words = order.text if order.origin == "human" else ""
        try:
            return self._prepare(reopening, words)
        except (Problem, OSError) as problem:
            stand_in.close()
            failed = replace(ended, killed=False, failure=str(problem))
            return self.stand_in(failed, partial(_drop, words))

    @property
    def is_unstarted(self) -> bool:
        return self.summary is None or self.summary["id"] == self.recipe.run

    @property
    def is_interrupted(self) -> bool:
        """The machine ends every process with SIGTERM as it shuts down. That is not the human."""
        return bool(self.signal and self.recipe.detached and self._machine_is_stopping)

    @cached_property
    def _machine_is_stopping(self) -> bool:
        return service.is_shutting_down()

    @property
    def is_over(self) -> bool:
        """Whether the run needs no keeper any more, as opposed to having lost its daemon."""
        if self.signal:
            return not self.is_interrupted
        displaced = self._stand_in and self._stand_in.displaced and not self._stand_in.order
        return bool(displaced or self._is_settled or (self._stand_in and self._stand_in.settled))

    def was_killed(self, code: int | None) -> bool:
        """`code` is None if the keeper died too. An agent that fails says goodbye, or crashed."""
        if code is None or code in SIGNALLED or (code < 0 and code != -signal.SIGINT):
            return True
        said_goodbye = bool(self.summary and self.summary["exited"])
        return not (said_goodbye or code in (0, -signal.SIGINT, 128 + signal.SIGINT))

    # While there is an agent.

    def _run(self, start: Start) -> tuple[bool, bool]:
        """Returns whether the agent reached the daemon, and whether it loaded the adapter."""
        launch, proof = start.opening
        assert proof
        with ExitStack() as files:
            files.callback(proof.discard)
            input: IO[bytes] | None = None
            if start.input is not None:
                input = files.enter_context(tempfile.TemporaryFile())
                input.write(start.input)
                input.seek(0)
            self._agent = agent = subprocess.Popen(launch.command, stdin=input)
            self.folder.started(agent.pid)
            if self.signal:
                agent.send_signal(self.signal)
            watch = (agent.pid, self.follower, lambda: agent.returncode is None)
            threading.Thread(target=proof.watch, args=watch, daemon=True).start()
            self._code = agent.wait()
            self.folder.exited(self._code)
            loaded = proof.checked_in()
        if self._stand_in:
            self._stand_in.close()
        self._take_last_word()
        self._code = 0 if proof.ended_agent else self._code
        self._absence = "the run never reached heeler's daemon" if loaded else proof.absence
        return self.follower.attached, loaded

    def _signalled(self, number: int, _: object) -> None:
        self.signal = self.signal or signal.Signals(number)
        if self._agent:
            self._agent.send_signal(number)
        if self._stand_in:
            self._stand_in.wake()

    def _take_last_word(self) -> None:
        summary, self._seen_to_end = self.follower.last_word()
        self.summary = summary or self.summary

    @property
    def _is_settled(self) -> bool:
        return self.summary is not None and unattached(self.summary)["state"] != "lost"

    def _how_it_ended(self, reached: bool) -> Ended | None:
        """None if there is nothing for a stand-in to do."""
        summary, recipe = self.summary, self.recipe
        # A missing socket means that the daemon was stopped, which a running agent respects.
        if not (summary and summary["reopenable"] and paths.socket_file().exists()):
            return None
        if not reached and self._stand_in:
            said = self.folder.printed().strip().rpartition("\n")[2]
            failure = f"{recipe.agent} exited with {self._code} before it took up the session"
            failure += f": {said}" if said else f" ({self._absence})"
            return Ended(unstarted=self.is_unstarted, failure=failure)
        killed = self.was_killed(self._code)
        goes_on = recipe.revive or recipe.detached or (summary["until"] and not killed)
        return Ended(killed, recipe.revive) if goes_on and not self._is_settled else None

    # While there is none.

    def _conversation(self) -> Conversation:
        if self.is_unstarted or not (summary := self.summary):
            return Conversation(self.recipe.run, self.recipe.cwd, self._arguments)
        return Conversation(
            summary["id"],
            summary["cwd"],
            self._arguments,
            model_named(summary["model"]),
            summary["mode"],
            self.recipe.headless,
        )

    def _reopening(self, conversation: Conversation, text: str) -> Reopening:
        from supervisor.runs import leftovers

        if self._obstacle:
            raise Problem(self._obstacle)
        if not Path(conversation.cwd).is_dir():
            raise Problem(f"its folder {conversation.cwd} has gone")
        self.host.executable()
        if self.is_unstarted:
            return Reopening(self._arguments)
        if pid := self.folder.agent:
            raise Problem(f"its agent is still running (pid {pid})")
        if pid := leftovers.opened_elsewhere(conversation, self.host, self.folder.exited_at):
            raise Problem(f"another {self.host.name} may have the session open (pid {pid})")
        # A detached keeper starts in /, and the first start's words may hold relative paths.
        try:
            os.chdir(self.recipe.cwd)
        except OSError as error:
            raise Problem(f"its folder {self.recipe.cwd} can't be used: {error.strerror}") from None
        return self.host.reopening(conversation, text)

    def _prepare(self, reopening: Reopening, words: str) -> Start:
        os.environ.clear()
        os.environ.update(self._variables)
        os.chdir(self.recipe.cwd)
        receipt = self.folder.receipt if self.is_unstarted else None
        if receipt:
            receipt.unlink(missing_ok=True)
        prepared = opening.prepare(self.host, reopening.arguments, receipt)
        if not (prepared.proof and prepared.launch.headless):
            raise Problem("the command would not start a headless session")
        input = reopening.input.encode()
        if self.is_unstarted and self.folder.input.exists():
            input = self.folder.input.read_bytes()
        return Start(prepared, input, words)

    # The end.

    def _finish(self) -> int:
        summary, code = self.summary, self._code
        if summary:
            if self.signal == signal.SIGINT:  # the human's own Ctrl-C is nothing to tell them about
                with suppress(Problem), control.connect() as daemon:
                    daemon.call("order", {"session": summary["id"], "command": {"name": "dismiss"}})
            ending = leftover(summary, seen_to_end=self._seen_to_end)
            if self.host.remembers_errors and summary["nudges"] and code == 1 and not ending:
                code = 0
            for title in summary["dropped"]:
                say(f"a new plan dropped this open item: {title}")
        else:
            ending = unsupervised(self._absence)
        if code < 0:
            return 128 - code
        if ending is None or (code and not ending.explains_failure):
            return code
        say(f"exit {ending.code}: {ending.reason}")
        return ending.code


def say(text: str) -> None:
    with suppress(OSError):  # the terminal may have closed
        print(f"heeler: {one_line(text)}", file=sys.stderr, flush=True)


def _drop(words: str, stand_in: "StandIn") -> None:
    if words:
        stand_in.report(Dropped(words, "the agent could not be reopened"))
