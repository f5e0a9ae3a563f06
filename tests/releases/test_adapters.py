"""An adapter that a release installed goes on working with today's daemon."""

import io
import subprocess
import tarfile
from pathlib import Path

from tests.harness.home import HEELER
from tests.harness.installs import unavailable
from tests.harness.steps import bash, call, plan, say, update

RELEASE = "8438aae"


def test_pi_with_the_released_adapter_is_gated_nudged_and_checked(pi, model, home):
    command = ["git", "-C", Path(__file__).parents[2], "archive", f"{RELEASE}:supervisor/hosts"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        unavailable("this checkout has no history")
    folder = home.path / ".pi/agent/extensions/heeler"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    home.write(folder / "package.json", {"pi": {"extensions": ["./pi/heeler.mjs"]}})
    home.write(folder / "command.txt", HEELER)
    model.script(call(bash("touch gated")), call(plan()), say(""))
    model.script(call(bash("touch ran"), update(1)), say("Done. All tests pass."))
    pi.plain(env={"HEELER_CHECK": "ls ran"})
    assert [path.name for path in home.project.iterdir()] == ["ran"]
    session = home.wait_for_session(exited=True)
    assert (session["state"], session["nudges"]) == ("verified", 1)

    home.heeler("install", "pi")
    assert not list(folder.glob("javascript/*"))
