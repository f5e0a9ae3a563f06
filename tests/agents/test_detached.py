"""Detached runs of the real pi: the queue, worktrees, cancelling, and a restart of everything."""

import json
import os
import signal
import sys

import pytest

from tests.harness.steps import bash, call, say
from tests.harness.waiting import wait_until

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
LONG = pytest.mark.long


@pytest.fixture
def detach(pi, home):
    def detach(name, *options, prompt=None, **popen):
        command = "run", "--detach", "--no-gate", "--name", name, *options
        result = home.heeler(*command, "pi", "-p", prompt or f"task {name}", **popen)
        assert (result.returncode, result.stdout) == (0, f"{name}\n"), result.stderr

    return detach


def states(home):
    return {summary["name"]: summary["state"] for summary in home.sessions()}


def wait_for(home, **wanted):
    wait_until(lambda: states(home) == wanted, home.story)


def nothing_is_left(home):
    wait_until(lambda: not home.strays(), lambda: [p.cmdline() for p in home.strays()])


def power_cut(home):
    os.kill(daemon := home.daemon_pid(), signal.SIGSTOP)
    home.kill_strays()
    os.kill(daemon, signal.SIGKILL)
    wait_until(lambda: not home.daemon_pid())


def log_in_with(home, *variables):
    lines = [f"export {name}='{home.env[name]}'\n" for name in ("PATH", "PI_OFFLINE", *variables)]
    home.write(".profile", "echo Welcome\n" + "".join(lines))


def git(home, *arguments, **options):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    return home.run("git", *identity, *arguments, **options).stdout.strip()


def test_runs_take_turns_in_order_and_one_that_asks_frees_its_place(detach, model, home):
    home.configure("queue.max_running = 1")
    model.script(first := say(ASKS.text, held=True), call(bash("true")), DONE)
    model.script(call(bash("true")), DONE)
    detach("a")
    detach("b", prompt="$HOME; `id` task b", input="piped in")
    detach("c")
    first.arrived.wait()
    wait_for(home, a="working", b="queued", c="queued")
    first.release.set()
    wait_for(home, a="needs_you", b="claimed", c="claimed")
    assert [request.text.split("task ")[1][0] for request in model.requests] == [*"abbcc"]
    assert all(part in model.requests[1].text for part in ("$HOME; `id` task b", "piped in"))
    nothing_is_left(home)
    assert "All tests pass" in home.heeler("log", "--output", "c").stdout
    assert "waiting for a place" in home.heeler("log", "c").stdout


