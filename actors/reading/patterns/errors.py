"""How providers and agents word each kind of error.

Phrases are searched in the error's words, as `error_parts.words_of` gives them: lower case, one
sentence to a line, one space between words, no punctuation, "n't" written out, and names such as
`RequestsPerDay` split. A phrase starts at the start of a word and may end inside one. In a phrase,
"…" is up to 60 characters of the same sentence, and "~" is up to three words. Every repeat is
bounded, which keeps reading linear.
"""

import re

from msgspec import Struct

from actors.reading.patterns import error_codes as kinds
from actors.reading.patterns.error_codes import Kind
from actors.reading.patterns.verbose import verbose


class Rule(Struct, frozen=True):
    kind: Kind
    pattern: re.Pattern[str]


def phrases(text: str, start: str = r"(?<![a-z0-9])(?=[a-z0-9])") -> re.Pattern[str]:
    """Phrases are separated by " | " or a line break."""
    either = re.sub(r" \| |\n\s*", "|", text.strip())
    either = either.replace(" … ", r"\b.{0,60}\b").replace(" ~ ", r" (?:\w{1,24} ){0,3}")
    return re.compile(f"{start}(?:{either})", re.ASCII | re.MULTILINE)


def _rule(kind: Kind, text: str) -> Rule:
    return Rule(kind, phrases(text))


_SPENT = "(?:exceed|reach|exhaust|hit|used up|deplet)"
_CAP = "(?:limits?|caps?|thresholds?)"
_MONEY = "(?:spend|spending|budget|billing|credits?|cost|expense)"
# Not every budget is one of money.
_BUDGET = r"(?<!context )(?<!thinking )(?<!retry )(?<!time )(?<!queue )budget(?! tokens)\b"
_PERIOD = r"(?:daily|weekly|monthly|hourly|todays|(?:\d{1,2}|five|seven) ?(?:h|hour|day)s?)"
_PLAN = "(?:plan|subscription|seat|tier|licen[sc]e|membership)"
_ACCOUNT = (
    "(?:account|organi[sz]ation|org|workspace|project|team|user|key|access|consumer|seat"
    "|allocation|licen[sc]e)"
)
_OFF = (
    "(?:disabled|suspended|deactivated|banned|terminated|locked|blocked|on hold|paused|frozen"
    "|restricted(?! to)|removed|deleted|archived|(?:turned|switched) off)"
)
_ADMIN = r"(?:admin|owner|account manager)\w{0,8}"
_FUNDS = r"(?:credits?|balance|funds|wallet)\b"
_INPUT = "(?:prompt|input|request|payload|entity|conversation|messages?|body|context|history)"
_TOOL = "(?:tool|function) (?:use|calls?|results?|responses?|outputs?|messages?)"
_SECRET = "(?:api ?key|key|token|credentials?|session|login|jwt|grant)"

_FILTERED = _rule(
    kinds.FILTERED,
    r"""content (?:filter|polic|management polic|moderation|exists risk|safety) | responsible ai
        (?:safety|acceptable use) (?:polic|system|filter|reasons|check|measures|settings)
        (?:violat\w{1,4}|against) ~ (?:polic|guidelines) | usage polic | policy violation
        flagged\b | safeguards | can not help with this | considered high risk
        (?:reason|stopped with|blocked (?:due to|by|for)) (?:safety|recitation|refusal|sensitive)
        (?:reason|stopped with) (?:spii|blocklist|image safety) | (?:new|input|output) sensitive
        (?:inappropriate|sensitive|unsafe|prohibited|harmful) (?:content|words|information)
        data inspection failed | guardrail intervened | blocked by ~ (?:guardrail|moderation)
        (?:prompt|content|output|response) (?:was |is )?blocked | model refused | ^refusal
        (?:content|output|prompt) … (?:is|was|been) (?:blocked|filtered|censored)
        (?:safety|content) (?:classifier|review|check|inspection) | matched public code
        (?:rejected|refused|blocked|denied) … (?:moderation|safety)""",
)

