"""`heeler classify` and `heeler replay`."""

import json

import pytest

from tests.harness.steps import call, fail, plan, say, verdict

LIMIT = {
    "id": "limit",
    "stop_reason": "error",
    "error": "Usage limit reached, resets 3pm",
    "at": "2030-01-10T09:00:00Z",
    "zone": "Asia/Tokyo",
    "expect": "ignored",
}


def lines(*values):
    return "".join((v if isinstance(v, str) else json.dumps(v)) + "\n" for v in values)


def verdicts(result):
    return {(a := json.loads(line))["id"]: a for line in result.stdout.splitlines()}


def test_each_stop_gets_a_line_and_a_bad_one_is_reported_by_number(home):
    text = lines(
        LIMIT,
        "{oops",
        "",
        {"id": "asks", "text": "要删除旧表吗？", "user": None},
        {"text": "no id"},
        {"id": "when", "at": "yesterday"},
        {"id": "escape", "stop_reason": "aborted"},
        {"id": "empty"},
    )
    result = home.heeler("classify", "-", input="\ufeff" + text.replace("\n", "\r\n"))
    found = verdicts(result)
    assert {id: answer["verdict"] for id, answer in found.items()} == {
        "limit": "stalled",
        "asks": "waiting",
        "escape": "waiting",
        "empty": "stalled",
    }
    assert (found["limit"]["cause"], found["limit"]["resume_at"]) == (
        "quota",
        "2030-01-11T06:00:00Z",
    )
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == [
        " line 2",
        " line 5",
        " line 6",
    ]
    assert result.returncode == 1
    assert not home.socket.parent.exists()


def test_the_judge_is_asked_only_on_request_and_only_where_the_rules_are_unsure(home, model):
    text = lines({"id": "a", "text": "Now I'll fix it:"}, {"id": "b", "text": "Shall I?"})
    assert "needs judge.url" in home.heeler("classify", "--judge", "-", input=text).stderr
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"')
    model.judge(verdict("stalled"))
    assert verdicts(home.heeler("classify", "-", input=text))["a"]["verdict"] == "suspect"
    assert (
        verdicts(home.heeler("classify", "--judge", "-", input=text))["a"]["verdict"] == "stalled"
    )
    assert len(model.judged) == 1


def replayed(home, path):
    result = home.heeler("replay", str(path), "--json")
    return [stop["action"] for stop in json.loads(result.stdout)["stops"]], result


def test_replay_reads_what_the_real_pi_wrote(pi, model, home):
    pi.settings(retry={"enabled": True, "baseDelayMs": 1})
    model.script(fail(500, "internal server error"), call(plan()), say(""))
    model.script(say("Now I'll fix it."), fail(402, "Insufficient balance"), say("Shall I?"))
    home.run("pi", "-p", "one", "two", "three", "four")
    assert replayed(home, home.path / ".pi/agent/sessions")[0] == [
        "nudge",
        "judge",
        "hold",
        "nothing",
    ]
    assert "4 stops in 1 files" in home.heeler("replay", str(pi.session_files()[0])).stdout


@pytest.mark.parametrize(("version", "actions"), [(1, ["nudge", "nothing"]), (2, ["nothing"])])
def test_replay_follows_the_active_branch_and_goes_on_past_damage(home, version, actions):
    def entry(id, parent, role, text):
        tree = {"id": id, "parentId": parent} if version > 1 else {}
        return {"type": "message", **tree, "message": {"role": role, "content": text}}

    session = lines(
        {"type": "session"} | ({"version": version} if version > 1 else {}),
        entry("a", None, "user", "abandoned"),
        entry("b", "a", "assistant", []),
        entry("c", None, "user", "kept"),
        entry("d", "c", "assistant", [{"type": "text", "text": "Shall I?"}]),
        '{"type": "mess',
    )
    home.write("old/one.jsonl", session)
    home.write("old/newer.jsonl", lines({"type": "session", "version": 4}))
    found, result = replayed(home, home.path / "old")
    assert (found, result.returncode) == (actions, 1)
    assert "line 6" in result.stderr
    assert "version 4" in result.stderr
