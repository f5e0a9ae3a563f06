import pytest

from actors.messages.finding import Cause, Verdict
from actors.reading.errors import cause_in_reply, read_error, same_error

WORDINGS = {
    Cause.TRANSIENT: [
        "429 status code (no body)",
        "HTTP 522",
        "read ECONNRESET",
        "stream disconnected before completion",
        "429 Service tier capacity exceeded for this model.",
        "Tokens per minute limit exceeded - too many tokens processed.",
        "429 Resource has been exhausted (e.g. check quota).",
        "Allocated quota exceeded, please increase your quota limit.",
        "429 over 80,000 input tokens per minute. Reduce the prompt length or the maximum tokens.",
        "m:free is temporarily rate-limited upstream. Add your own key: https://x.test/billing",
        "当前API请求过多，触发限流",
        "400 Provider returned error",
        "The provider ended the response before it was complete.",
        "http2 request did not get a response",
        "Selected model is at capacity. Please try a different model.",
        "exceeded retry limit, last status: 502 Bad Gateway",
        "Model unavailable due to high load, try again later",
        '{"type": "error", "error": {"type": "api_error", "message": "It did not work out."}}',
        "系统繁忙，请稍后再试",
        "每秒调用次数已达上限",
        "Malformed frame in the event stream",
        "write ENETDOWN",
        "The retry budget is exhausted. Last status: 503",
        "The worker is restarting",
        "429 Rate limit reached. Verify your account for a higher one.",
        "429 We have temporarily restricted your account for sending too many requests.",
        "503 This route can only be used in off-peak hours, try later",
        "503 The request has exceeded its queue budget.",
        "The backend did not produce a reply.",
        "429 Rate limit reached. Add a payment method to raise it, or try again shortly.",
        "You exceeded your current quota, check your plan: https://x.test/error-code#token-limit",
    ],
    Cause.QUOTA: [
        "you have reached your session usage limit, upgrade for higher limits",
        "Token Plan usage limit reached: upgrade or purchase Credits for more usage.",
        "[1310][Weekly/Monthly Limit Exhausted]",
        "Rate limit reached on tokens per day (TPD): Limit 500000, Used 499000, Requested 3000.",
        "429 hour allocated quota exceeded",
        "RESOURCE_EXHAUSTED: You exceeded your current quota, check your plan and billing details",
        "今日额度已用完",
        "7天限额已耗尽",
        "429 The limit for the current period was reached. Try again later.",
        "Your daily credits are used up. More come tomorrow.",
        "Weekly usage limit reached. Your admin can give you a higher one.",
        "Quota reached. Contact your admin to allow overages.",
        "You've hit your usage limit. Visit the settings to purchase more credits.",
        '429 {"type": "GoUsageLimitError", "message": "Enable usage from your available balance"}',
    ],
    Cause.OVERFLOW: [
        "This model's maximum context length is 8192 tokens.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed",
        "ValidationException: Input is too long for requested model.",
        "prompt token count of 140000 exceeds the limit of 128000",
        "Range of input length should be [1, 129024]",
        "rate_limit_exceeded (TPM): Limit 6000, Requested 9100",
        "413 status code (no body)",
        "401 This plan gives at most 128K context",
        "The request would exceed the context budget",
    ],
    Cause.AUTH: [
        "400 API key not valid. Please pass a valid API key.",
        "ExpiredTokenException: The security token included in the request is expired",
        '{"type": "authentication_error", "message": "invalid x-api-key"}',
        "403 Forbidden",
        "429 This seat was removed.",
        "402 The workspace is deactivated.",
        "The connection is no longer valid.",
        "You are restricted from using this service.",
        "This workspace was denied access.",
        "Confirm your email address before you go on.",
        "429 We have frozen your account. Code: insufficient_quota",
        "token 已失效",
        "429 Your access has been disabled by your admin. Ask them to raise your limit.",
    ],
    Cause.BAD_HISTORY: [
        "An assistant message with 'tool_calls' must be followed by tool messages",
        "No tool output found for function call call_7.",
        "Function call is missing a thought_signature",
        "Not the same number of function calls and responses",
        "messages: text content blocks must be non-empty",
        "400 InternalError.Algo.InvalidParameter: an image is too small",
        "400 The image format is not supported",
    ],
    Cause.BILLING: [
        "429 Your team has either used all available credits or reached its monthly spending limit",
        '400 {"code": "Arrearage", "message": "Access denied"}',
        "402 You have no quota",
        "402 Prompt tokens limit exceeded: 69000 > 36000",
        "403 your subscription payment is past due",
        "429 余额不足，请充值",
        "429 You hit your spend cap set by the owner of your workspace.",
        "402 Daily limit reached",
        "429 Usage limit reached. Ask an owner to raise it.",
        "429 Your team is out of usage.",
        "429 Top up to go on.",
        "There is an outstanding invoice on this account.",
        "Fix your payment details to go on.",
        "503 There is no active coding plan for this key.",
        "额度已耗尽，请充值",
        "Quota exceeded. Check your plan and billing details.",
    ],
    Cause.SETUP: [
        'model "coder:7b" not found, try pulling it first',
        "Model unavailable: local/coder",
        "429 Rate limit exceeded: this model is not available on your plan",
        "429 Quota exceeded for metric: free_tier_requests, limit: 0",
        "This route doesn't support that feature. Remove it and try again.",
        "429 This model is reserved for paid accounts.",
        "400 max_new_tokens must be at most 2048",
        "400 The maximum tokens that you asked for exceed the limit of 4096",
        "An error occurred (ValidationException) when calling the ConverseStream operation: top_k "
        "is not permitted",
        "This offer can only be used in our own app.",
        "400 max_tokens must be less than 8192, which is below the context window",
        "Access to this model is denied. If that has been put right, try again in 5 minutes.",
        "This isn't available in your region. Enable billing to use another.",
        "400 tiny:latest does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice',
        "403 You don't have access to the model with the specified model ID.",
        "400 User location is not supported for the API use.",
        "fetch failed: self-signed certificate in certificate chain",
    ],
    Cause.FILTERED: [
        "The response was filtered due to the prompt triggering the content management policy",
        "400 data_inspection_failed",
        "finishReason: SAFETY",
        "400 The message was refused after moderation",
        "输入可能包含不安全或敏感内容",
        "内容存在风险",
    ],
    Cause.UNKNOWN: ["", "400 Bad Request", "job 503 of batch req_401 was odd"],
}


