"""Every agent's install and uninstall makes all of its changes or none, as a shell would."""

import errno
import itertools
import os
import signal
import stat
from pathlib import Path

import pytest

from supervisor import hosts
from supervisor.hosts.install.changes import Changes
from supervisor.problem import Problem
from tests.harness.home import HEELER

# For each agent, the file of the user's that an install edits last.
SETTINGS = {
    "pi": (".pi/agent/settings.json", {"packages": ["npm:pi-unstall"]}),
    "codex": (".codex/hooks.json", {"description": "mine"}),
    "opencode": (".config/opencode/tui.jsonc", {"theme": "mine"}),
    "copilot": (".copilot/mcp-config.json", {"mcpServers": {"mine": {"command": "mine"}}}),
    "qwen": (".qwen/settings.json", {"ui": {"theme": "mine"}}),
}
VARIABLES = (
    "COPILOT_HOME",
    "QWEN_HOME",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "PI_CODING_AGENT_DIR",
    "XDG_CONFIG_HOME",
)


def tree(folder):
    """Each name's kind, mode and content."""
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@pytest.fixture
def here(home, monkeypatch):
    """The home, for installers that run in this process."""
    monkeypatch.setenv("HOME", str(home.path))
    monkeypatch.setenv("PATH", home.env["PATH"])
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    for name, content in SETTINGS.values():
        home.write(name, content)
    home.write(".codex/config.toml", 'model = "x"\n')
    return home


@pytest.fixture
def as_user(home):
    """Runs heeler without root's right to write everywhere."""
    prefix = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    if home.run("env", *prefix, "true").returncode:
        pytest.skip("root can't give up its rights here")
    return lambda *arguments: home.run(*prefix, HEELER, *arguments)


def fail_once(monkeypatch, after):
    """The disk is full for one call that needs space. Returns a list that then holds its name."""
    calls, failed = itertools.count(), []

    def wrap(owner, name):
        real = getattr(owner, name)

        def call(*arguments, **options):
            if next(calls) == after:
                failed.append(name)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, call)

    monkeypatch.setattr(os, "fsync", lambda _: None)  # thousands of real ones would be slow
    for owner, name in ((os, "fsync"), (Path, "mkdir"), (Path, "replace")):
        wrap(owner, name)
    return failed


@pytest.mark.parametrize("agent", hosts.NAMES)
def test_whichever_step_fails_every_file_is_as_it_was(here, monkeypatch, agent):
    host = hosts.load(agent)
    for plan, installed in ((lambda: host.install(replace=True), True), (host.uninstall, False)):
        before, changes = tree(here.path), plan()
        for step in itertools.count():
            with monkeypatch.context() as patch:
                failed = fail_once(patch, step)
                try:
                    changes.apply()
                except Problem as problem:
                    assert "nothing was changed: No space left" in str(problem)
                else:
                    break
            assert tree(here.path) == before
        assert (failed, host.installed()) == ([], installed)
        assert step >= len(changes.files)
        assert all(p in before or p in changes.files or p.is_dir() for p in tree(here.path))


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize("agent", SETTINGS)
def test_a_link_into_a_read_only_store_is_refused_whole(here, as_user, agent, installed):
    if installed:
        hosts.load(agent).install(replace=True).apply()
    link, stored = here.path / SETTINGS[agent][0], here.write("store/settings", "")
    link.replace(stored)
    link.symlink_to(stored)
    stored.chmod(0o444)
    stored.parent.chmod(0o555)
    before = tree(here.path)
    result = as_user(*("uninstall", agent) if installed else ("install", agent, "--replace"))
    after = tree(here.path)
    stored.parent.chmod(0o755)
    assert (result.returncode, after) == (1, before)
    assert f"{link} (which leads to {stored}), so nothing was changed" in result.stderr


def test_the_files_own_mode_decides_whether_it_may_be_written(here, as_user):
    hooks = here.path / ".codex/hooks.json"
    hooks.chmod(0o444)
    assert "Permission denied" in as_user("install", "codex").stderr
    hooks.chmod(0o644)
    hooks.parent.chmod(0o555)
    result = as_user("install", "codex")
    hooks.parent.chmod(0o755)
    assert (result.returncode, "heeler" in hooks.read_text()) == (0, True)


@pytest.mark.parametrize("umask", [0o077, 0o002], ids=oct)
def test_new_files_and_folders_follow_the_umask(here, umask):
    before, usual = tree(here.path), os.umask(umask)
    try:
        for agent in hosts.NAMES:
            hosts.load(agent).install(replace=False).apply()
    finally:
        os.umask(usual)
    modes = {mode for path, (mode, _) in tree(here.path).items() if path not in before}
    assert modes == {stat.S_IFREG | 0o666 & ~umask, stat.S_IFDIR | 0o777 & ~umask}


def write(*paths):
    changes = Changes()
    for path in paths:
        changes.write(path, "new")
    changes.apply()


def test_a_changed_file_keeps_its_mode_its_owner_and_its_links(home):
    private, linked, twin = (home.write(name, "old text") for name in ("private", "linked", "twin"))
    private.chmod(0o640)
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(private, *owner)
    (home.path / "link").symlink_to(linked)
    (home.path / "dangling").symlink_to("unborn")
    (home.path / "other name").hardlink_to(twin)
    write(private, home.path / "link", home.path / "dangling", home.path / "other name")
    assert {path.read_text() for path in (private, linked, twin, home.path / "unborn")} == {"new"}
    status = private.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o640, *owner)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "not a regular file"),
        (Path.mkdir, "not a regular file"),
        (lambda path: path.symlink_to(path), "Too many levels"),
        (lambda path: path.symlink_to("unmounted/file"), "No such file"),
    ],
)
def test_what_cannot_be_a_file_is_refused(home, make, cause):
    make(home.path / "odd")
    before = tree(home.path)
    with pytest.raises(Problem, match=cause):
        write(home.path / "new/first", home.path / "odd")
    assert tree(home.path) == before


def test_ctrl_c_waits_for_the_last_file(home, monkeypatch):
    replace = Path.replace

    def interrupted(*paths):
        signal.raise_signal(signal.SIGINT)
        return replace(*paths)

    monkeypatch.setattr(Path, "replace", interrupted)
    files = [home.project / "first", home.project / "second"]
    with pytest.raises(KeyboardInterrupt):
        write(*files)
    assert sorted(home.project.iterdir()) == files
