"""heeler knows which version it is dealing with, and whether its adapter has loaded."""

import importlib
import json

import pytest

from supervisor import hosts
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, plan, say, update
from tests.harness.waiting import wait_until

SERIES = [(name, series) for name in hosts.NAMES for series in hosts.load(name).series]
PRINTED_CALL = '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>'


@pytest.mark.long
@pytest.mark.parametrize(("name", "oldest"), [(name, series.oldest) for name, series in SERIES])
def test_the_gate_and_a_nudge_work_on_the_oldest_version(home, model, name, oldest):
    driver = getattr(importlib.import_module(f"tests.harness.{name}"), name.capitalize())
    agent = driver(home, model, version=oldest)
    model.script(call(bash("touch early")), call(plan()), say(PRINTED_CALL))
    model.script(call(bash("touch late")), call(update(1)), say("Done. All tests pass."))
    result = agent.headless()
    assert [path.name for path in home.project.glob("[!.]*")] == ["late"]
    assert "This message is automatic" in model.requests[3].text
    assert result.returncode == 0


def stand_in(home, name, version, body=""):
    """An agent that states a version and knows nothing of adapters."""
    script = f'[ "$1" = --version ] && echo >> ~/asked && echo "v{version}" && exit\n{body}'
    home.write(f"bin/{name}", f"#!/bin/sh\n{script}").chmod(0o755)
    home.add_to_path(home.path / "bin")


@pytest.mark.parametrize(("name", "series"), SERIES)
def test_too_old_is_one_line_with_the_upgrade_command_everywhere(home, name, series):
    old = f"{series.oldest.partition('.')[0]}.0.0" if ".0.0" not in series.oldest else "0.0.1"
    stand_in(home, name, old, "touch ~/started")
    for command, code in (("run", 15), ("install", 1)):
        result = home.heeler(command, name)
        assert (result.returncode, result.stderr.count("\n")) == (code, 1)
        assert f"{name} {old} is too old" in result.stderr
        assert f"npm install -g {series.package}@latest" in result.stderr
    checks = json.loads(home.heeler("doctor", "--json").stdout)["checks"]
    assert [check["fix"] for check in checks if not check["ok"]] == [series.command]
    assert not (home.path / "started").exists()


def test_a_newer_version_runs_and_is_asked_once_until_it_changes(home):
    stand_in(home, "pi", "99.0.0", "echo ran")
    assert [home.heeler("run", "pi", "-p", "go").stdout for _ in range(3)] == ["ran\n"] * 3
    assert (home.path / "asked").read_text() == "\n"
    stand_in(home, "pi", "0.0.1")
    assert "too old" in home.heeler("run", "pi", "-p", "go").stderr


def test_an_upgrade_behind_a_shim_is_noticed_at_once(home):
    stand_in(home, "pi", "$(cat ~/version)", "echo ran")
    for version, printed in (("0.0.1", ""), ("99.0.0", "ran\n")):
        home.write("version", version)
        assert home.heeler("run", "pi", "-p", "go").stdout == printed


@pytest.mark.parametrize(("own", "code"), [(0, 15), (3, 3)])
def test_a_run_that_no_adapter_joined_is_no_success(home, own, code):
    stand_in(home, "pi", "99.0.0", f"exit {own}")
    result = home.heeler("run", "pi", "-p", "go")
    assert result.returncode == code
    assert ("pi did not load heeler's adapter" in result.stderr) == (own == 0)


@pytest.mark.long
@pytest.mark.parametrize("approval", ["none", "ask"])
def test_in_a_tui_an_absent_adapter_is_announced_and_approval_ends_the_agent(
    home, open_terminal, approval
):
    stand_in(home, "pi", "99.0.0", "echo ready; exec cat")
    command = f"{HEELER} run --approval {approval} pi; echo ended; cat"
    terminal = open_terminal("sh", "-c", command)
    terminal.wait_for("pi did not load heeler's adapter")
    assert ("ended" in terminal.screen()) == (approval == "ask")


def test_a_tui_that_exits_without_the_adapter_says_so(home, open_terminal):
    stand_in(home, "pi", "99.0.0")
    open_terminal("sh", "-c", f"{HEELER} run pi; cat").wait_for("did not load heeler's adapter")


def test_a_tui_that_loads_the_adapter_leaves_no_watcher_or_receipt(pi, home):
    home.env["TMPDIR"] = str(home.write("tmp/keep", "").parent)
    terminal = pi.tui()
    wait_until(lambda: not list(home.path.glob("tmp/heeler-run-*")))
    assert "did not load" not in terminal.screen()


def test_doctor_says_when_an_installed_agent_last_attached(pi, model, home):
    home.heeler("install", "pi")
    assert "not yet attached" in home.heeler("doctor").stdout
    pi.plain()
    assert "last attached" in home.heeler("doctor").stdout
    assert "HEELER=off" in home.heeler("doctor", env={"HEELER": "off"}).stdout
