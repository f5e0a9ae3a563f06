"""The shapes of secrets.

Each rule has cues, lower-case strings of which a text must hold one for the pattern to be tried:
most texts hold none. What a pattern's group `secret` matches is masked.
"""

import re

from msgspec import Struct


class Shape(Struct, frozen=True):
    cues: tuple[str, ...]
    pattern: re.Pattern[str]


def _shape(cues: str, pattern: str) -> Shape:
    return Shape(tuple(cues.split()), re.compile(pattern, re.VERBOSE | re.ASCII))


def _token(cues: str, pattern: str) -> Shape:
    return _shape(cues, rf"(?: (?<![\w-]) | (?<=\\[nt]) ) (?P<secret> {pattern} )")


SHAPES = (
    # A block that was cut short has no last line, and one inside JSON has escaped line breaks.
    # A listing or a diff puts something before each line.
    _shape(
        "-----begin",
        r"""(?P<secret> -----BEGIN[ A-Z0-9]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
            (?: (?:[^-]|-(?!----))*+ -----END[ A-Z0-9]{0,50}-----
              | (?: (?:\\[nrt]|[^A-Za-z\\]){1,16}? [A-Za-z0-9+/=]{16,}+ )*+
                (?: (?=\r?\n|\\n) (?:\\[nrt]|[^A-Za-z\\]){1,16}? [A-Za-z0-9+/=]++ \Z )? ) )""",
    ),
    _token("eyj", r"eyJ[\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*+"),
    # A digit or a capital tells a key from a hyphenated name such as sk-learn-compatible-wrapper.
    _token(
        "sk- xai- pplx- nvapi- tvly-",
        r"(?:c?sk|xai|pplx|nvapi|tvly)- (?=[\w-]{0,40}[\dA-Z]) [\w-]{20,}+",
    ),
    _token("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_ [A-Za-z0-9]{16,}+"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]|github_pat)_ \w{20,}+"),
    _token(
        "gsk_ hf_ npm_ r8_ dop_v1_ shpat_ lin_api_",
        r"(?:gsk|hf|npm|r8|dop_v1|shpat|lin_api)_ [A-Za-z0-9]{30,}+",
    ),
    _token(
        "glpat- pypi-age dckr_pat_ gocspx-", r"(?:glpat-|pypi-AgE|dckr_pat_|GOCSPX-) [\w-]{20,}+"
    ),
    _token("xox xapp-", r"(?:xox[abeprs]|xapp)- [\w-]{10,}+"),
    _token("akia asia", r"A[KS]IA [A-Z0-9]{16} \b"),
    _token("aiza ya29. hvs.", r"(?:AIza|ya29\.|hvs\.) [\w-]{24,}+"),
    # ntfy's and Telegram's. The second is often in a URL, right after "bot".
    _token("tk_", r"tk_ [A-Za-z0-9]{29} \b"),
    _shape(":aa", r"(?<!\d) (?P<secret> \d{6,12}+ :AA [\w-]{30,}+ )"),
    _token("sg.", r"SG\. [\w-]{16,}+ \. [\w-]{16,}+"),
    _shape("hooks.slack.com", r"hooks\.slack\.com/services/ (?P<secret> [\w/]{20,}+ )"),
    _shape("://", r":// [^\s:/@]{0,100}+ : (?P<secret> [^\s/\"']{1,200} ) @ (?=[\w\[])"),
    _shape(
        "authorization",
        r"""(?i: authorization \\?["']? \ ?[:=]\ ? \\?["']?
                 (?: (?:bearer|basic|token|digest)\ +
                   | (?=[\w.~+/=-]{0,40}\d) (?=[\w.~+/=-]{12}) ) )
            (?P<secret> [\w.~+/=-]{4,}+ )""",
    ),
    _shape("bearer", r"\b(?i:bearer)\ (?P<secret> (?=[\w.~+/=-]{0,40}\d) [\w.~+/=-]{12,}+ )"),
)

ASSIGNMENT_CUES = ("key", "token", "secret", "pass", "pwd", "credential")

# The end of a name that holds a secret, and its value. A bare `key` or `token` is too common in
# code, so it counts only in capitals, or with a value that looks random.
ASSIGNMENT = re.compile(
    r"""
    (?: (?P<sure> _KEY | TOKEN | _PASS | _PWD | CREDENTIALS?
                | (?i: pass(?:word|wd|phrase) | secret(?:_key_base)?
                     | (?:api|access|secret|private|signing|encryption|account|master)[_-]?key
                     | (?:access|refresh|auth|api|session|bearer|bot|private)[_-]?token ) )
      | (?i: token | (?<=[?&])key ) )
    (?P<sign> \\?["']? \ {0,3} (?: =(?![=>]) | :(?![:=]) ) \ {0,3} )
    (?: \\" (?P<escaped> [^"\\\n]{1,4000}+ )
      | " (?P<double> (?:[^"\\\n]|\\.){1,4000}+ )
      | ' (?P<single> [^'\n]{1,4000}+ )
      | (?P<bare> [^\s"'`,;&\\]++ ) )
    """,
    re.VERBOSE | re.ASCII,
)

# A command-line option whose value follows a space.
OPTION = _shape(
    "--pass --token --api --secret",
    r"""--(?:password|token|api-?key|secret)[ ]
        (?P<secret> (?=\S{0,40}\d) [^\s"'`$<\[-][^\s"'`]{5,}+ )""",
)

# A value that says where the secret is, or that there is none.
NOT_A_VALUE = re.compile(
    r"""\[secret\] | \$[{(] | \$[A-Z_]+$ | \{\{ | \{\w*\}$ | <[\w\ -]*>?$ | (?:~|\.\.?)/
      | /[a-z]+/[\w./-]*$ | [*.]+$ | (?i:true|false|null|none|undefined)\W*$""",
    re.VERBOSE,
)
# An unquoted value that is a word, a type or an expression.
CODE_OR_WORD = re.compile(r"[A-Za-z_.]*+(?:[(\[{<]|\W*$)")
RANDOM = re.compile(r"(?=.{0,40}\d)[\w.~+/=-]{16,}$")

END_OF_KEY = re.compile(r"-----END[ A-Z0-9]{0,30}PRIVATE KEY")
# A line of its body, its short last line, or what a cut has left of a line.
LINE_OF_KEY = re.compile(
    r"""[A-Za-z0-9+/=]{16,}+
      | [A-Za-z0-9+/=]{1,15}+ (?= (?:\r?\n|\\n) [^\n\\]{0,12}? -----END )
      | \A [A-Za-z0-9+/=]++ (?= \r?\n | \\n )""",
    re.VERBOSE,
)
SPLIT_WORD = re.compile(r"\A[!-~\x1b]{1,400}")
