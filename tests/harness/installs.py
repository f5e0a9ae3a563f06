"""Installs Node, ntfy and the real agents into a cache. As a script, it prints Node's folder."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from supervisor import hosts

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heeler-tests"
OLDEST_NODE = (22, 19)


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require(program):
    return shutil.which(program) or unavailable(f"{program} is not installed")


@functools.cache
def node_folder():
    if node := shutil.which("node"):
        version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        if tuple(map(int, re.findall(r"\d+", version)[:2])) >= OLDEST_NODE:
            return Path(node).parent
    return from_conda_forge("node", "nodejs>=22.19,<25")


def from_conda_forge(name, package):
    """The folder that holds the package's programs."""
    with installing(name) as (folder, needed):
        if needed:
            micromamba = shutil.which("micromamba") or unavailable(f"no micromamba for {package}")
            _run([micromamba, "create", "-y", "-p", folder, "-c", "conda-forge", package])
    return folder / "bin"


@functools.cache
def agent_folder(agent, version=None):
    """The folder that holds the agent's command: by default, the newest of its first series."""
    host = hosts.load(agent)
    version = version or host.series[0].newest
    return npm_folder(f"{agent}-{version}", f"{host.series_of(version).package}@{version}")


def npm_folder(name, package):
    path = f"{node_folder()}{os.pathsep}{os.environ['PATH']}"
    with installing(name) as (folder, needed):
        if needed:
            _run(["npm", "install", "--prefix", folder, package], env=os.environ | {"PATH": path})
    return folder / "node_modules" / ".bin"


@contextmanager
def installing(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    folder, done = CACHE / name, CACHE / f"{name}.done"
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
        yield folder, not done.exists()
        done.touch()


def _run(command, **options):
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, **options)
    except (OSError, subprocess.CalledProcessError) as error:
        unavailable(f"{command[0]} failed: {getattr(error, 'stderr', None) or error}"[-600:])


if __name__ == "__main__":
    print(node_folder())
