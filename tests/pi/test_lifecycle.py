"""Installing, starting the daemon, and pi carrying on without it."""

import json
import os
import signal

import pytest

from tests.harness.steps import bash, call, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
ASKS = say("Which colour do you want?")
NUDGE = "This message is automatic"
ORIENTATION = """export default (pi) => {
  for (const name of ["plan", "task_todo"]) pi.registerTool({
    name, label: name, description: "stand-in", parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: "THE STAND-IN" }] }) }); };"""
UNSTALL = 'export default (pi) => pi.registerCommand("unstall", { handler: async () => {} });'


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_run_changes_none_of_the_users_pi_files(pi, model, home):
    model.script(DONE, DONE)
    pi.plain()
    before = files(home.path / ".pi")
    pi.print("--no-session", "go")
    assert home.notes("prompt") == ["go"]
    assert files(home.path / ".pi") == before


def test_install_is_repeatable_loads_once_with_run_and_uninstalls_cleanly(pi, model, home):
    before = files(home.path / ".pi")
    assert "Installed" in home.heeler("install", "pi").stdout
    assert "Already" in home.heeler("install", "pi").stdout
    model.script(say(""), ASKS, DONE)
    assert pi.print("--no-session", "go").stderr.count("nudged") == 1
    assert model.requests[1].text.count("[plan first]") == 1
    pi.plain(env={"HEELER": "off"})
    assert "plan" not in model.requests[2].tools
    assert "Uninstalled" in home.heeler("uninstall", "pi").stdout
    assert "Not installed" in home.heeler("uninstall", "pi").stdout
    assert not (home.path / ".pi/agent/extensions/heeler").exists()
    assert files(home.path / ".pi").items() >= before.items()


def test_each_half_is_left_to_its_extension_until_replace_and_again_after_uninstall(
    pi, model, home
):
    home.write(".pi/agent/extensions/task-orientation.ts", ORIENTATION)
    package = home.write("packages/pi-unstall/extensions/index.js", UNSTALL).parent.parent
    settings = pi.settings(packages=[str(package)])
    original = json.loads(settings.read_text())
    model.script(call(bash("touch ran"), plan()), say(""))
    result = pi.print()
    assert "left to pi-task-orientation" in result.stderr
    assert "left to pi-unstall" in result.stderr
    assert (home.project / "ran").exists()
    assert "THE STAND-IN" in model.requests[-1].text
    assert len(model.requests) == 2

    for _ in range(2):
        assert home.heeler("install", "pi", "--replace").returncode == 0
    model.script(call(plan()), say(""), ASKS)
    assert "left to" not in pi.plain().stderr
    assert "Plan accepted" in model.requests[-1].text
    assert NUDGE in model.requests[-1].text
    home.heeler("uninstall", "pi")
    assert json.loads(settings.read_text()) == original


def test_a_session_of_pi_task_orientation_carries_on(pi, model, home):
    model.script(call(plan("first", "second")), ASKS, call(update(2)), ASKS)
    pi.print()
    entries = pi.entries()
    for details in filter(None, (entry.get("message", {}).get("details") for entry in entries)):
        del details["skippedRules"], details["loadedSkills"]
        assert details.keys() == {"todos", "nextId"}
        details["todos"][0]["title"] = "from the extension"
    pi.session_files()[0].write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    pi.print("--continue", "blue")
    assert 'Done: 1 · In progress: #1 "from the extension"' in model.requests[-1].texts[-1]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_pi_finishes_when_the_daemon_is_lost(pi, model, home, blow):
    daemon = home.serve()

    def strike(_request):
        daemon.send_signal(blow)
        return call(bash("touch ran"), plan())

    model.script(strike, DONE)
    result = pi.print(env={"HEELER_AUTOSTART": "0"})
    assert "[plan first]" in model.requests[0].text
    assert (result.returncode, result.stdout) == (15, f"{DONE.text}\n")
    assert result.stderr.count("detached") == 1
    assert (home.project / "ran").exists()


