"""What `pi -p` prints when the output limit has cut an answer."""

import json

import pytest

from tests.harness.dialects import OUTPUT_TOKENS
from tests.harness.steps import call, fail, plan, say, update

# More than a pipe holds.
FIRST = "The 第一 part. " * 8000 + "It ends mid-wo"
SECOND, LAST = "rd, as does the sec", "ond. That is all; the tests pass."
CUT = [say(FIRST, truncated=True), say(SECOND, truncated=True)]


@pytest.fixture
def pi(pi, model):
    """Its replies really reach the limit. pi takes back one that is cut short of it."""
    pi.speak("completions", maxTokens=OUTPUT_TOKENS)
    return pi


@pytest.mark.parametrize("installed", [False, pytest.param(True, marks=pytest.mark.long)])
def test_an_answer_that_was_cut_and_continued_is_printed_whole(pi, model, home, installed):
    if installed:
        home.heeler("install", "pi")
    model.script(call(plan(), update(1), text="I will plan."), *CUT, say(LAST))
    result = pi.plain() if installed else pi.print()
    assert (result.returncode, result.stdout) == (0, f"{FIRST}{SECOND}{LAST}\n")


@pytest.mark.long
@pytest.mark.parametrize(
    ("rest", "printed"),
    [
        ([call(update(1), text="rd."), say("Done.")], "rd.\nDone.\n"),
        ([fail(402, "Insufficient balance")], ""),
        ([say(SECOND, truncated=True)] * 3, SECOND * 3 + "\n"),
    ],
    ids=["beside_a_call", "error", "never_ends"],
)
def test_no_part_is_lost_or_doubled_however_the_run_ends(pi, model, rest, printed):
    model.script(call(plan()), CUT[0], *rest)
    assert pi.print().stdout == FIRST + printed


@pytest.mark.long
def test_the_answer_to_an_earlier_prompt_is_not_left_half_printed(pi, model):
    model.script(call(plan(), update(1)), *CUT, say(LAST), say("Which one?"))
    assert pi.print("go", "more").stdout == f"{FIRST}{SECOND}{LAST}\nWhich one?\n"


@pytest.mark.long
def test_json_mode_stays_json(pi, model):
    model.script(call(plan(), update(1)), *CUT, say(LAST))
    events = map(json.loads, pi.print("--mode", "json", "go").stdout.splitlines())
    messages = [event["message"] for event in events if event["type"] == "message_end"]
    replies = [message["content"][0] for message in messages if message["role"] == "assistant"]
    assert [reply["text"] for reply in replies[1:]] == [FIRST, SECOND, LAST]
