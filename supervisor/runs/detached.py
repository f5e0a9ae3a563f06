"""A keeper that has no terminal: for `--detach`, for an answer, and after a restart."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from actors.fleet.attention import needs_human
from actors.messages.effects import Reply
from actors.messages.events import Ended
from actors.standing.exit_codes import leftover
from actors.standing.summary import Summary, unattached
from supervisor import paths
from supervisor.config.file import ConfigFile
from supervisor.journal import reader
from supervisor.problem import Problem
from supervisor.runs import environment
from supervisor.runs.folder import Folder
from supervisor.runs.keeper import Keeper
from supervisor.runs.spawn import Errand
from supervisor.runs.stand_in import StandIn

TEND_SECONDS = 1
# Each runs `cat`, and so lets the machine sleep again as soon as this process has gone.
KEEP_AWAKE = (
    ["caffeinate", "-i", "cat"]
    if sys.platform == "darwin"
    else [
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=heeler",
        "--why=An agent is at work",
        "cat",
    ]
)


def keep(run: str, errand: Errand) -> int:
    """Whoever started this process waits for one line, which says that the daemon has the run."""
    folder = Folder(run)
    try:
        if not folder.lock():
            raise Problem("its keeper is still at work; try again in a moment")
        recipe = folder.recipe()
    except (Problem, OSError) as problem:
        _answer(Reply(text=f"Nothing was sent: {problem}.", refused=True))
        return 1
    obstacle = environment.restore(recipe)
    if recipe.withheld and errand.arguments is None:
        obstacle = "it was given a key on its command line, which heeler does not store"
    keeper = Keeper(recipe, errand.arguments or recipe.arguments, dict(os.environ), obstacle)
    threading.Thread(target=_tend, args=(keeper,), daemon=True).start()
    code = _Watch(keeper, errand).keep()
    if keeper.is_over:
        folder.mark(is_open=False)
    _answer(Reply(text="Nothing was sent: heeler could not take the session over.", refused=True))
    return code


class _Watch:
    """The keeper's first turn as a stand-in, which follows no agent of its own."""

    def __init__(self, keeper: Keeper, errand: Errand) -> None:
        self._keeper, self._errand, self._folder = keeper, errand, keeper.folder
        self._ended = Ended()

    def keep(self) -> int:
        keeper, folder, command = self._keeper, self._folder, self._errand.command
        if folder.agent and not command:  # only its keeper was killed
            _answer(Reply())
            while folder.agent and not keeper.signal:
                time.sleep(TEND_SECONDS)
        keeper.summary = newest_session(folder.run, self._errand.session)
        if keeper.summary is None and folder.receipt.exists():
            folder.mark(is_open=False)  # it began, and the human has opened its session since
            return 0
        self._ended = self._how_it_stands()
        return keeper.keep(keeper.stand_in(self._ended, self._attached, self._go_on))

    def _how_it_stands(self) -> Ended:
        keeper, recipe, by_hand = self._keeper, self._keeper.recipe, bool(self._errand.command)
        if not keeper.is_unstarted:
            killed = keeper.was_killed(self._folder.exit_code)
            return Ended(killed, recipe.revive and not by_hand, by_hand=by_hand)
        if by_hand:
            return Ended(unstarted=True, by_hand=True)
        if self._folder.receipt.exists():
            return Ended(unstarted=True, failure="its agent began unseen, and may have done work")
        return Ended(unstarted=True, after=recipe.after[1] if recipe.after else "")

    def _attached(self, stand_in: StandIn) -> None:
        if self._keeper.recipe.detached and not self._folder.is_open:
            self._folder.mark(is_open=True)
        reply = stand_in.report(command) if (command := self._errand.command) else Reply()
        _answer(reply or Reply(text="The daemon did not answer.", refused=True))

    def _go_on(self, stand_in: StandIn) -> bool:
        after = self._keeper.recipe.after
        if after and self._ended.after and _has_ended(Folder(after[0])):
            self._ended = replace(self._ended, after="", failure=_shortfall(*after))
            stand_in.report(self._ended)
        return True


def newest_session(run: str, id: str = "") -> Summary | None:
    found = [s for s in reader.called(paths.journal_file(), id or run) if s["run"] == run]
    return max(map(unattached, found), key=lambda summary: summary["updated"], default=None)


def _has_ended(folder: Folder) -> bool:
    """An agent that outlives its keeper may finish, with nobody left to say so."""
    if folder.keeper or folder.agent:
        return False
    summary = newest_session(folder.run)
    return not folder.is_open or (summary is not None and summary["state"] != "lost")


def _shortfall(run: str, name: str) -> str:
    """Why the run that another waits for has not succeeded. Empty if it has."""
    summary = newest_session(run)
    ending = summary and leftover(summary, seen_to_end=True)
    if summary and not ending:
        return ""
    return f"it was to follow {name}, which did not succeed" + (
        f": {ending.reason}" if ending else ""
    )


def _answer(reply: Reply) -> None:
    """Only the first is heard. From then on, standard output goes where standard error does."""
    if not os.path.sameopenfile(1, 2):
        with suppress(OSError):
            os.write(1, msgspec.json.encode(reply) + b"\n")
        os.dup2(2, 1)


def _tend(keeper: Keeper) -> None:
    """Bounds the output, and keeps the machine awake unless the run waits for the human."""
    config, variables = ConfigFile(paths.config_file()), environment.without_a_run(os.environ)
    inhibitor: subprocess.Popen[bytes] | None = None
    while True:
        keeper.folder.trim_output()
        summary = keeper.follower.latest
        wanted = config.daemon_settings().queue.keep_awake and not (
            summary and summary["state"] == "needs_you" and needs_human(summary)
        )
        if wanted and not inhibitor:
            with suppress(OSError):
                inhibitor = subprocess.Popen(
                    KEEP_AWAKE,
                    env=variables,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
        elif inhibitor and not wanted:
            inhibitor.communicate()
            inhibitor = None
        time.sleep(TEND_SECONDS)
