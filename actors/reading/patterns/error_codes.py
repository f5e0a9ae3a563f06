"""What the structure of an error says: its status, and the names that it goes by.

A name is a provider's type or code, an SDK's exception or the agent's own word. It is written
here as `name_key` leaves it: lower case, letters and digits only, and no closing "error" or
"exception". So `rate_limit_error`, `RateLimitError` and `rate-limit` are all `ratelimit`.
"""

from msgspec import Struct

from actors.messages.finding import Cause
from actors.reading.patterns.verbose import verbose


class Kind(Struct, frozen=True):
    cause: Cause
    reason: str


THROTTLED = Kind(Cause.TRANSIENT, "the provider is throttling requests")
SERVER_FAULT = Kind(Cause.TRANSIENT, "the provider is failing or overloaded")
DISCONNECTED = Kind(Cause.TRANSIENT, "the connection failed")
RETRYABLE = Kind(Cause.TRANSIENT, "the agent says that the error may pass")
USED_UP = Kind(Cause.QUOTA, "a usage limit was reached")
NO_CREDIT = Kind(Cause.BILLING, "the account is out of credit")
SPEND_CAP = Kind(Cause.BILLING, "a spending limit was reached")
TOO_LARGE = Kind(Cause.OVERFLOW, "the request is too large for the model")
REJECTED = Kind(Cause.AUTH, "the provider rejected the credentials")
SWITCHED_OFF = Kind(Cause.AUTH, "the account or its access has been switched off")
BAD_HISTORY = Kind(Cause.BAD_HISTORY, "the provider rejected the conversation's history")
NOT_OFFERED = Kind(Cause.SETUP, "the model or endpoint isn't available to this account")
MISCONFIGURED = Kind(Cause.SETUP, "the agent or server is set up in a way that can't work")
FILTERED = Kind(Cause.FILTERED, "the provider's content filter refused it")
CUT_OFF = Kind(Cause.TRUNCATED, "the reply hit the output limit")
REFUSED = Kind(Cause.UNKNOWN, "the provider refused the request for an unfamiliar reason")
UNFAMILIAR = Kind(Cause.UNKNOWN, "the provider gave an unfamiliar error")


def _names(*rows: tuple[Kind, str]) -> dict[str, Kind]:
    return {name: kind for kind, names in rows for name in names.split()}


# Names with one meaning, whatever the message beside them says.
EXACT_NAMES = _names(
    (
        TOO_LARGE,
        """contextlengthexceeded contextwindowexceeded modelcontextwindowexceeded contextoverflow
           exceedcontextsize requesttoolarge prompttoolong modelmaxprompttokensexceeded""",
    ),
    (
        FILTERED,
        """contentfilter contentfiltered contentpolicyviolation contentmoderation moderationblocked
           responsibleaipolicyviolation datainspectionfailed cyberpolicy biopolicy refusal""",
    ),
    (NO_CREDIT, "arrearage insufficientbalance insufficientcredits insufficientuserquota credits"),
    (
        SPEND_CAP,
        """billinghardlimitreached budgetexceeded budgetlimit modelbudgetlimit creditlimitexceeded
           sessionbudgetexceeded organizationusagelimitexceeded
           subscriptionsharingworkplaceindividualusagelimitexceeded""",
    ),
    (USED_UP, "gousagelimit freeusagelimit golimit freelimit"),
    (NOT_OFFERED, "usagenotincluded deploymentnotfound unsupportedcountryregionterritory"),
    (SWITCHED_OFF, "accountdeactivated accountonhold oauthorgnotallowed"),
    (REJECTED, "apikeyinvalid tokenexpired tokeninvalidated refreshtokenreused"),
    (BAD_HISTORY, "invalidrequestmessageorder invalidencryptedcontent"),
    (SERVER_FAULT, "subscriptionsharingusageunavailable subscriptionsharinguserunavailable"),
    (DISCONNECTED, "websocketconnectionlimitreached"),
)