@pytest.mark.parametrize(
    ("error", "cause"), [(error, cause) for cause, errors in WORDINGS.items() for error in errors]
)
def test_each_kind_of_error_gets_its_cause(error: str, cause: Cause) -> None:
    finding = read_error(error, headers={}, provider="", at=0, zone="")
    assert (finding.verdict, finding.cause, finding.resume_at) == (Verdict.STALLED, cause, None)
    assert finding.reason


@pytest.mark.parametrize(
    ("error", "known", "cause"),
    [
        ("It did not work out.", {}, Cause.UNKNOWN),
        ("It did not work out.", {"status": 503}, Cause.TRANSIENT),
        ("It did not work out.", {"status": 401}, Cause.AUTH),
        ("Your usage limit was reached.", {"status": 402}, Cause.BILLING),
        ("It did not work out.", {"retryable": True}, Cause.TRANSIENT),
        ("It did not work out.", {"headers": {"X-Should-Retry": "true"}}, Cause.TRANSIENT),
        ("Insufficient balance", {"retryable": True}, Cause.BILLING),
        ("It did not work out.", {"error_kind": "context_window_exceeded"}, Cause.OVERFLOW),
        ("Unavailable, try again.", {"error_kind": "provider.no-route"}, Cause.SETUP),
        ("It did not work out.", {"error_kind": "ProviderAuthError"}, Cause.AUTH),
        ("I can't go on. Try again.", {"error_kind": "refusal"}, Cause.FILTERED),
        ("It did not work out.", {"error_kind": "usage_limit_exceeded"}, Cause.QUOTA),
        ("You are out of credits.", {"error_kind": "usage_limit_exceeded"}, Cause.BILLING),
    ],
)
def test_what_the_agent_knows_counts_beside_the_text(error, known, cause):
    facts = {"headers": {}, "provider": "", "at": 0, "zone": ""} | known
    assert read_error(error, **facts).cause == cause


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("The servers are overloaded.", Cause.TRANSIENT),
        ("Your daily limit is used up.", Cause.QUOTA),
        ("A proxy passes a connection on to another network.", Cause.UNKNOWN),
        ("Pull from upstream, then try again.", Cause.UNKNOWN),
    ],
)
def test_in_a_reply_a_hint_is_no_error(reply: str, cause: Cause) -> None:
    assert cause_in_reply(reply) == cause


@pytest.mark.parametrize(
    ("error", "retry_after", "cause", "resume_at"),
    [
        ("429 Too Many Requests", "20", Cause.TRANSIENT, 20),
        ("429 Too Many Requests", "7200", Cause.QUOTA, 7200),
        ("503 Service Unavailable", "1800", Cause.TRANSIENT, 1800),
        ("something odd", "5", Cause.TRANSIENT, 5),
        ("Insufficient balance", "5", Cause.BILLING, None),
        ("Out of credits. They reset in 3 hours.", "", Cause.QUOTA, 10800),
        ("429 Monthly spend limit reached", "5", Cause.BILLING, None),
        ("429 Monthly spend limit reached", "90000", Cause.QUOTA, 90000),
        ("Model limit reached, try again in 40 minutes", "", Cause.QUOTA, 2400),
        ("Your quota will reset after 3s.", "", Cause.TRANSIENT, 3),
        ("The usage limit has been reached", "3", Cause.QUOTA, 3),
        ("prompt is too long", "5", Cause.OVERFLOW, None),
        ("GenerateRequestsPerDayPerProjectPerModel. Please retry in 31s.", "", Cause.QUOTA, None),
    ],
)
def test_the_stated_wait_refines_the_cause(
    error: str, retry_after: str, cause: Cause, resume_at: float | None
) -> None:
    finding = read_error(error, headers={"retry-after": retry_after}, provider="", at=0, zone="")
    assert (finding.cause, finding.resume_at) == (cause, resume_at)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("bad block 3 (req_011CXa)", "bad block 41 (req_AbCdEf)", True),
        ("at 2027-01-31T23:59:59Z", "at 2027-02-01T00:00:04.5Z", True),
        ("ref 123e4567-e89b-12d3-a456-426614174000", "ref 00aa11bb-face-4bad-beef-0123abcd", True),
        ("第3条消息无效", "第12条消息无效", True),
        ("invalid key", "expired key", False),
        ("第3条消息无效", "第3条消息过长", False),
    ],
)
def test_errors_are_the_same_but_for_ids_numbers_and_times(a: str, b: str, same: bool) -> None:
    assert same_error(a, b) is same
