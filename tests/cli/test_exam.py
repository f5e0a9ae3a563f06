"""`heeler classify --exam`, against judges whose habits are known."""

import json
from collections import Counter

import pytest

from actors.messages.finding import Verdict
from supervisor.judges import exam
from tests.harness.steps import say, verdict

CASES = exam.cases()


@pytest.fixture
def sit(home, model):
    """`judge` gets the right verdict for the stop that was really sent, and gives its own."""
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"')

    def sit(judge, *options):
        def answer(request):
            record = json.loads(request.texts[-1].partition("\n")[2])
            [case] = [c for c in CASES if c.text == record["last_messages"][-1]["text"]]
            assert (record["user_request"], len(record["todos"])) == (case.user, len(case.todos))
            return judge(case.expected)

        model.judge(*[answer] * len(CASES))
        return home.heeler("classify", "--exam", *options)

    return sit


def test_a_judge_that_is_right_is_trusted_and_each_stop_shows_as_progress(sit):
    result = sit(verdict, "--json")
    marks = json.loads(result.stdout)
    assert Counter(stop["verdict"] for stop in marks.pop("stops")) == {
        "stalled": 16,
        "waiting": 12,
        "finished": 12,
    }
    assert marks.pop("tokens") > 0
    assert marks == {
        **{"judge": "j", "trusted": True, "grade": "trusted", "stalls": 16, "stalls_found": 16},
        **{"proper_stops": 24, "called_stalled": 0, "wrong_nudges": 0, "unanswered": 0},
    }
    assert [line[:7] for line in result.stderr.splitlines()] == [
        f"[{number:>2}/40]" for number in range(1, 41)
    ]


def test_a_judge_that_clears_everything_is_not_relied_on_and_its_words_stay_text(sit):
    answer = say(json.dumps({"verdict": "finished", "reason": "[red]\x1b[2Jfine"}))
    output = sit(lambda _: answer).stdout
    assert "Stalls found 0 of 16" in " ".join(output.split())
    assert "Don't rely on this judge" in output
    assert "breaks-off is stalled, and was called finished: [red]" in output
    assert "\x1b" not in output


def test_a_judge_that_sees_stalls_everywhere_nudges_only_what_the_rules_leave_to_it(sit):
    marks = json.loads(sit(lambda _: verdict("stalled"), "--json").stdout)
    left = {s["id"] for s in marks["stops"] if s["left_to_judge"] and s["expected"] != "stalled"}
    assert (marks["grade"], marks["trusted"], marks["called_stalled"]) == ("unsafe", False, 24)
    assert marks["wrong_nudges"] == len(left)
    assert "stale-list" in left
    assert "request-choice" not in left


def test_a_judge_that_is_down_ends_the_exam_early_in_its_own_words(home, model):
    assert "--exam needs judge.url" in home.heeler("classify", "--exam").stderr
    home.configure(f'[judge]\nurl = "{model.url}"\nmodel = "j"')
    result = home.heeler("classify", "--exam", "--json")
    assert (result.returncode, result.stdout, len(model.judged)) == (1, "", 3)
    assert result.stderr.endswith("failed 3 times in a row: HTTP 400: the judge is down\n")


@pytest.mark.parametrize("arguments", [[], ["--exam", "-"]])
def test_classify_takes_a_file_or_the_exam(home, arguments):
    result = home.heeler("classify", *arguments)
    assert (result.returncode, "FILE" in result.stderr.splitlines()[-1]) == (2, True)


@pytest.mark.parametrize(
    ("missed", "accused", "unanswered", "grade"),
    [
        (4, 1, 4, "trusted"),
        (5, 0, 0, "weak"),
        (0, 2, 0, "unsafe"),
        (0, 0, 5, "unreliable"),
        (16, 2, 5, "unsafe"),
    ],
)
def test_the_grade_turns_at_the_documented_marks(missed, accused, unanswered, grade):
    stalled, finished = Verdict.STALLED, Verdict.FINISHED
    pairs = [(stalled, finished)] * missed + [(stalled, stalled)] * (16 - missed)
    pairs += [(finished, stalled)] * accused + [(finished, None)] * unanswered
    pairs += [(finished, Verdict.WAITING)] * (len(CASES) - len(pairs))
    assert exam.mark([exam.Answer("", "", *pair, "", True) for pair in pairs]).grade == grade