_NO_CREDIT = _rule(
    kinds.NO_CREDIT,
    rf"""(?:insufficient|not enough|out of|negative|zero) ~ {_FUNDS}
        no (?:(?:more|remaining|available|usage|paid|api) )?{_FUNDS}
        (?:requires? (?:more|usage|paid)|all available|not have (?:any|enough)|used all) ~ credits
        {_FUNDS} ~ (?:too low|insufficient|exhausted|depleted|not enough|is 0)
        {_FUNDS} ~ (?:empty|used up|run out|expired|negative|required)
        (?:exhausted|depleted|exceed\w{{0,2}}) ~ (?:credits|balance) | positive balance
        (?:org\w{{0,9}}|workspace|team) is out of usage
        can only afford | arrear | past due | overdue | good standing | unpaid | delinquent
        outstanding (?:invoice|balance|payment|bill)
        billing ~ (?:not active|disabled|enabled|issue|problem|closed) | enable billing
        payment ~ (?:failed|declined|is required) | (?:no|valid) payment (?:method|instrument)
        (?:{_PLAN}|package|trial) ~ (?:expired|ended|inactive|lapsed|cancell?ed|not active)
        (?:no|not have an?) (?:active|valid) ~ {_PLAN} | (?:out of|draws? from your) extra usage
        extra usage is required | prompt tokens limit exceeded
        free allocated quota(?!.{{0,30}}day)
        free tier … exhausted | quota is not enough | exceeded current quota error""",
)

_SPEND_CAP = _rule(
    kinds.SPEND_CAP,
    rf"""{_SPENT}\w{{0,3}} … {_MONEY} (?:hard |alert |usage )?{_CAP}\b
         {_SPENT}\w{{0,3}} … {_BUDGET}
         {_MONEY} (?:hard )?{_CAP} … {_SPENT} | {_BUDGET} ~ {_SPENT} | (?:out of|over) budget
         (?:raise|increase) ~ {_MONEY} {_CAP} | specified ~ usage limits?
         (?:individual|(?:org|team|workspace|group|channel)s) (?:monthly )?usage limit
         hard (?:billing )?limit | limit ~ set (?:to 0|(?:by|for|on) ~ (?:{_ADMIN}|key))
         set limit exceeded | (?:configured|self imposed) (?:usage|monthly) {_CAP}
         key limit exceeded(?! (?:dai|week|month)ly)""",
)

_SWITCHED_OFF = _rule(
    kinds.SWITCHED_OFF,
    rf"""{_ACCOUNT} (?:\w{{1,24}} )?(?:(?:has|have) been |is |was )(?:currently )?{_OFF}
         {_ACCOUNT} (?!terminated){_OFF} | (?:deactivated|suspended|disabled) {_ACCOUNT}
         (?:disabled|turned off|revoked) (?:by|for) ~ (?:{_ADMIN}|org|account|workspace)
         (?:organi[sz]ation|admin\w{{0,7}}) has (?:disabled|turned off)
         disabled in this account | (?<!temporarily ){_OFF} your (?:account|org|workspace)
         {_ACCOUNT} (?:has been|is|was) denied access(?! to) | restricted from using
         not (?:be )?enabled for (?:this|your) (?:org|account|workspace)""",
)

_NOT_IN_PLAN = _rule(
    kinds.NOT_OFFERED,
    rf"""not (?:\w{{1,9}} )?(?:available|included|supported|enabled|covered) … {_PLAN}\b
         {_PLAN} … not (?:yet )?(?:include|support|cover|have access|allow)
         (?:requires?|needs?) an? ~ {_PLAN}\b | only available … (?:{_PLAN}|subscribers|paid)
         not … eligible | not available (?:for|to|on) (?:this|your) (?:account|org|workspace)
         (?:restricted|limited|exclusive|reserved) (?:to|for) ~ (?:{_PLAN}|subscribers|paid)
         (?:promotion|free period|preview period) ~ ended | {_PLAN} ~ unavailable in
         not (?:be )?enabled for (?:this|your) (?:plan|project) | not entitled | entitlement
         to use … upgrade to | (?:quota|limit|metric)\b.{{0,160}}\blimit 0\b""",
)

