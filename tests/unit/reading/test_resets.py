from datetime import datetime

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from actors.messages.finding import Verdict
from actors.reading.errors import read_error


def moment(text: str) -> float:
    return datetime.fromisoformat(f"{text}Z").timestamp()


# A Friday, 11:00 in Paris. The United States change their clocks two days later.
NOW = moment("2027-03-12 10:00")


def resume_at(
    error: str,
    headers: dict[str, str] | None = None,
    *,
    provider: str = "",
    at: float = NOW,
    zone: str = "Europe/Paris",
) -> float | None:
    return read_error(error, headers=headers or {}, provider=provider, at=at, zone=zone).resume_at


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("Please try again in 250ms.", 0.25),
        ("Please try again in 7m12.5s.", 432.5),
        ("Please retry after 86400 seconds.", 86400),
        ("Try again in 2 days, 3 hours and 1 minute.", 183660),
        ("Please wait about an hour.", 3600),
        ("5-hour window, resets in 2hr 5min", 7500),
        ('{\\"retryDelay\\": \\"34s\\"}', 34),
        ('{"resets_in_seconds": 90}', 90),
        ('{"retry_after": 12}', 12),
        ("retry-after-ms=4000", 4),
        (f'{{"resets_at": {NOW + 500:.0f}}}', 500),
        (f'{{"X-RateLimit-Remaining":"0","X-RateLimit-Reset":"{NOW + 70:.0f}000"}}', 70),
        ("请在 1 分 30 秒后重试", 90),
    ],
)
def test_a_wait_counts_from_the_error(words: str, seconds: float) -> None:
    assert resume_at(f"Rate limit. {words}") == NOW + seconds


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("resets 3pm", "2027-03-12 14:00"),
        ("resets 8am", "2027-03-13 07:00"),
        ("resets 10:55am", "2027-03-12 09:55"),
        ("resets 12am (Asia/Kolkata)", "2027-03-12 18:30"),
        ("resets at 18:00 UTC", "2027-03-12 18:00"),
        ("resets at 18:00 (UTC+8)", "2027-03-12 10:00"),
        ("resets at midnight Pacific time", "2027-03-13 08:00"),
        ("resets tomorrow at 2 p.m.", "2027-03-13 13:00"),
        ("resets Sunday 9am (America/New_York)", "2027-03-14 13:00"),
        ("resets Fri 9am", "2027-03-19 08:00"),
        ("resets Apr 2 at 6pm", "2027-04-02 16:00"),
        ("try again at Mar 15th, 2027 12:30 PM.", "2027-03-15 11:30"),
        ("You will regain access on 2027-04-01 at 00:00 UTC.", "2027-04-01 00:00"),
        ("resets at 2027-03-12T20:00:00+05:30 (2056)", "2027-03-12 14:30"),
        ('"quotaResetTimeStamp": "2027-03-12T15:00:00.123Z"', "2027-03-12 15:00"),
        ("[1308] will reset at 2027-03-12 21:00:00", "2027-03-12 13:00"),
    ],
)
def test_a_time_is_its_next_occurrence_unless_just_past(words: str, expected: str) -> None:
    assert resume_at(f"Usage limit reached, {words}") == moment(expected)


def test_a_time_just_before_midnight_is_not_put_off_by_a_day() -> None:
    at = moment("2027-03-13 00:02")
    assert resume_at("usage limit, resets 11:59pm", at=at, zone="UTC") == at - 180


def test_a_date_without_a_year_crosses_the_new_year() -> None:
    at = moment("2027-12-30 12:00")
    assert resume_at("usage limit, resets Jan 2, 1pm", at=at) == moment("2028-01-02 12:00")


def test_a_provider_in_china_time_overrides_the_zone() -> None:
    error = "Usage limit. It will reset at 2027-03-12 21:00:00"
    assert resume_at(error, provider="zai") == moment("2027-03-12 13:00")
    assert resume_at(error) == moment("2027-03-12 20:00")