# Names of a family of errors. The message may narrow one down: Codex's `usageLimitExceeded` is
# also its word for an empty balance, and a 429 `rate_limit_error` may be a weekly limit.
FAMILY_NAMES = _names(
    (USED_UP, "usagelimitexceeded usagelimitreached quota chatgptlimit"),
    (NO_CREDIT, "billing paymentrequired"),
    (
        REJECTED,
        """auth authentication authenticationfailed unauthorized unauthenticated invalidapikey
           cloudcredential missingcredential unrecognizedclient loadapikey""",
    ),
    (NOT_OFFERED, "modelnotfound modelnotsupported nosuchmodel noroute resourcenotfound"),
    (MISCONFIGURED, "unsupportedoperation unsupportedparams sandbox"),
    (THROTTLED, "ratelimit ratelimitexceeded ratelimited throttling slowdown"),
    (SERVER_FAULT, "overloaded serveroverloaded serverisoverloaded"),
    (CUT_OFF, "maxoutputtokens messageoutputlength"),
)

# Names that gateways and agents put on whatever goes wrong, so they count when nothing else does.
VAGUE_NAMES = _names(
    (
        SERVER_FAULT,
        """api server internal internalserver upstream unavailable serviceunavailable modelstream
           invalidoutput responsetoomanyfailedattempts""",
    ),
    (
        DISCONNECTED,
        """transport connect timeout apiconnection httpconnectionfailed responsestreamdisconnected
           responsestreamconnectionfailed""",
    ),
    (REJECTED, "permission permissiondenied accessdenied forbidden"),
    (NOT_OFFERED, "notfound"),
)

# Names that put the blame on the request, and say no more.
BLAMING_NAMES = frozenset(
    ("invalidrequest", "invalidargument", "invalidparameter", "badrequest", "validation")
)

# The business codes of Z.ai (in a `code` field or square brackets) and MiniMax (in round ones).
# Those that the two use for different things are left out.
NUMBERS = _names(
    (NO_CREDIT, "1008 1113 1309"),
    (SWITCHED_OFF, "1110 1112 1121"),
    (REJECTED, "2049"),
    (NOT_OFFERED, "1211 1311"),
    (TOO_LARGE, "1261"),
    (FILTERED, "1026 1027 1301"),
    (THROTTLED, "1302 1303 1305"),
    (SERVER_FAULT, "1234 1312"),
    (USED_UP, "1304 1308 1310 2056"),
)

STATUSES = {
    **dict.fromkeys((401, 403, 407), REJECTED),
    402: NO_CREDIT,
    **dict.fromkeys((404, 410, 451), NOT_OFFERED),
    **dict.fromkeys((405, 415), MISCONFIGURED),
    413: TOO_LARGE,
    429: THROTTLED,
    **dict.fromkeys((408, 409, 424, 425, 498, 499, *range(500, 600)), SERVER_FAULT),
}
BAD_REQUEST = (400, 422)

# Bodies come as JSON, as JSON inside a JSON string, as Python's repr, and cut off anywhere. So
# fields are found by their shape, with any quoting, and nothing is parsed.
_QUOTE = r"""\\{0,7}["']?"""
NAMED_FIELD = verbose(rf"""
    (?i: type | code | status | reason | name ) {_QUOTE} \s?[:=]\s? {_QUOTE} ([\w.-]{{3,80}}+)
    (?!\s[A-Za-z])
""")
# `ThrottlingException`, `context_length_exceeded`; but not the key of a field.
BARE_NAME = verbose(r"""
    (?<![\w-]) ( [A-Z][A-Za-z]{2,60}(?:Error|Exception) | [a-z]{2,20}+(?:_[a-z]{2,20}+){1,8}+ )
    (?! \w | \\{0,7}["']\s?: )
""")
NAME_NOISE = verbose(r"^provider | (?:error|exception)$")
NUMBER = verbose(r"(?: code\W{1,12} | [\[(] (?=\d{4}[\])]) ) (\d{4}) \b")

# Only where a status is written, and not any three digits.
STATUS = verbose(r"""(?i)
    (?: ^\W{0,3}
      | (?: http(?:/[\d.]{1,3})? | status | code | error | failed | rejected | returned | response )
        \W{1,12}
      | (?: message | detail ) \\{0,7}["']:\s?\\{0,7}["'] (?=\d{3}:?\s)
      | [(\[] (?=\d{3}[)\]])
      | :\s (?=\d{3}:?\s[{<])
      | \b (?=\d{3}\s(?:status|bad|unauth|payment|forbid|not\sfound|too\smany|internal|service)) )
    ([45]\d\d) (?![\w-]|[.,]\d)
""")
