"""How providers word each kind of error.

Rules are searched in the error's words: lower case, without links, and with names such as
`rate_limit_error` and `RequestsPerDay` split at each word. Every gap is bounded.
"""

import re

from msgspec import Struct

from actors.messages.finding import Cause
from actors.reading.patterns.verbose import verbose


class Rule(Struct, frozen=True):
    cause: Cause
    reason: str
    pattern: re.Pattern[str]


# The start of a Latin word, or any other script's character. It keeps "tpm" from matching inside
# an id, and spares trying every alternative at every letter.
_WORD_START = r"(?: (?<![a-z0-9])(?=[a-z0-9/]) | (?=[^\0-~]) )"


def _rule(cause: Cause, reason: str, pattern: str) -> Rule:
    return Rule(cause, reason, verbose(rf"{_WORD_START}(?:{pattern})"))


THROTTLED = "the provider is throttling requests"
USED_UP = "a usage limit was reached"
NO_CREDIT = "the account is out of credit"
TOO_LARGE = "the request is too large for the model"
REJECTED = "the provider rejected the credentials"
SERVER_FAULT = "the provider is failing or overloaded"
NOT_OFFERED = "the model or endpoint isn't available to this account"

# The first rule that matches wins. Errors give advice in the words of other kinds ("add credits"
# on a daily limit, "reduce the prompt length" on a throttle), so the surest wording goes first.
RULES = (
    _rule(Cause.TRANSIENT, THROTTLED, r"not\syour\susage\slimit"),
    _rule(
        Cause.FILTERED,
        "the provider's content filter refused it",
        r"""content\s(?:filter|policy|management\spolicy|moderation|exists\srisk) | responsible\sai
          | (?:usage|safety|acceptable\suse)\s(?:polic|system|filter|reasons|check) | flagged\s
          | (?:reason|blocked\s(?:due\sto|by|for))\W{1,6}
                (?:safety|recitation|refusal|sensitive|spii|blocklist)
          | prohibited\scontent | data\sinspection\sfailed | guardrail\sintervened | new\ssensitive
          | (?:inappropriate|sensitive|unsafe)\scontent | considered\shigh\srisk
          | 敏感 | 不安全 | 内容(?:审核|违规|安全)""",
    ),
    _rule(
        Cause.BILLING,
        NO_CREDIT,
        r"""(?:insufficient|not\senough|out\sof|no|more|all\savailable)\s(?:\w+\s)?
            (?:credits?|balance|funds)\b
          | (?:balance|credits?)\s(?:is\s|are\s|has\sbeen\s|have\sbeen\s)?
            (?:too\slow|insufficient|exhausted|depleted|not\senough)
          | can\sonly\safford | arrear | past\sdue | overdue | good\sstanding | unpaid
          | billing\s(?:hard\slimit|not\sactive|(?:is\s)?disabled|to\sbe\senabled|error)
          | (?:plan|subscription|package|trial)\s(?:has\s|is\s)?(?:expired|ended|inactive)
          | budget\s(?:has\sbeen\s)?exceeded | prompt\stokens\slimit\sexceeded
          | key\slimit\sexceeded(?!\s\((?:dai|week|month)ly) | free\sallocated\squota
          | free\stier\s.{0,30}exhausted | quota\sis\snot\senough | exceeded\scurrent\squota\serror
          | 余额不足 | 欠费 | 套餐已?[到过]期""",
    ),
    _rule(
        Cause.OVERFLOW,
        TOO_LARGE,
        r"""(?:prompt|input|request|payload|entity|conversation|messages?|body)\s
            (?:is\s|was\s)?too\s(?:long|large|big)
          | context\s(?:length|window|size|limit|overflow)
          | max(?:imum)?\s(?:prompt|model|input|context)\slen
          | (?:input|prompt)\s(?:token\scount|tokens?|length|size)\b.{0,50}
                (?:exceed|longer\sthan|too\slong)
          | exceeded\smodel\stoken\slimit | reduce\sthe\slength\sof\sthe\smessages
          | range\sof\sinput\slength | prompt\sexceeds
          | total\smessage\s(?:size|tokens?)\b.{0,30}exceed
          | too\smany\s(?:input\stokens|total\stext\sbytes)(?!\sper)
          | 上下文.{0,10}(?:超|过长) | (?:输入|prompt\s?).{0,10}(?:超长|过长|超过.{0,8}长度)""",
    ),
    _rule(
        Cause.BAD_HISTORY,
        "the provider rejected the conversation's history",
        r"""tool\s(?:use|calls?|results?)\b.{0,120}
            (?:without|must\s
                (?:be|have)|not\sfound|not\sfollow|corresponding|did\snot\shave|concurrency)
          | (?:unexpected|duplicate|invalid|missing)\s\W?tool\s(?:use|call)\sid
          | role\s\W?tool\W?\smust
          | no\stool\s(?:output|call)\sfound
          | function\s(?:calls?|response)\s(?:turn|parts|and\sresponses)
          | (?:invalid|missing\sa|missing|corrupted)\s\W?(?:thought\s)?signature\W?\s
                (?:in|for)\s\W?(?:think|function)
          | thought\ssignature | thinking\W?\sblocks? | expected\s\W?thinking | reasoning\scontent
          | encrypted\scontent | without\sits\srequired | item\swith\sid\s.{0,90}not\sfound
          | roles\smust\salternate | expected\slast\srole | unexpected\srole
          | assistant\smessage\sprefill
          | (?:content|blocks?|text\sfield)\s.{0,60}(?:non-empty|not\sbe\sempty|is\sblank)
          | non-empty\scontent
          | image\s.{0,40}exceeds? | could\snot\sprocess\simage | (?:low|high)\ssurrogate""",
    ),
    _rule(
        Cause.QUOTA,
        USED_UP,
        r"""per[\s-](?:day|week|month)\b | [tr]pd\b
          | (?:daily|weekly|monthly|hourly|(?:\d|five)[\s-](?:hour|day)s?)\W.{0,30}
                (?:limit|quota|allowance|cap\b)
          | (?:hour|week|month)\sallocated\squota
          | (?:usage|session|plan|spend(?:ing)?)\s(?:limit|cap\b)
          | (?:hit|reached)\syour\s(?!.{0,20}(?:rate|concurren))(?:\w+\s){0,2}limit
          | out\sof\s(?:\w+\s)?usage
          | exhausted\syour\scapacity | quota\sexhausted | billing\scycle | premium\srequests?
          | 使用上限 | [每今当本][日天周月].{0,12}(?:上限|限额|额度)
          | [额配][度额].{0,4}(?:用[完尽]|耗尽)""",
    ),
    _rule(
        Cause.TRANSIENT,
        THROTTLED,
        r"""per[\s-](?:min|sec) | [tr]pm\b | qps\b | concurren | allocated\squota\sexceeded
          | e\.g\.\scheck\squota | rate\squota | 并发 | 频率 | 频繁 | 限流 | 速率""",
    ),
    # One provider's words for an empty balance, which others borrow for limits that do reset.
    _rule(Cause.BILLING, NO_CREDIT, r"insufficient\squota | 额度不足"),
    _rule(
        Cause.QUOTA,
        USED_UP,
        r"current\squota.{0,900}resource\sexhausted | resource\sexhausted.{0,200}current\squota",
    ),
    _rule(Cause.BILLING, NO_CREDIT, r"plan\sand\sbilling\sdetails"),
    _rule(
        Cause.QUOTA,
        USED_UP,
        r"""quota\s(?:\w+\s){0,2}(?:exceeded|reached|used)
          | (?:exceeded|no|out\sof)\s(?:\w+\s){0,2}quota
          | per[\s-]hour""",
    ),
    _rule(
        Cause.TRANSIENT,
        THROTTLED,
        r"""rate[\s-]?limit | too\smany\s(?:requests|tokens) | throttl
          | resource\sexhausted | slow\sdown""",
    ),
    _rule(Cause.BILLING, NO_CREDIT, r"payment\s(?:required|method) | 充值"),
    _rule(
        Cause.SETUP,
        NOT_OFFERED,
        r"""model\b.{0,80}(?:not\sfound|not\sexist|not\ssupported|decommissioned|deprecated|retired)
          | (?:unknown|invalid|unsupported|no\ssuch|not\sa\svalid)\smodel
          | model\sidentifier\sis\sinvalid
          | no\sendpoints\sfound | deployment\s.{0,40}(?:not\sfound|not\sexist)
          | no\smodels?\s(?:loaded|selected)
          | (?:not|\w+n't)\shave\saccess\sto\s(?:the\s|this\s)?model | must\sbe\sverified
          | on-demand\sthroughput
          | (?:country|region|location|territory)\b.{0,30}not\ssupported
          | available\sin\syour\s(?:region|country)
          | (?:plan|subscription)\s.{0,30}not\s(?:yet\s)?include | api\shas\snot\sbeen\sused
          | 模型.{0,6}不存在 | 无权.{0,4}模型""",
    ),
    _rule(
        Cause.SETUP,
        "the agent or server is set up in a way that can't work",
        r"""(?:not|\w+n't)\ssupport\s(?:tool|function|image|think|vision)
          | tool\schoice\srequires | requires\s--
          | (?:unsupported|unknown|unrecognized)\s(?:parameter|value|request\sargument)
          | extra\sinputs
          | invalid\sschema | requires\smore\ssystem\smemory | self[\s-]signed | certificate
          | invalid\surl
          | (?:no|missing)\sapi\skey | api\skey\s(?:is\s)?(?:missing|not\sset)""",
    ),
    _rule(
        Cause.AUTH,
        REJECTED,
        r"""(?:invalid|incorrect|expired|revoked|bad)\s(?:x-)?
            (?:api[\s-]?key|credentials|grant|(?:bearer|access|auth)\stoken)
          | (?:key|token|credentials?|session)\b.{0,40}
                (?:expired|revoked|not\svalid|is\sinvalid|invalidated)
          | expired\stoken | (?:un)?authenticat | unauthori[sz]ed | /login
          | (?:log|sign)\s?in\sagain
          | not\slogged\sin | refresh\stoken | 鉴权 | 认证失败 | 身份验证
          | 令牌.{0,4}(?:过期|无效) | 无效的?令牌""",
    ),
    _rule(
        Cause.TRANSIENT,
        "the connection failed",
        r"""e(?:conn[a-z]+|timedout|pipe|notfound|(?:host|net)unreach)\b
          | eai\sagain | und\serr | fetch\sfailed
          | failed\sto\sfetch | socket | network | connection
          | (?:unable\sto|could\snot|cannot)\sconnect
          | timed?\s?out | deadline\sexceeded | terminated | premature | other\sside\sclosed
          | broken\spipe
          | stream\s.{0,30}(?:ended|closed|disconnected|error|interrupted) | ended\swithout | eof\b
          | unexpected\send\sof | error\s(?:sending\srequest|decoding\sresponse)
          | incomplete\schunked
          | 超时 | 网络""",
    ),
    _rule(
        Cause.TRANSIENT,
        SERVER_FAULT,
        r"""overload | capacity | high\s(?:demand|load|traffic) | busy
          | unavailable | temporar | bad\sgateway
          | (?:internal|server)\s(?:\w+\s){0,2}(?:error|exception) | loading\smodel
          | model\s.{0,20}(?:loading|not\sready)
          | no\shealthy\supstream | (?:try\sagain|retry)\s(?:later|shortly|in|after) | can\sretry
          | 繁忙 | 过载 | 负载 | 访问量过大 | 稍后[重再]试 | 内部错误""",
    ),
)