_TOO_LARGE = _rule(
    kinds.TOO_LARGE,
    rf"""{_INPUT} (?:\w{{1,8}} ){{0,2}}too (?:long|large|big) | too (?:long|large) for ~ model
         context (?:length|window|size|limit|overflow) | exceeds? ~ context\b
         (?:only|up to|at most) \d{{1,9}} ?[km]? (?:tokens? (?:of )?)?context
         max(?:imum)? (?:allowed )?(?:prompt|model|input|context|sequence|seq) (?:len|tokens?|size)
         (?:input|prompt) (?:token count|tokens?|length|size|characters) … (?:exceed|longer than)
         (?:prompt|input|body|payload|(?<!in the )conversation|request size) (?:size )?exceed
         exceed\w{{0,2}} ~ (?:model|input|prompt|max|maximum) (?:tokens?|length) limit
         exceed\w{{0,2}} ~ max(?:imum)? (?:message tokens|(?:request |body )?size$)
         reduce the length of the messages | range of input length | inputs tokens max new
         total message (?:size|tokens?) … exceed | more than max tokens allowed
         too many (?:input tokens|total text bytes)(?! per) | max tokens must be at least 1 got""",
)

_BAD_HISTORY = _rule(
    kinds.BAD_HISTORY,
    rf"""{_TOOL}\b.{{0,120}}\b(?:without|must (?:be|have)|not found|not follow|corresponding)
         {_TOOL}\b.{{0,120}}\b(?:did not have|not match|concurrency|preced|mismatch|unique)
         (?:unexpected|duplicate|missing|orphan(?:ed)?|unmatched|unknown) {_TOOL}
         tool (?:use |call )?ids? … (?:invalid|missing|required|should|not found)
         invalid tool (?:use|call) id | tool use (?:name|input) | no {_TOOL} (?:found|for)
         (?:messages?|input|contents?) \d{{1,5}} … (?:required|should|must|invalid|too long|empty)
         (?:invalid|unknown parameter|missing required parameter) (?:messages|input) \d
         function (?:calls?|response) (?:turn|parts|and responses) | role tool must
         (?:invalid|missing|corrupted) ~ signature (?:in|for) (?:think|function)
         thought signature | thinking blocks? | expected thinking | redacted thinking
         reasoning (?:content|details) | encrypted (?:content|index|std) | failed to decrypt
         without its required | item with id\b.{{0,90}}not found | duplicate item
         previous response … not found | roles? ~ (?:must )?alternate | alternate between
         (?:expected last|unexpected) role | role … must (?:precede|follow) | message prefill
         (?:first|last|final|system|assistant) (?:message|turn|content) … (?:must|can not|should)
         must (?:start|end|begin) with a user | consecutive (?:user|assistant) | no user query
         (?:content|blocks?|text field|message) … (?:non empty|not be empty|is blank)
         non empty content | (?:low|high|lone|unpaired) surrogate
         (?:image|pdf) … (?:exceed|too large|not be processed|not valid|not match|password)
         (?:not process|unable to (?:process|resize)|invalid|too many) (?:input )?(?:image|pdf)
         (?:image|media) (?:type|format) … not supported
         not … valid (?:image|pdf) | image poisoning | item id … not belong
         (?:parse|invalid) (?:tool call|function) arguments | function arguments … must""",
)

_USED_UP = _rule(
    kinds.USED_UP,
    rf"""per (?:day|week|month)\b | (?:calls|requests|tokens) (?:a )?(?:day|week|month)\b
         [tr]pd\b | (?:hour|week|month) allocated quota
         {_PERIOD} … (?:limit|quota|allowance|allocation|cap\b|usage|credits|included)
         (?:usage|session|plan) (?:limit|cap\b|quota) | (?:free|included) usage ~ {_SPENT}
         (?:hit|reached) your (?!.{{0,30}}(?:rate|concurren|minute))(?:\w{{1,20}} ){{0,4}}limit
         (?:opus|sonnet|fable) ~ limit reached | out of (?:\w{{1,12}} )?(?:usage|messages)
         exhausted your capacity | quota ~ (?:exhausted|reset|refresh) | allowance ~ {_SPENT}
         (?:used|exhausted) (?:up |all )?(?:of )?(?:your|the) ~ (?:usage|quota|allowance|requests)
         (?:usage|limit|allowance) ~ (?:resets?|renews?|refresh) … (?:hour|day|week|month)
         limit … (?:{_PERIOD}|(?:this|current|billing) (?:window|period|cycle|month|week))\b
         (?:free|trial|subscription(?: rate)?|package) (?:model |request )?limits?\b
         billing cycle | premium (?:requests?|model quota)""",
)

