"""heeler works the same when it is installed outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.installs import require, unavailable
from tests.harness.steps import bash, call, say

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    done = subprocess.run([require("uv"), *map(str, arguments)], capture_output=True, text=True)
    if "Failed to fetch" in done.stderr:
        unavailable("the package index can't be reached")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_beside_supervisord_both_work(pi, model, home, source):
    copy, environment = home.path / "source", home.path / "my venv"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "node_modules", "__pycache__"))
    if source == "wheel":
        uv("build", copy)
        [requirement] = (copy / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=t", "-c", "user.email=t@t.test"]
        for command in ("init -q", "add .", "commit -q -m source"):
            subprocess.run(["git", *identity, "-C", copy, *command.split()], check=True)
        requirement = f"git+{copy.as_uri()}"
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, "supervisor", requirement)
    shutil.rmtree(copy)
    # A project may have folders with the packages' names.
    for name in ("actors", "supervisor"):
        home.write(home.project / name / "__init__.py", "raise SystemExit('wrong package')")

    model.script(call(bash("touch gated")), say("Which one?"))
    assert home.run(environment / "bin/heeler", "run", "pi", "-p", "go").returncode == 10
    assert not (home.project / "gated").exists()
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"')
    assert "[ 1/40]" in home.run(environment / "bin/heeler", "classify", "--exam").stderr
    assert home.run(environment / "bin/supervisord", "--version").returncode == 0
    assert {path.name for path in environment.rglob("heeler.s*")} == {
        "heeler.socket",
        "heeler.service",
    }
