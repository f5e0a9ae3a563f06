"""What holds for an error of any shape. `python -m tests.bench errors` times the worst shapes."""

import json
import random
import re
from re import _parser  # type: ignore[attr-defined]

import pytest

from actors.messages.finding import Verdict
from actors.reading import error_parts, errors
from actors.reading.errors import MAX_ERROR_CHARS, limit_window, read_error, same_error
from actors.reading.patterns import error_codes, errors_chinese, times
from actors.reading.patterns import errors as english
from actors.reading.resets import EARLIEST_SECONDS, LATEST_SECONDS
from tests.unit.reading.test_errors import WORDINGS

AT = 1_800_000_000
SEEDS = range(20)
KNOWN = [error for listed in WORDINGS.values() for error in listed if error]
PIECES = [
    *" ".join(KNOWN).split(),
    *"\"'\\{}[]():,.-_/|~`\n\t\0\ud83d٣²İſ的请将在点",
    *("resets", "try again in", "retry-after", "at", "3pm", "25:61", "Feb 30", "9999-99-99"),
    *("0", "1e999", "9" * 30, "5-hour limit", "(Europe/Berlin)", "(../../etc)", "\\u0000"),
    *("x-ratelimit-reset:", "UTC+99", "hours", "小时", "ſeconds", "ſep 3", "frı", "0001-01-01"),
]


def read(error, headers=None):
    return read_error(error, headers=headers or {}, provider="", at=AT, zone="UTC")


def jumble(chance, pieces):
    return "".join(chance.choice(PIECES) + chance.choice(("", " ", " ")) for _ in range(pieces))


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, english.Rule):
        yield value.pattern
    elif isinstance(value, tuple):
        for each in value:
            yield from patterns_in(each)


def repeats_without_end(node):
    if isinstance(node, _parser.SubPattern | list | tuple):
        return any(map(repeats_without_end, node))
    return node is _parser.MAXREPEAT


def is_one_run(pattern):
    """Such as `[a-z]+`, which never gives back what it has matched."""
    [(kind, details), *rest] = _parser.parse(pattern.pattern, pattern.flags)
    return not rest and kind is _parser.MAX_REPEAT and details[2].getwidth() == (1, 1)


@pytest.mark.parametrize(
    "module", [errors, error_parts, english, errors_chinese, error_codes, times]
)
def test_every_pattern_does_bounded_work_at_each_place_so_reading_is_linear(module):
    patterns = list(patterns_in(tuple(vars(module).values())))
    endless = [
        pattern.pattern
        for pattern in patterns
        if repeats_without_end(_parser.parse(pattern.pattern, pattern.flags))
        and not is_one_run(pattern)
    ]
    assert patterns
    assert endless == []


@pytest.mark.parametrize("seed", SEEDS)
def test_any_text_is_a_stall_with_a_reason_and_no_absurd_time(seed):
    chance = random.Random(seed)
    for _ in range(100):
        error = jumble(chance, chance.randrange(30))
        names = ("retry-after", "retry-after-ms", "x-ratelimit-reset", jumble(chance, 2))
        finding = read(error, {chance.choice(names): jumble(chance, 2)})
        assert (finding.verdict, bool(finding.reason)) == (Verdict.STALLED, True), error
        assert EARLIEST_SECONDS <= (finding.resume_at or AT) - AT <= LATEST_SECONDS, error
        assert (limit_window(error) or 1) > 0, error
        assert same_error(error, error)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_follows_the_start_of_a_long_error_is_not_read(seed):
    chance = random.Random(seed)
    start = chance.choice(KNOWN).ljust(MAX_ERROR_CHARS)
    assert read(start + jumble(chance, 5000)) == read(start)


@pytest.mark.parametrize("seed", range(5))
def test_a_gateways_wrapping_and_ids_leave_the_cause_as_it_is(seed):
    chance = random.Random(seed)

    def request_id():
        return "req_" + "".join(chance.choices("0123456789abcdefABCDEF", k=24))

    wrappers = [
        lambda text: f"API Error: {text}",
        lambda text: f"{text} (request id: {request_id()})",
        lambda text: f"{text}, url: https://example.test/429/billing/quota",
        lambda text: json.dumps({"error": {"message": text, "param": None}}),
        lambda text: json.dumps({"message": text, "id": request_id()}, ensure_ascii=False),
        lambda text: repr({"detail": text}),
    ]
    for error in KNOWN:
        wrapped = error
        for wrap in chance.sample(wrappers, 2):
            wrapped = wrap(wrapped)
        assert read(wrapped).cause == read(error).cause, wrapped