_NOT_OFFERED = _rule(
    kinds.NOT_OFFERED,
    r"""(?:model|deployment)\b.{0,80}\b(?:not (?:be |was )?found|not exist|not supported)
        model\b.{0,80}\b(?:decommissioned|deprecated|retired|end of (?:its )?life|discontinued)
        model … (?:no longer|restricted|not (?:enabled|allowed|permitted|activated|installed))
        model ~ (?:is|been|was) (?:deactivated|disabled|removed|sunset|blocked)
        (?:failed|unable) to load ~ model
        (?:unknown|invalid|unsupported|no such|not a valid|not a recognized|not find) model
        model (?:identifier|id|name) ~ invalid | issue with the selected model
        model unavailable (?!.{0,40}(?:try|later|due|temporar|load)) | unknown provider
        no (?:endpoints|allowed providers) ~ (?:found|available) | no (?:route|provider) for
        no (?:\w{1,12} )?models? (?:is )?(?:loaded|selected|available for session|configured)
        (?:not have|no|not allowed to|not authorized to) access ~ model | must be verified
        on demand throughput | use case details | api has not been used | data policy
        model access ~ denied | access to ~ model ~ denied
        (?:country|region|location|territory) … not supported
        unsupported (?:countr|region|location) | only authorized for use with
        (?:clients?|apps?|agents?) ~ not (?:supported|allowed)
        only available for coding agents""",
)

_MISCONFIGURED = _rule(
    kinds.MISCONFIGURED,
    r"""not support ~ (?:tool|function|image|think|vision|reason|stream|parameter|model|system)
        (?:tools?|calling|images?|input|thinking|parameter|effort|role) … not (?:support|avail)
        (?:unsupported|unknown|unrecognized|unexpected) ~ (?:parameter|value|argument|field|variant)
        unknown name | property ~ unsupported | extra inputs | extra forbidden
        tool choice requires
        pars\w{1,3} grammar | (?:chat|prompt|this) template
        requires jinja | jinja template | invalid ~ schema | schema is invalid | tools \d{1,4}\b
        (?:max (?:\w{3,10} )?tokens|temperature|top p|budget tokens) … (?:must|should)
        max (?:completion |output )?tokens … (?:too large|maximum|invalid|range|above)
        (?:invalid|range of) ~ (?:max tokens|temperature|reasoning effort|beta flag)
        (?:too many|maximum of \d{1,4}) tools | duplicate tool | tool names must be unique
        requires more system memory | self signed | (?<!unknown )certificate
        (?:invalid|failed to parse) (?:base )?url | url ~ can not be parsed | host not allowed
        environment variable(?!.{0,40}(?:key|token)) | sandbox error
        (?:newer|minimum|unsupported|outdated) ~ version
        or newer is required
        (?:upgrade|update) ~ (?:client|cli|latest version) | no space left
        disk.{0,120}\bis full | required but not (?:provided|installed|found)""",
)

_REJECTED = _rule(
    kinds.REJECTED,
    rf"""(?:invalid|incorrect|expired|revoked|bad|no|missing|wrong) ~ (?:api ?key|credentials|grant)
         (?:invalid|expired|revoked|missing) ~ (?:bearer|access|o?auth|refresh|security) token
         {_SECRET}\b.{{0,40}}\b(?:expired|revoked|not valid|is invalid|invalidated|leaked)
         api ?key ~ (?:missing|not set|not found|required|invalid) | expired token | api key helper
         run login | (?:log|sign) ?in again | not (?:logged|signed) in | re ?authenticate
         not (?:load|resolve|find) ~ (?:credentials|authentication)
         refresh token ~ (?:used|reused)
         insufficient ~ (?:scopes?|permissions) | missing scopes | scope requirement
         (?:missing|no) … authori[sz]ation | missing environment variable | signed out
         (?:connection|{_SECRET}) is no longer valid | (?:login|sign in|auth) (?:fail|unavailable)
         request signature | no longer accepts … (?:session|token|key)
         (?:requires?|finish|complete) ~ (?:sign|log)(?:ing|ging)? ?in\b""",
)