def test_an_autostarted_daemon_is_detached_comes_back_after_a_crash_and_stays_stopped(pi, home):
    rpc = pi.rpc()
    first = wait_until(home.daemon_pid)
    assert os.getsid(first) == first
    os.kill(first, signal.SIGKILL)
    wait_until(lambda: home.daemon_pid() not in (None, first))
    rpc.wait_for(2, method="setStatus", statusText="♻")
    home.heeler("stop")
    rpc.wait_for_footer("heeler detached")
    rpc.ask("new_session")
    rpc.prompt("go")
    assert rpc.quit() == 0
    assert (home.daemon_pid(), home.socket.exists()) == (None, False)


@pytest.fixture
def restartable(pi, home):
    """pi in rpc mode, and a function that keeps the daemon down while something happens."""
    daemons = [home.serve()]
    rpc = pi.rpc(env={"HEELER_AUTOSTART": "0"})

    def restart(in_the_gap=lambda: None):
        daemons[-1].kill()
        rpc.wait_for_footer("heeler detached")
        in_the_gap()
        daemons.append(home.serve())
        wait_until(lambda: rpc.footer != "heeler detached")

    return rpc, restart


def test_a_restart_mid_run_keeps_the_gate_the_list_and_the_counts(restartable, model, home):
    rpc, restart = restartable
    unplanned, planned = call(bash("touch gated"), held=True), say("", held=True)
    model.script(unplanned, call(plan("first")), say(""), planned, say(""), say(""))
    rpc.ask("prompt", message="go")
    for step in (unplanned, planned):
        assert step.arrived.wait(60)
        restart()
        step.release.set()
    assert home.wait_for_session(state="gave_up")["nudges"] == 3
    assert not (home.project / "gated").exists()
    assert '#1 "first"' in model.requests[-1].texts[-1]


def test_a_prompt_in_the_gap_leaves_the_gate_open_until_the_next(restartable, model, home):
    rpc, restart = restartable
    held = call(bash("touch ran"), held=True)
    model.script(held, ASKS, call(bash("touch gated")))
    restart(lambda: (rpc.ask("prompt", message="go"), model.wait_for(1)))
    held.release.set()
    rpc.wait_for(type="agent_settled")
    rpc.prompt("blue")
    assert [path.name for path in home.project.iterdir()] == ["ran"]


@pytest.mark.parametrize("escape", [False, True], ids=["stall", "escape"])
def test_a_stall_in_the_gap_is_nudged_but_an_escape_is_not(restartable, model, home, escape):
    rpc, restart = restartable
    model.script(call(plan()), held := say("", held=True))
    rpc.ask("prompt", message="go")
    assert held.arrived.wait(60)

    def end_the_run():
        rpc.ask("abort") if escape else held.release.set()
        rpc.wait_for(type="agent_settled")

    restart(end_the_run)
    rpc.wait_for_footer("♻ ⏸" if escape else "♻ 1/3")
    home.wait_for_session(state="idle" if escape else "needs_you")
    assert len(model.requests) == (2 if escape else 3)


def test_a_socket_that_belongs_to_another_user_is_not_used(pi, model, home):
    if os.getuid():
        pytest.skip("only root can give a file away")
    home.heeler("install", "pi")
    home.serve()
    os.chown(home.socket, 12345, -1)
    model.script(DONE)
    result = pi.plain()
    assert "belongs to another user" in result.stderr
    assert (result.returncode, home.sessions()) == (0, [])


def test_an_adapter_from_a_newer_version_is_refused_and_pi_runs_on(pi, model, home):
    home.heeler("install", "pi")
    source = home.path / ".pi/agent/extensions/heeler/kit/protocol.mjs"
    source.write_text(source.read_text().replace("PROTOCOL = 1", "PROTOCOL = 2"))
    model.script(call(bash("touch ran")), DONE)
    result = pi.plain()
    assert "upgrade heeler" in result.stderr
    assert (result.returncode, (home.project / "ran").exists()) == (0, True)


def test_two_pis_on_one_session_do_not_fight_over_it(pi, model, home):
    first = pi.rpc()
    first.prompt("go")
    second = pi.rpc("--continue")
    first.wait_for_footer("heeler detached")
    assert second.footer == "♻"
    first.prompt("mine again")
    second.wait_for_footer("heeler detached")
    assert home.notes("prompt")[0] == "go"
    home.wait_for_note("prompt", "mine again")
