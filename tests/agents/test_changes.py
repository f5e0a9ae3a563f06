"""In every real agent, heeler says what a task changed, and that its tests were made to pass."""

import json

import pytest

from tests.agents.test_scenarios import DONE, agent  # noqa: F401
from tests.harness.steps import bash, call, plan, update
from tests.kit.test_looks import START, shell

pytestmark = pytest.mark.long


def test_an_edited_test_is_named_and_the_run_is_no_success(agent, model, home):  # noqa: F811
    base = shell(home, f"{START}; echo mine >> src/b; git rev-parse HEAD")
    if agent.name == "claude":
        home.write(
            ".claude/settings.json",
            {"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]}},
        )
    model.script(call(plan()), call(bash("echo 4 >> src/a")), call(update(1)), DONE)
    model.script(call(bash("echo passes >> tests/t")), DONE)
    result = agent.headless("Fix it", options=["--name", "fix", "--check", "grep passes tests/t"])
    assert result.returncode == 10, home.story()
    assert "passed, but tests were changed after the check failed: tests/t" in result.stderr

    why = json.loads(home.heeler("why", "fix", "--json").stdout)
    [task] = why["changes"]
    assert (why["need"], task["changed_tests"]) == ("changed_tests", ["tests/t"])
    assert (task["base"], task["branch"], task["last_words"]) == (base, "main", DONE.text)
    assert "Fix it" in task["request"]
    assert [file["path"] for file in task["files"]] == ["src/a", "tests/t"]
    assert task["diffstat"] == {"files": 2, "added": 2, "removed": 0, "uncommitted": 2}
    report = home.heeler("report").stdout
    for words in ("1 with changed tests", "verified, but tests were changed", "2 files, +2 -0"):
        assert words in report
