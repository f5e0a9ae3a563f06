"""Configuration, bad surroundings, doctor and the demo."""

import json
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from supervisor.config.options import parse_until
from tests.harness.steps import verdict


def settings(home, *arguments, **options):
    found = json.loads(home.heeler("config", "--json", *arguments, **options).stdout)
    return {key: tuple(entry.values()) for key, entry in found["settings"].items()}, found[
        "problems"
    ]


def test_later_sources_win_and_a_worktree_belongs_to_its_repository(home):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@t.test", "-C", str(home.project)]
    for command in (
        "init -q",
        "commit -q --allow-empty -m start",
        f"worktree add -q {home.path}/tree",
    ):
        subprocess.run([*git, *command.split()], check=True)
    legacy = {"continueText": "go on", "maxConsecutive": 1, "judge": {"timeoutMs": 1500}}
    home.write(".pi/agent/pi-unstall.json", legacy)
    path = home.configure("""
        unstall = { max_consecutive = 2, max_per_prompt = 2, shadow = true }
        agent.pi.unstall = { max_per_prompt = 3, notify = false }
        project."~/my project" = { unstall.notify = true, check.command = "make" }
    """)
    values, problems = settings(home, cwd=home.path / "tree", env={"HEELER_SHADOW": "off"})
    assert problems == []
    assert values["gate.when"] == ("always", "default")
    assert values["judge.timeout_seconds"][0] == 1.5
    assert values["unstall.max_consecutive"] == (2, str(path))
    assert values["unstall.max_per_prompt"] == (3, f"{path} [agent.pi]")
    assert values["unstall.notify"] == (True, f'{path} [project."~/my project"]')
    assert values["unstall.shadow"] == (False, "HEELER_SHADOW")
    values, _ = settings(home, "--agent", "other", cwd=home.path)
    assert (values["unstall.continue_text"][0], values["check.command"][0]) == ("continue", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_bad_values_and_unknown_keys_are_reported_and_the_rest_applies(home, encoding):
    text = '[unstall]\r\ncontinue_text = "继续"\r\nmax_consecutive = -1\r\nmax_per_promt = 5\r\n'
    path = home.configure(text.encode(encoding))
    values, problems = settings(home)
    assert (values["unstall.continue_text"][0], values["unstall.max_consecutive"][0]) == ("继续", 3)
    assert [problem.startswith(f"{path}: ") for problem in problems] == [True, True]
    assert "unstall.max_consecutive" in problems[0]
    assert "did you mean unstall.max_per_prompt?" in problems[1]


def test_a_whole_number_in_json_may_have_a_point(home):
    home.write(".pi/agent/pi-unstall.json", {"maxConsecutive": 5.0})
    values, problems = settings(home)
    assert (values["unstall.max_consecutive"][0], problems) == (5, [])


def test_a_file_in_a_legacy_encoding_is_never_misread_in_silence(home):
    home.write(".pi/agent/pi-unstall.json", '{"continueText": "très bien"}'.encode("cp1252"))
    home.configure('[unstall]\ncontinue_text = "très bien"'.encode("cp1252"))
    _, (json_problem, toml_problem) = settings(home)
    assert "continueText is garbled; save the file as UTF-8" in json_problem
    assert "line 2 is not UTF-8; save the file as UTF-8" in toml_problem


def test_an_edit_applies_at_the_next_decision_and_a_broken_file_keeps_its_values(home, connect):
    home.serve()
    wire = connect().attach()
    home.write(".config/heeler/judge.md", "MY PROMPT")
    home.configure('unstall.continue_text = "onward"\njudge.prompt_file = "judge.md"')
    wire.stop()
    home.configure("[unstall")
    wire.stop(reason="length")
    assert [nudge["text"].split()[0] for nudge in wire.got("send")] == ["onward", "onward"]
    assert any("last good values" in notice["text"] for notice in wire.got("notice"))
    wire.stop("Now I'll fix it:")
    assert wire.wait_for("complete")["system"] == "MY PROMPT"


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["run", "pi"], {"PATH": "/nowhere"}, "pi is not on PATH"),
        (["run", "pi"], {}, "needs Node 22.19"),
        (["run", "pi"], {"HEELER_SOCKET": "/tmp/" + "x" * 200}, "socket path is over"),
        (["serve"], {"HEELER_SOCKET": "/tmp/" + "x" * 200}, "socket path is over"),
        (["serve"], {"HEELER_SOCKET": "/dev/null/heeler.sock"}, "Not a directory"),
        (["run", "--wait", "soon", "pi"], {}, "not a duration"),
        (["run", "--until", "25:00", "pi"], {}, "not a time"),
        (["install", "pi", "--replace"], {}, "settings.json, so nothing was changed"),
    ],
)
def test_bad_surroundings_get_one_clear_line(home, arguments, env, cause):
    home.write("bin/pi", "#!/usr/bin/env node\n").chmod(0o755)
    home.write("bin/node", "#!/bin/sh\necho v20.1.0\n").chmod(0o755)
    home.write(".pi/agent/settings.json", "{oops")
    home.add_to_path(home.path / "bin")
    result = home.heeler(*arguments, env=env)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
    assert not (home.path / ".pi/agent/extensions").exists()


