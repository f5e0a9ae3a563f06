"""Detached runs of the real pi, under a real user manager."""

import json
from contextlib import ExitStack, closing

import pytest

from tests.harness import installs
from tests.harness.ntfy import Ntfy
from tests.harness.steps import bash, call, say
from tests.harness.waiting import wait_until
from tests.systemd.manager import Manager

pytestmark = pytest.mark.long


def test_the_service_starts_at_boot_and_takes_a_run_up_outside_its_own_sandbox(pi, model, home):
    home.env.pop("NODE_COMPILE_CACHE")
    home.write(".profile", f"export PATH='{home.env['PATH']}' PI_OFFLINE=1\n")
    model.script(held := say("", held=True))
    model.script(call(bash("grep NoNewPrivs /proc/self/status")))
    model.script(say("Done. All tests pass."))
    with closing(Manager(home, reads=[installs.CACHE])) as manager:
        manager.systemctl("set-environment", "SHELL=/bin/sh")
        manager.heeler("service", "install", "--at-boot")
        assert manager.show("WantedBy") == "default.target"
        prompt = "Print $HOME and %h; twice"
        manager.heeler("run", "--detach", "--no-gate", "pi", "-p", prompt, cwd=home.path)
        held.arrived.wait()
        [run] = home.journal.parent.glob("runs/*")
        pids = [(run / name).read_text().strip() for name in ("lock", "agent")]
        manager.output("bash", "-c", f"kill -9 {' '.join(pids)} {manager.show('MainPID')}")

        def states():
            return [s["state"] for s in json.loads(manager.heeler("status", "--json"))["sessions"]]

        wait_until(lambda: len(model.requests) == 3, lambda: (manager.log, home.story()))
        wait_until(lambda: states() == ["claimed"], lambda: manager.log)
        assert "NoNewPrivs:\t0" in model.requests[2].text
        assert prompt in model.requests[2].text
        manager.heeler("service", "uninstall")
        assert not (manager.units / "default.target.wants").exists()


def test_a_tap_reopens_a_run_outside_the_services_sandbox(pi, model, home):
    home.env.pop("NODE_COMPILE_CACHE")
    home.write(".profile", f"export PATH='{home.env['PATH']}' PI_OFFLINE=1\n")
    model.script(say("Which file?\n\n1. $HOME/%h\n2. The other"))
    model.script(call(bash("grep NoNewPrivs /proc/self/status")), say("Done. All tests pass."))
    with ExitStack() as stack:
        ntfy = stack.enter_context(closing(Ntfy(home)))
        home.configure(ntfy.settings())
        manager = stack.enter_context(closing(Manager(home, reads=[installs.CACHE])))
        manager.systemctl("set-environment", "SHELL=/bin/sh")
        manager.heeler("service", "install")
        manager.heeler("run", "--detach", "--no-gate", "pi", "-p", "go", cwd=home.path)
        [run] = home.journal.parent.glob("runs/*")
        manager.expect_unit(f"heeler-reopen-{run.name}.service")
        ntfy.tap(ntfy.wait_for("Which file?"), "1. $HOME/%h")
        ntfy.wait_for("Reopened with")
        wait_until(lambda: len(model.requests) == 3, lambda: (manager.log, home.story()))
        assert "NoNewPrivs:\t0" in model.requests[2].text
        assert home.notes("prompt") == ["go", "1. $HOME/%h"]
