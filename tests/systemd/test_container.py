"""The recipe of docs/containers.md: the real pi and the daemon share only the socket's folder."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.home import HEELER
from tests.harness.pi import Rpc
from tests.harness.steps import bash, call, plan, say, update, verdict
from tests.systemd.manager import PROJECT

UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")
HIDE = 'while [ "$1" != -- ]; do mount -n -t tmpfs none "$1"; shift; done; shift; exec "$@"'
MOUNT = 'mount -n --bind -o ro "$1" "$2"; shift 2; exec "$@"'
# As `podman run --userns=keep-id:uid=1234` maps the user.
AS_ANOTHER_ID = ("unshare", "--user", "--map-user=1234", "--map-group=1234")


def hiding(*folders):
    return ("sh", "-ec", HIDE, "sh", *folders, "--")


@pytest.fixture
def namespaces(home):
    try:
        refusal = home.run(*UNSHARE, *hiding(home.project), *AS_ANOTHER_ID, "true").stderr
    except FileNotFoundError:
        refusal = "unshare is not installed"
    if refusal:
        pytest.skip(f"no user namespaces: {refusal}")


def test_pi_in_a_container_is_supervised_through_a_restart(namespaces, pi, model, home):
    pi.skill("review", "THE SKILL'S BODY")
    home.heeler("install", "pi")
    home.socket, mounted = home.path / "run/heeler/heeler.sock", home.path / "mounted"
    mounted.mkdir()

    def serve():
        blind = (*UNSHARE, *hiding(home.project, home.path / ".pi"))
        return home.serve(*blind, HEELER, "serve", env={"HEELER_SOCKET": str(home.socket)})

    daemon = serve()
    for folder in (home.project, home.path / ".pi"):
        assert list(Path(f"/proc/{daemon.pid}/root{folder}").iterdir()) == []
    container = (
        *(*UNSHARE, "sh", "-ec", MOUNT, "sh", home.socket.parent, mounted),
        *hiding(sys.prefix, PROJECT, home.path / "run", home.journal.parent),
        *AS_ANOTHER_ID,
    )
    env = {"HEELER_SOCKET": str(mounted / "heeler.sock"), "HEELER_AUTOSTART": "0"}
    rpc = Rpc(home.start(*container, "pi", "--mode", "rpc", env=env, stdin=subprocess.PIPE))
    model.script(
        call(bash("touch early")),
        call(plan(skills=["review"]), bash(f"id -u > seen; ls -d {HEELER} >> seen")),
        say("The file is written. Now I'll run the tests."),
        call(bash("touch nudged"), update(1)),
        say("Done. All tests pass."),
    )
    model.judge(verdict("stalled"))
    rpc.ask("prompt", message="go")
    rpc.wait_for(2, type="agent_settled")
    assert sorted(path.name for path in home.project.iterdir()) == ["nudged", "seen"]
    assert (home.project / "seen").read_text() == "1234\n"
    assert "THE SKILL'S BODY" in model.requests[2].text

    home.heeler("stop", env={"HEELER_SOCKET": str(home.socket)})
    serve()
    home.wait_for_session(attached=True)