@pytest.mark.parametrize(("evening", "hours"), [("2030-03-30T22:00Z", 7), ("2030-10-26T21:00Z", 9)])
@pytest.mark.parametrize("zone", ["Europe/Berlin", ""], ids=["the agent's", "the machine's"])
def test_until_holds_across_a_change_of_daylight_saving_time(home, evening, hours, zone):
    started = datetime.fromisoformat(evening).timestamp()
    morning = f"{datetime.fromisoformat(evening).date() + timedelta(days=1)}T07:00"
    ask = f"""
from supervisor.config.options import parse_until
for text in "07:00", "{morning}":
    print((parse_until(text, {started}, "{zone}") - {started}) / 3600)"""
    machine = {"TZ": "UTC" if zone else "CET-1CEST,M3.5.0,M10.5.0/3"}
    assert home.run(sys.executable, "-c", ask, env=machine).stdout.split() == [f"{hours}.0"] * 2


def test_until_is_the_next_such_time_in_the_agents_zone():
    berlin_at_23 = 1_893_535_200  # 2030-01-01 23:00 +01:00
    assert parse_until("07:00", berlin_at_23, "Europe/Berlin") == berlin_at_23 + 8 * 3600
    assert parse_until("23:30", berlin_at_23, "Europe/Berlin") == berlin_at_23 + 1800


def test_doctor_passes_a_sound_setup_and_gives_a_fix_for_each_fault(pi, model, home):
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"')
    home.heeler("install", "pi")
    model.judge(verdict("finished"))
    assert home.heeler("doctor").returncode == 0
    home.configure(f'typo = 1\n[judge]\nurl = "{model.url}"\nmodel = "j"')
    home.write(".pi/agent/extensions/heeler/pi/cache.mjs", "// an older version")
    home.write(home.journal, "garbage" * 100)
    home.write(home.socket, "")
    result = home.heeler("doctor", "--json")
    faults = {c["check"]: c["fix"] for c in json.loads(result.stdout)["checks"] if not c["ok"]}
    assert (result.returncode, faults.keys()) == (1, {"socket", "journal", "config", "judge", "pi"})
    assert faults["pi"] == "heeler install pi"


def test_the_demo_tells_the_whole_story_and_leaves_nothing_behind(home):
    home.configure("[gate]\nenabled = false")
    story = home.heeler("demo").stdout
    steps = ("is a script", "blocked:", "Plan accepted", "(stops)", "nudge: continue")
    steps += ("(is killed)", "reopens the session", "no nudge")
    positions = [story.index(step) for step in steps]
    assert positions == sorted(positions)
    assert not home.socket.parent.exists()
