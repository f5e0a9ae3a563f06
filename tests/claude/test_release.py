"""The mod that version 0.1.0 installed starts today's adapter."""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.harness import installs
from tests.harness.claude import ASKS, DONE, NUDGE, STALLS, usage_limit
from tests.harness.home import HEELER
from tests.harness.steps import bash, call, plan, update

pytestmark = pytest.mark.long

RELEASE = "8438aae"
PLUGIN = ".claude/skills/heeler"


@pytest.fixture(autouse=True)
def released_mod(home):
    command = ["git", "archive", f"{RELEASE}:supervisor/hosts", "claude/*.mjs", "detached.json"]
    archive = subprocess.run(command, capture_output=True, cwd=Path(__file__).parents[2])
    if archive.returncode:
        installs.unavailable("this checkout has no history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for file in filter(tarfile.TarInfo.isfile, files):
            home.write(f"{PLUGIN}/{file.name}", files.extractfile(file).read())
    home.write(f"{PLUGIN}/command.txt", f"{HEELER}\n")
    home.write(f"{PLUGIN}/hooks/hooks.json", {"modules": ["../claude/heeler.mjs"]})
    home.write(f"{PLUGIN}/.claude-plugin/plugin.json", {"name": "heeler", "version": "0.1.0"})


def test_it_gates_and_nudges_but_not_after_a_refusal(claude, model, home):
    model.script(call(bash("touch early")), call(plan()), STALLS, call(bash("mkdir no")), STALLS)
    claude.plain()
    assert [NUDGE in request.text for request in model.requests] == [False] * 3 + [True] * 2
    assert list(home.project.iterdir()) == []
    home.wait_for_session(need="permission")


def test_it_takes_a_reply_and_leaves_a_usage_limit_to_claude(claude, model, home):
    claude.subscribe()
    model.script(call(plan()), ASKS, call(update(1)), DONE, usage_limit(3600))
    terminal = claude.open_terminal("claude")
    terminal.wait_for("♻")
    terminal.submit("go")
    home.wait_for_session(need="question")
    home.heeler("reply", "my project", "keep them")
    assert home.wait_for_session(state="claimed")["undelivered"] == ""
    terminal.submit("more")
    home.wait_for_note("quiet", "usage-limit resume")
    assert home.notes("prompt") == ["go", "keep them", "more"]