# Wording that settles the cause whatever the status, since providers send an empty balance as a
# 400, a 401, a 429 and a 500. The first rule that matches wins. Errors give advice in the words of
# other kinds ("add credits" on a daily limit), so a phrase says what happened and not what to do.
SURE = (
    _rule(
        kinds.THROTTLED,
        r"""not your usage limit | would exceed the rate limit | high frequency
            current quota(?s:.{0,200})code token limit
            another ~ process is refreshing | spend limit unavailable""",
    ),
    _rule(kinds.CUT_OFF, r"response exceeded ~ output token"),
    # These go on to speak of billing or of the context window.
    _rule(kinds.NOT_OFFERED, r"available in your (?:region|country)"),
    _rule(
        kinds.MISCONFIGURED,
        r"""max (?:\w{3,10} )?tokens must be (?:less|at most|below)
            max(?:imum)? (?:output )?tokens (?:that )?you (?:requested|asked)""",
    ),
    _NO_CREDIT,
    _SPEND_CAP,
    _SWITCHED_OFF,
    _FILTERED,
    _NOT_IN_PLAN,
    _TOO_LARGE,
    _BAD_HISTORY,
    _USED_UP,
    _rule(
        kinds.THROTTLED,
        r"""per (?:min|sec) | [tr]p[ms]\b | qps\b | concurren(?!.{0,40}not support)
            allocated quota exceeded
            eg check quota | rate quota | token quota exceeded | per base model""",
    ),
    # One provider's words for an empty balance, which others borrow for limits that do reset.
    _rule(kinds.NO_CREDIT, r"insufficient quota"),
    _rule(
        kinds.USED_UP,
        r"""current quota(?s:.{0,900})resource exhausted | current quota(?s:.{0,300})metric
            resource exhausted(?s:.{0,200})current quota""",
    ),
    _rule(kinds.NO_CREDIT, r"check your plan"),
    _rule(
        kinds.USED_UP,
        rf"""quota ~ (?:{_SPENT}|used) | (?:exceeded|no|out of|reached) ~ quota | per hour""",
    ),
    _NOT_OFFERED,
    _MISCONFIGURED,
    _REJECTED,
)

# An error that asks for money or for an admin, and for no patience, is the human's to cure.
ASKS_FOR_MONEY = phrases(
    r"""top ?up | recharge | refill | (?:add|buy|purchase) ~ (?:credits?|funds|balance|payment)
        credit card | (?:billing|payment) (?:details|information|settings)
        purchase an? (?:subscription|plan)
        (?:renew|reactivate) ~ (?:subscription|plan) | membership"""
)
ASKS_FOR_AN_ADMIN = phrases(rf"{_ADMIN} … (?:raise|increase|higher|lift|adjust)")
ASKS_FOR_PATIENCE = phrases(
    r"""(?:try|retry)\b | wait | later | temporar | resets?\b | refresh | slow down | throttl
        rate ?limit(?! error)"""
)
# Credits that come back within days are a plan's limit by another name.
RENEWS_SOON = phrases(
    r"""(?:daily|weekly|hourly|today)(?s:.{0,120})\b(?:resets?|renews|refreshes|tomorrow)\b"""
)

# These go before the status, since a throttle comes as a 400, a 403 and a 500 too.
THROTTLES = (
    _rule(
        kinds.THROTTLED,
        r"""rate ?limit | too many (?:requests|calls) | too many tokens (?:please|processed)
            throttl | resource (?:has been )?exhausted | slow down | too (?:quickly|frequent|fast)
            limiting requests | cool(?:ing)? ?down | request (?:limit|rate)""",
    ),
)