def test_a_run_follows_another_in_its_worktree_only_if_that_succeeded(detach, model, home):
    git(home, "init", "-q")
    git(home, "commit", "--allow-empty", "-m", "first")
    model.script(call(bash("touch parser")), DONE, call(bash("touch docs")), ASKS)
    detach("dates", "--worktree", "--check", "ls parser")
    detach("docs", "--after", "dates", cwd="/")
    detach("blog", "--after", "docs")
    wait_for(home, dates="verified", docs="needs_you", blog="needs_you")
    nothing_is_left(home)
    folder = home.wait_for_session(name="docs", branch="heeler/dates")["cwd"]
    assert git(home, "status", "--short", cwd=folder) == "?? docs\n?? parser"
    assert (git(home, "status", "--short"), len(model.requests)) == ("", 4)
    assert "docs, which did not succeed" in home.heeler("inbox").stdout
    again = home.heeler("run", "--detach", "--worktree", "--name", "dates", "pi", "-p", "go")
    assert (again.returncode, "in use" in again.stderr) == (1, True)
    model.script(call(bash("true")), DONE)
    assert home.heeler("resume", "blog").returncode == 0
    wait_for(home, dates="verified", docs="needs_you", blog="claimed")


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        (["--detach", "--worktree", "pi", "-p", "go"], "needs a git repository"),
        (["--detach", "pi", "--mode", "rpc"], "need a headless command"),
        (["--detach", "pi", "--version"], "starts no session"),
        (["--detach", "--after", "nobody", "pi", "-p", "go"], "no one run is called"),
        (["--after", "a", "pi", "-p", "go"], "goes with --detach"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(pi, home, arguments, refusal):
    result = home.heeler("run", *arguments)
    assert (bool(result.returncode), refusal in result.stderr) == (True, True), result.stderr
    assert (home.daemon_pid(), list(home.path.rglob("recipe.json"))) == (None, [])


@LONG
def test_cancel_ends_runs_and_their_tools_and_a_new_daemon_leaves_them(detach, model, home):
    home.configure("queue.max_running = 1")
    home.run("mkfifo", "pipe")
    model.script(call(bash("trap '' TERM; env -i setsid -w cat pipe")))
    detach("a")
    detach("b")
    taken = home.heeler("run", "--detach", "--name", "b", "pi", "-p", "go")
    assert (taken.returncode, "in use" in taken.stderr) == (1, True)
    with (home.project / "pipe").open("wb", buffering=0) as pipe:
        assert home.heeler("cancel", "--all").stdout == "a: Cancelled.\nb: Cancelled.\n"
        with pytest.raises(BrokenPipeError):
            pipe.write(b"to a tool that ran on")
    assert (states(home), home.strays()) == ({"a": "abandoned", "b": "abandoned"}, [])
    assert "Nothing needs you" in home.heeler("inbox").stdout
    assert (list(home.path.rglob("runs/*/open")), len(model.requests)) == ([], 1)


def test_after_a_power_cut_the_next_daemon_takes_up_every_run(detach, model, home):
    home.env["ACME_API_KEY"] = "a-key-of-no-known-shape"
    home.configure("queue.max_running = 1")
    log_in_with(home, "ACME_API_KEY")
    model.script(held := say("", held=True))
    model.script(*[call(bash("echo $ACME_API_KEY $OTHER_API_KEY | wc -c >> keys")), DONE] * 2)
    detach("a")
    detach("b")
    held.arrived.wait()
    power_cut(home)
    assert states(home) == {"a": "lost", "b": "lost"}
    stored = [path for path in home.journal.parent.rglob("*") if path.is_file()]
    assert [path for path in stored if b"no-known-shape" in path.read_bytes()] == []
    home.serve(env={"PATH": "/usr/bin:/bin", "ACME_API_KEY": "", "OTHER_API_KEY": "the daemon's"})
    wait_for(home, a="claimed", b="claimed")
    # Which goes first depends on how soon the first is back.
    assert "".join(r.text.split("task ")[1][0] for r in model.requests) in ("aaabb", "abbaa")
    assert (home.project / "keys").read_text().split() == ["24", "24"]
    nothing_is_left(home)


@LONG
@pytest.mark.parametrize(("machine", "state"), [("stopping", "claimed"), ("running", "lost")])
def test_sigterm_is_final_unless_the_machine_is_stopping(detach, model, home, machine, state):
    home.write("bin/systemctl", f"#!/bin/sh\necho {machine}\n").chmod(0o700)
    home.add_to_path(home.path / "bin")
    home.configure("queue.max_running = 1")
    log_in_with(home)
    model.script(held := say("", held=True), *[call(bash("true")), DONE] * 2)
    detach("a")
    detach("b")
    held.arrived.wait()
    for lock in home.path.rglob("runs/*/lock"):
        os.kill(int(lock.read_text()), signal.SIGTERM)
    nothing_is_left(home)
    home.heeler("stop")
    assert len(list(home.path.rglob("runs/*/open"))) == 2 * (state == "claimed")
    home.serve()
    wait_for(home, a=state, b=state)


@LONG
def test_a_run_follows_one_whose_agent_finished_without_its_keeper(detach, model, home):
    model.script(held := call(bash("true"), held=True), DONE, call(bash("true")), DONE)
    detach("a")
    [lock] = home.path.rglob("runs/*/lock")
    detach("b", "--after", "a")
    held.arrived.wait()
    os.kill(int(lock.read_text()), signal.SIGKILL)
    held.release.set()
    wait_for(home, a="claimed", b="claimed")


@LONG
def test_a_key_that_the_login_shell_lacks_is_in_the_inbox_and_resume_brings_it(detach, model, home):
    log_in_with(home)
    model.script(held := say("", held=True), call(bash("true")), DONE)
    detach("a", env={"ACME_API_KEY": "dummy"})
    held.arrived.wait()
    power_cut(home)
    home.serve()
    wait_for(home, a="needs_you")
    nothing_is_left(home)
    [entry] = json.loads(home.heeler("inbox", "--json").stdout)["entries"]
    assert "ACME_API_KEY" in entry["detail"]
    assert "ACME_API_KEY" in home.heeler("resume", "a").stderr
    nothing_is_left(home)
    assert home.heeler("resume", "a", env={"ACME_API_KEY": "dummy"}).returncode == 0
    wait_for(home, a="claimed")


@LONG
def test_an_agent_that_fails_to_start_is_in_the_inbox_with_its_last_words(pi, home):
    home.heeler("run", "--detach", "pi", "--no-such-option", "-p", "go")
    assert "no-such-option" in home.wait_for_session(state="needs_you")["detail"]
    nothing_is_left(home)


@LONG
@pytest.mark.parametrize("wanted", [True, False])
def test_the_machine_is_kept_awake_for_as_long_as_a_run_works(detach, model, home, wanted):
    home.configure(f"queue.keep_awake = {json.dumps(wanted)}")
    script = '#!/bin/sh\necho "$1" > ~/awake; cat; echo over >> ~/awake\n'
    for name in ("systemd-inhibit", "caffeinate"):
        home.write(f"bin/{name}", script).chmod(0o700)
    home.add_to_path(home.path / "bin")
    model.script(held := say(ASKS.text, held=True))
    detach("a")
    held.arrived.wait()
    assert [len(path.read_text().split()) for path in home.path.glob("awake")] == [1] * wanted
    held.release.set()
    nothing_is_left(home)
    assert [len(path.read_text().split()) for path in home.path.glob("awake")] == [2] * wanted


@LONG
def test_the_end_of_the_output_is_kept_and_no_more(home):
    code = """
from supervisor.runs.folder import Folder, Recipe
folder = Folder("r1")
folder.create(Recipe("r1", "pi", "/", [], {}))
with folder.open_output() as output:
    for line in range(60):
        output.write(b"%d " % line + b"x" * 100_000 + b"\\n")
        output.flush()
        folder.trim_output()
print(*(line.split()[0] for line in folder.printed().splitlines()[1:]))"""
    kept = [int(n) for n in home.run(sys.executable, "-c", code).stdout.split()]
    assert (kept, 10 <= len(kept) <= 21) == (list(range(kept[0], 60)), True)
