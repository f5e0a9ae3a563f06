"""`heeler classify`."""

import json

import pytest

from tests.harness.steps import verdict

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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_is_read_in_any_unicode_encoding(home, encoding):
    text = '{"id": "é", "text": "要删除\u2028旧表吗？"}\r\n{"id": 2}\r'
    result = home.heeler("classify", str(home.write("stops", text.encode(encoding))))
    found = {id: answer["verdict"] for id, answer in verdicts(result).items()}
    assert (found, result.stderr) == ({"é": "waiting", 2: "stalled"}, "")


@pytest.mark.parametrize(
    "data", [b'{"id": 1}\n{"id": "caf\xe9"}\n', '{"id": 1}\n{"id": 2}'.encode("utf-16")[:-1]]
)
def test_a_line_that_is_not_unicode_is_refused_by_number(home, data):
    result = home.heeler("classify", str(home.write("stops", data)))
    assert list(verdicts(result)) == [1]
    assert result.stderr == "heeler: line 2: it is not UTF-8; save the file as UTF-8\n"


def test_a_json_array_is_named_as_the_cause(home):
    result = home.heeler("classify", "-", input='[\n{"id": 1}\n]')
    assert result.stderr.startswith("heeler: line 1: it begins a JSON array; put one object on")