# Wording that goes after a status that means something, such as the 401 in "stream error: 401".
LIKELY = (
    _rule(kinds.NO_CREDIT, r"payment (?:required|method) | (?:add|buy|purchase) ~ credits"),
    _rule(kinds.TOO_LARGE, r"too many tokens | token limit | exceeds the limit of \d"),
    _rule(
        kinds.DISCONNECTED,
        r"""e(?:conn[a-z]{4,8}|(?:socket)?timedout|pipe|notfound|proto|addrnotavail)\b
            e(?:host|net)(?:unreach|down|reset)\b | unknown certificate | no such host
            eai again | und err | getaddrinfo | fetch failed | failed to fetch | failed reason
            (?:web ?)?socket | other side closed | broken pipe | premature | eof\b | goaway
            (?:unable to|not|failed to) (?:connect|reach|resolve) | no (?:internet|route to host)
            connection ~ (?:error|failed|refused|reset|lost|closed|dropped|aborted|terminated)
            network (?:\w{1,10} )?(?:error|failure|unreachable|lost|issue) | name resolution
            timed ?out | deadline exceeded | went to sleep | mid (?:response|stream)
            (?:stream|streaming|response) … (?:ended|closed|disconnected|interrupted|stalled)
            (?:stream|streaming|sse) … (?:error|fail|cancell?ed|cut|abort|unreadable|reset|malform)
            (?:invalid|malformed|incomplete|truncated|broken|error) … (?:stream|streaming|sse)\b
            response … (?:stopped|never arrived|incomplete|malformed|cut (?:off|short))
            ended (?:without|the response) | (?:stopped|ended|closed) before | bad record mac
            error (?:sending request|decoding response|while reading) | incomplete chunked
            content block (?:not found|already closed) | (?:tls|ssl) handshake | transport error""",
    ),
    _rule(
        kinds.SERVER_FAULT,
        r"""overload | capacity | high (?:demand|load|traffic|volume) | heavy load | busy
            temporar | bad gateway | service ~ unavailable | no healthy | maintenance
            (?:internal|server) (?:\w{1,12} ){0,2}(?:error|exception) | loading model
            (?:model|server|backend|service|worker|engine) ~ (?:loading|not ready|warming|crashed)
            (?:model|server|backend|service|worker|engine) ~ (?:unloaded|(?:re)?starting|is down)
            admission ceiling | degraded | outage
            (?:no|not any) ~ (?:instances?|workers?|slots?)\b
            model produced invalid | (?:tool call|type) validation failed
            (?:empty|malformed|invalid|unpars\w{4,5}) ~ (?:response|function call|completion|chunk)
            (?:incomplete|truncated|unexpected|partial) ~ (?:response|reply|completion)\b
            no (?:response|output|content|choices)\b
            (?:not (?:get|return|send|produce|receive)|without) an?y? (?:response|reply|answer)
            tool call ~ not be parsed | unfinished tool call | failed to (?:call a|generate)
            response (?:has|with) no body
            (?:reason|stopped with) (?:error|network|abort|other)""",
    ),
    _rule(
        kinds.REJECTED,
        r"""(?:un)?authenticat | unauthori[sz]ed | not authori[sz]ed | invalid token | forbidden
            refresh ~ token | (?:token|oauth) refresh | (?:access|permission) denied
            (?:verify|confirm|activate) your (?:account|email|identity|phone)
            (?:in|from) token$""",
    ),
    _rule(kinds.NOT_OFFERED, r"model … not available | can only be used (?:from|in|with)"),
)

# A refusal in unknown words still says what it is about: the size, the history or the settings.
SUBJECTS = (
    _rule(
        kinds.TOO_LARGE,
        r"""(?:tokens|length|bytes) … (?:exceed|limit|maximum|more than|greater than)
            exceed\w{0,2} … (?:tokens?|length|bytes) | n ctx | n keep | compact""",
    ),
    _rule(
        kinds.BAD_HISTORY,
        rf"""{_TOOL} | messages\b | roles?\b | (?:user|assistant|system) (?:message|turn)
             contents?\b(?! type) | signature | call id | image | unprocessable by | items?\b
             parts\b
             history
             conversation""",
    ),
    _rule(
        kinds.MISCONFIGURED,
        r"""model(?! group) | provider (?:is|must|not) | parameter \w | header | schema | tools?\b
            thinking
            reasoning | version | region | location | project | endpoint | url\b | config | beta
            not (?:support|allowed|permitted|implemented) | unsupported | is missing
            (?:is|are) required | must be set""",
    ),
)
# What makes an error a refusal, when no status or name says so.
REFUSAL = phrases(
    r"""invalid | must\b | should\b | missing | require[sd] | unsupported | not (?:support|allow)
        expected | can not be | only\b | exceed | supported | rejected"""
)
# These outweigh a "try again", which then means after the request has been changed.
FLAT_REFUSAL = phrases(r"not (?:support|allow|permit) | unsupported | (?:is|are) required")
# A 401 or 403 that names the model is about the plan, and not about the key.
ABOUT_THE_MODEL = phrases(r"models?\b")

