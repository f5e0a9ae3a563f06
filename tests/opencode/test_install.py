"""`heeler install opencode` and `heeler run opencode`, and the user's files."""

import json
import os

import pytest

from supervisor.hosts.opencode.host import HOST
from supervisor.hosts.opencode.tui_settings import PLUGIN
from supervisor.problem import Problem
from tests.harness.opencode import ONE, TWO

COMMENTED = '{\n  // my theme\n  "theme": "nord",\n}\n'
PLAIN = '{\n\t"plugin": [\n\t\t"mine"\n\t]\n}\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"XDG_CONFIG_HOME": str(tmp_path)})
    monkeypatch.setattr(HOST, "executable", lambda: "opencode")
    monkeypatch.setattr(HOST, "version", lambda: ONE)
    (tmp_path / "opencode/plugins").mkdir(parents=True)
    return tmp_path / "opencode"


def files(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("before", "changed"),
    [
        ({"opencode.jsonc": COMMENTED, "plugins/mine.js": ""}, "tui.jsonc"),
        ({"tui.json": COMMENTED}, "tui.jsonc"),
        ({"tui.jsonc": COMMENTED}, "tui.json"),
        ({"tui.jsonc": PLAIN}, "tui.jsonc"),
    ],
)
def test_installing_keeps_everything_else_and_uninstalling_undoes_it(folder, before, changed):
    write(folder, before)
    HOST.install(replace=False).apply()
    after = files(folder)
    assert HOST.installed()
    assert json.loads(after[changed])["plugin"][-1] == PLUGIN
    assert all(after[name] == text for name, text in before.items() if name != changed)
    assert HOST.install(replace=False).files == {}
    HOST.uninstall().apply()
    assert files(folder) == before


@pytest.mark.parametrize(
    "before",
    [
        {"tui.jsonc": "{", "tui.json": '{"plugin": 1}'},
        {"plugins/heeler.js": "// the user's own"},
        {"plugins/heeler-tui/tui.mjs": "// the user's own"},
    ],
)
def test_files_that_cannot_be_added_to_are_refused_and_kept(folder, before):
    write(folder, before)
    with pytest.raises(Problem, match="nothing was changed"):
        HOST.install(replace=False)
    HOST.uninstall().apply()
    assert files(folder) == before


def test_uninstalling_keeps_comments_that_were_added_since(folder):
    write(folder, {"tui.jsonc": f'// mine\n{{"plugin": ["{PLUGIN}", "b"]}}'})
    HOST.uninstall().apply()
    assert files(folder) == {"tui.jsonc": '// mine\n{"plugin": [ "b"]}'}


def test_a_run_adds_to_the_users_inline_config_or_says_why_it_cannot(folder):
    os.environ |= {"OPENCODE_CONFIG_CONTENT": '{"plugin": ["mine"]}', "OPENCODE_TUI_CONFIG": "mine"}
    (config,) = HOST.launch([]).environment.values()
    assert json.loads(config)["plugin"][:-1] == ["mine"]
    for bad in ("{", "[]", '{"plugin": "mine"}'):
        os.environ["OPENCODE_CONFIG_CONTENT"] = bad
        with pytest.raises(Problem, match="OPENCODE_CONFIG_CONTENT must be"):
            HOST.launch([])


@pytest.mark.parametrize(
    ("line", "headless"),
    [("--log-level INFO run go", True), ("run -i", False), ("run --attach=url go", True)],
)
def test_only_a_run_that_exits_by_itself_is_headless(folder, line, headless):
    assert HOST.launch(line.split()).headless == headless


@pytest.mark.parametrize(
    ("version", "line"),
    [
        *((ONE, line) for line in ("--help", "auth login", "models", "attach url")),
        *((TWO, line) for line in ("-v", "run -h", "service stop", "--server url")),
    ],
)
def test_a_command_that_starts_no_session_is_run_as_it_is(folder, monkeypatch, version, line):
    monkeypatch.setattr(HOST, "version", lambda: version)
    launch = HOST.launch(line.split())
    assert (launch.session, launch.environment) == (False, {})
    assert launch.command[1:] == line.split()


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("--prompt models", "--prompt models --standalone"),
        ("run -- --help", "run --standalone -- --help"),
        ("run --standalone go", "run --standalone go"),
        ("serve", "serve"),
    ],
)
def test_version_two_gets_a_server_of_its_own(folder, monkeypatch, line, wanted):
    monkeypatch.setattr(HOST, "version", lambda: TWO)
    assert HOST.launch(line.split()).command[1:] == wanted.split()


def test_uninstalling_removes_what_version_two_copied_from_the_tui_settings(folder):
    write(folder, {"cli.json": json.dumps({"plugins": [PLUGIN, "mine"]})})
    HOST.uninstall().apply()
    assert json.loads(files(folder)["cli.json"]) == {"plugins": ["mine"]}


@pytest.mark.parametrize("line", ["attach url", "run --attach url go", "--server=url"])
def test_approval_is_not_promised_for_another_servers_session(folder, line):
    os.environ["HEELER_APPROVAL"] = "ask"
    with pytest.raises(Problem, match="can't enforce"):
        HOST.launch(line.split())