@pytest.mark.parametrize("zone", ["", "Mars/Olympus", "Europe", "../x", "\0"])
def test_an_unusable_zone_is_utc(zone: str) -> None:
    assert resume_at("usage limit, resets 3pm", zone=zone) == moment("2027-03-12 15:00")


@pytest.mark.parametrize(
    "words",
    [
        "logged 2027-03-12 09:59:58",
        "retry 3 of 5",
        "resets Feb 30, 1pm",
        "resets at 25:61",
        "try again in 99999999999 days",
        "resets at 2020-01-01T00:00:00Z",
    ],
)
def test_an_unrelated_or_impossible_time_is_ignored(words: str) -> None:
    assert resume_at(f"Usage limit for 5 hours, {words}") is None


def bucket(name: str, remaining: str, reset: str) -> dict[str, str]:
    return {f"x-ratelimit-remaining-{name}": remaining, f"x-ratelimit-reset-{name}": reset}


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "30"}, 30),
        ({"retry-after": "Fri, 12 Mar 2027 10:02:00 GMT"}, 120),
        ({"retry-after": "2", "RETRY-AFTER-MS": "1500"}, 1.5),
        ({"retry-after": "nan"}, None),
        ({"X-RateLimit-Reset": f"{NOW + 45:.0f}"}, 45),
        (bucket("requests", "9", "6m0s") | bucket("tokens", "0", "8s"), 8),
        (bucket("requests", "0", "6m0s") | bucket("tokens", "0", "8s"), 360),
        (bucket("tokens", "-1", "0"), None),
        (
            {
                "anthropic-ratelimit-requests-remaining": "40",
                "anthropic-ratelimit-requests-reset": "2027-03-12T10:00:50Z",
                "anthropic-ratelimit-input-tokens-remaining": "0",
                "anthropic-ratelimit-input-tokens-reset": "2027-03-12T10:00:20Z",
            },
            20,
        ),
        (
            {
                "anthropic-ratelimit-unified-5h-status": "rejected",
                "anthropic-ratelimit-unified-5h-reset": f"{NOW + 3000:.0f}",
                "anthropic-ratelimit-unified-7d-status": "allowed",
                "anthropic-ratelimit-unified-7d-reset": f"{NOW + 90000:.0f}",
            },
            3000,
        ),
        (
            {
                "x-plan-primary-used-percent": "100",
                "x-plan-primary-reset-after-seconds": "4000",
                "x-plan-secondary-used-percent": "35",
                "x-plan-secondary-reset-at": f"{NOW + 90000:.0f}",
            },
            4000,
        ),
    ],
)
def test_only_the_exhausted_limit_counts(headers: dict[str, str], seconds: float | None) -> None:
    assert resume_at("429", headers) == (None if seconds is None else NOW + seconds)


def test_limit_headers_say_nothing_about_a_server_fault() -> None:
    assert resume_at("500", bucket("tokens", "0", "8s")) is None


PIECES = [
    *("resets ", "try again in ", "retry_after=", "Feb ", "Mon ", "tomorrow ", "pm", " days", "ſ"),
    *("9999-12-31", "0000-00-00", "UTC+99", " (Etc/Nope)", "9" * 30, "29", "٣", "²", *"0:-/T. "),
]
ODD = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)
NAMES = st.sampled_from(["retry-after", "retry-after-ms", "x-ratelimit-reset"])


@seed(1)
@settings(max_examples=500, deadline=None)
@given(ODD, st.dictionaries(NAMES, ODD), st.just(NOW) | st.floats(), ODD)
def test_no_input_raises(words: str, headers: dict[str, str], at: float, zone: str) -> None:
    error = f"usage limit resets {words}"
    finding = read_error(error, headers=headers, provider=zone, at=at, zone=zone)
    assert finding.verdict is Verdict.STALLED
    assert finding.resume_at is None or abs(finding.resume_at - at) <= 400 * 86400