# A gateway's word that the provider behind it failed. It says so of a refusal too.
RELAYED = (
    _rule(
        kinds.SERVER_FAULT,
        r"""provider ~ (?:error|failed|failure) | upstream | no available | all ~ failed
            (?:failure|error) ~ (?:while|during) (?:generat|process|stream)""",
    ),
)

# Hints, which count for nothing in a bad request, since a refusal too may end with "try again".
HINTS = (
    # As a throttle, which a far reset makes a quota. An outage stays one however long it is.
    _rule(kinds.THROTTLED, rf"limit {_SPENT}(?s:.{{0,120}})\b(?:try|retry|wait)"),
    _rule(
        kinds.SERVER_FAULT,
        r"""unavailable | queue | retry (?:delay|limit) | after ~ (?:retries|attempts) | went wrong
            (?:try|retry|repeat) ~ (?:again|later|shortly|in|after)\b | (?:can|please) retry
            retrying | retryable | transient | out of memory | memory limit | crash
            (?:unexpected|compute|inference|generation|backend|engine) (?:error|fail)
            (?:ended|finished) with ~ (?:failed|error)""",
    ),
    _rule(
        kinds.DISCONNECTED,
        r"""network | connection | timeout | terminated | unexpected end of | disconnect
            (?:request|operation|context) (?:was )?(?:aborted|cancell?ed) | http ?2 | proxy
            net err
            (?:json|sse) pars | not parse | not valid json | unexpected token | (?:ssl|tls)\b""",
    ),
    _rule(kinds.USED_UP, rf"limit {_SPENT}"),
)

# "Limit 30000, Requested 50012": a request that no wait will make fit.
LIMIT_AND_REQUEST = phrases(r"limit (\d{1,12}) (?:used \d{1,12} )?requested (\d{1,12})")

# A plan's limit is one however soon it lifts. A mere "quota" may be counted by the minute.
PLAN_LIMIT = phrases(r"usage | your (?:\w{1,20} )?limit")

# Google puts a delay of under a minute on a daily quota too, and it says nothing of the reset.
DAILY_METRIC = phrases(r"per day per (?:project|user) | per model per day")

# The length of a limit's window, as in "5-hour limit" and "limit reached for 5 hour".
COUNTED_WINDOW = phrases(
    r"""(\d{1,3}|five|seven) ?(h|hour|day|week)s? ~ (?:limit|window|quota|cap\b|usage|period)
        limit (?:reached )?(?:for|per|every) (\d{1,3}) (hour|day|week)"""
)
COUNTS = {"five": 5, "seven": 7}
NAMED_WINDOWS = (
    (phrases(r"hourly | per hour"), 3600),
    # The agents that speak of a session's limit mean five hours.
    (phrases(r"session (?:usage )?limit"), 5 * 3600),
    (phrases(r"daily | per day | todays"), 86400),
    (phrases(r"weekly | per week"), 7 * 86400),
    (phrases(r"monthly | per month"), 31 * 86400),
)

# Cerebras answers a request that is too long with a bare 400.
BARE_400 = phrases(r"400 (?:status code )?no body")

# Z.ai writes China time with no zone. Its codes give it away behind a gateway too.
CHINA_TIME_PROVIDER = verbose(r"z[.\-_]?ai\b | zhipu | bigmodel | \bglm")
CHINA_TIME_ERROR = verbose(r"(?:code\W{1,6}|\[)13[01]\d\b | 限额将在")
FULL_TIMESTAMP = verbose(r"\d{4}-\d\d-\d\d")

# What differs between two showings of one error: ids, dates and numbers.
VOLATILE = verbose(r"""
    (?<![a-z\d]) (?: (?:req|msg|chatcmpl|resp|toolu|call|gen)[_-][\w-]{1,200}+
                   | [a-z]{0,200}+\d[a-z\d]{0,200}+ | [a-f]{4,32}+(?=-) | (?<=-)[a-f]{4,32}+ )
  | (?:request|trace|correlation)[\s_-]?id\W{1,6}[\w-]{1,200}+
  | \b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m)\b
""")