# Only if no wording is known, and only where a status is written: not any three digits.
STATUS = verbose(r"""
    (?: ^\W{0,3} | \b(?:http(?:/[\d.]{1,3})?|status|code|error)\W{1,5} ) ([45]\d\d) (?![\w-]|\.\d)
""")
STATUSES = {
    401: (Cause.AUTH, REJECTED),
    402: (Cause.BILLING, NO_CREDIT),
    403: (Cause.AUTH, REJECTED),
    404: (Cause.SETUP, NOT_OFFERED),
    413: (Cause.OVERFLOW, TOO_LARGE),
    429: (Cause.TRANSIENT, THROTTLED),
    **dict.fromkeys((408, 409, 425, 498, 499, *range(500, 600)), (Cause.TRANSIENT, SERVER_FAULT)),
}

# "Limit 30000, Requested 50012": a request that no wait will make fit.
LIMIT_AND_REQUEST = verbose(
    r"limit:?\s(\d{1,12}),\s(?:used:?\s\d{1,12},\s)?requested:?\s~?(\d{1,12})"
)

# Z.ai writes China time with no zone. Its codes give it away behind a gateway too.
CHINA_TIME_PROVIDER = verbose(r"z[.\-_]?ai\b | zhipu | bigmodel | \bglm")
CHINA_TIME_ERROR = verbose(r"(?:code\W{1,6}|\[)13[01]\d\b | 限额将在")
FULL_TIMESTAMP = verbose(r"\d{4}-\d\d-\d\d")

# Google puts a delay of under a minute on a daily quota too, and it says nothing of the reset.
DAILY_METRIC = verbose(r"per\sday\sper\s(?:project|user) | per\smodel\sper\sday")

LINK = verbose(r"https?://[^\s\"'<>]{1,300}")
WORD_BREAK = verbose(r"(?<=[a-z])(?=[A-Z]) | _ | \\[nt]")

# What differs between two showings of one error: ids, dates and numbers.
VOLATILE = verbose(r"""
    (?<![a-z\d]) (?: (?:req|msg|chatcmpl|resp|toolu|call|gen)[_-][\w-]++ | [a-z]*+\d[a-z\d]*+
        | [a-f]{4,}+(?=-)
                   | (?<=-)[a-f]{4,}+ )
  | (?:request|trace|correlation)[\s_-]?id\W{1,6}[\w-]++
  | \b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m)\b
""")

SPENDING = verbose(r"""
    \b spend(?:ing)?\s(?:limit|cap) | \b(?:budget|billing|credit|cost)\s(?:hard\s)?(?:limit|cap)
  | \b out\sof\s(?:extra\susage|credits) | 余额 | 消费(?:上限|限额)
""")
