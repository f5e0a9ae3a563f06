"""Whether the plugin has loaded is known, in both versions and across an upgrade of either side."""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.harness import installs
from tests.harness.opencode import CONFIG
from tests.harness.steps import bash, call, plan, say, update
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

DONE = say("Done. All tests pass.")
RELEASE = "8438aae"
APPROVAL = ["--approval", "ask"]


def install_the_release(home):
    """The files that heeler 0.1.0 installed, which only OpenCode 1 can load."""
    command = [
        "git",
        "-C",
        Path(__file__).parent.parent.parent,
        "archive",
        f"{RELEASE}:supervisor/hosts",
    ]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        installs.unavailable("this checkout has no history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for file in map(Path, files.getnames()):
            code = file.suffix == ".mjs" and file.parent.name in ("javascript", "opencode")
            if code or (file.suffix == ".json" and not file.parent.name):
                home.write(f"{CONFIG}/heeler/{file}", files.extractfile(str(file)).read())
    home.write(f"{CONFIG}/heeler/command.txt", "heeler\n")
    loader = 'export { default } from "./../heeler/opencode/heeler.mjs";\n'
    home.write(f"{CONFIG}/plugins/heeler.js", loader)
    home.write(f"{CONFIG}/tui.jsonc", {"plugin": ["./heeler/opencode/keyboard.mjs"]})


def left_in_config(home):
    return sorted(path.name for path in (home.path / CONFIG).iterdir())


def test_the_last_releases_install_is_called_stale_and_does_no_harm(either, model, home):
    install_the_release(home)
    doctor = home.heeler("doctor")
    assert (doctor.returncode, "heeler install opencode" in doctor.stdout) == (1, True)
    model.script(call(bash("touch gated")), call(plan(), update(1)), DONE)
    assert either.headless().returncode == 0
    assert not (home.project / "gated").exists()
    assert home.heeler("uninstall", "opencode").returncode == 0
    assert not {"heeler", "plugins", "tui.jsonc"} & {*left_in_config(home)}


def test_an_install_that_version_two_has_migrated_reports_keys_once(two, model, home):
    home.write(f"{CONFIG}/tui.jsonc", "// mine\n{}")
    assert home.heeler("install", "opencode").returncode == 0
    model.script(say(""), say("Shall I go on?"))
    terminal = two.ready(two.open_terminal("opencode", "--standalone"))
    terminal.submit("first task")
    home.wait_for_session(need="question")
    assert "fail" not in terminal.screen().lower()
    assert "keyboard.mjs" in (home.path / CONFIG / "cli.json").read_text()
    assert home.heeler("uninstall", "opencode").returncode == 0
    assert "keyboard.mjs" not in (home.path / CONFIG / "cli.json").read_text()


def test_a_tui_checks_in_without_a_prompt(either, home):
    receipt = home.path / "receipt"
    assert home.heeler("install", "opencode").returncode == 0
    options = ["--standalone"] * either.is_two
    either.open_terminal("env", f"HEELER_RECEIPT={receipt}", "opencode", *options)
    wait_until(receipt.exists)


@pytest.mark.parametrize(("flags", "env"), [(["--pure"], {}), ([], {"OPENCODE_PURE": "1"})])
def test_pure_mode_is_named_and_never_runs_unapproved(opencode, model, home, flags, env):
    model.script(DONE)
    result = home.heeler("run", "opencode", "run", "go", *flags, env=env)
    assert (result.returncode, "pure" in result.stderr.lower()) == (15, True)
    result = home.heeler("run", *APPROVAL, "opencode", "run", "go", *flags, env=env)
    assert (result.returncode, len(model.requests)) == (15, 1)


def test_doctor_names_a_setting_that_removes_the_plugin(two, model, home):
    two.settings(plugins=["-heeler"])
    assert home.heeler("install", "opencode").returncode == 0
    model.script(DONE)
    two.plain()
    assert "plan" not in model.requests[0].tools
    assert '"-heeler" in' in home.heeler("doctor").stdout
    model.script(DONE)
    two.headless()
    assert "plan" in model.requests[1].tools


def test_a_run_that_needs_approval_does_not_start_if_the_plugin_cannot_load(two, model, home):
    """Of two plugins with one id, OpenCode keeps the first."""
    home.write("my project/.opencode/plugins/mine.js", 'export default {id: "heeler", setup() {}};')
    result = two.headless(options=APPROVAL)
    assert (result.returncode, model.requests) == (15, [])
