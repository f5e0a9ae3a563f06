"""Takes an error apart into its status, the names that it goes by, and its plain words."""

import re

from msgspec import Struct

from actors.reading.patterns import error_codes as codes
from actors.reading.patterns.verbose import verbose

# Links, ids, and fields and prefaces that are there whatever went wrong. An anchor in a list of
# error codes stays, since only that tells Alibaba's throttle from OpenAI's empty balance.
_NOISE = verbose(r"""
    (?:url:\s)? https?:// (?: (?!error-code\#) [^\s"'<>\\] ){1,300}
  | (?<![A-Za-z0-9]) (?=[A-Za-z]{0,15}+\d) [A-Za-z0-9]{16,200}+
  | (?<![\w-]) (?:x|anthropic)-(?:rate-?limit|codex)[\w-]{0,60}+
  | (?<=["']) [\w-]{1,40}+ (?=\\{0,7}["']\s?:\s?(?:null|None|[Ff]alse|[{\[]))
  | when\scalling\sthe\s\w{1,60}+\soperation | InternalError\.Algo\.(?=[A-Z])
""")
_ESCAPED_CHARACTER = verbose(r"\\{1,4}u([0-9a-fA-F]{4})")
_ESCAPED_APOSTROPHE = verbose(r"\\{1,7}'")
_WORD_BREAK = verbose(r"(?<=[a-z])(?=[A-Z]) | (?<=[A-Z]{2})(?=[A-Z][a-z]) | \\[nrt]")
_INSIDE_A_WORD = verbose(r"(?<=[a-z])['’](?=[a-z]) | (?<=\d),(?=\d{3}) | (?<=\be)\.(?=g\.)")
# The fields that every body has end a sentence too, and their keys are no part of what is said.
_SENTENCE_END = verbose(r"""
    (?<!\beg)[.!?](?=\s) | [·∙。]
  | ["'] (?: message | type | code | error | param | status | detail | model(?:\sid)? )
    \\{0,7}["']\s?:
""")
_PUNCTUATION = verbose(r"[\W_]+")
_CONTRACTIONS = (("can't", "can not"), ("cannot", "can not"), ("n't", " not"))


class Parts(Struct, frozen=True):
    # 0 if it is not known.
    status: int
    # As `name_key` leaves them, the innermost first. The agent's own word comes last.
    names: tuple[str, ...]
    numbers: tuple[str, ...]
    words: str


def parts_of(error: str, status: int, error_kind: str) -> Parts:
    """A gateway wraps the provider's error in its own, so what is written last is the truest."""
    statuses = [int(found) for found in reversed(codes.STATUS.findall(error))] + [status]
    named = [*codes.NAMED_FIELD.finditer(error), *codes.BARE_NAME.finditer(error)]
    names = [found[1] for found in sorted(named, key=re.Match.start, reverse=True)]
    return Parts(
        next((each for each in statuses if 400 <= each < 600), 0),
        tuple(name_key(name) for name in (*names, error_kind[:100])),
        tuple(codes.NUMBER.findall(error)),
        words_of(error),
    )


def name_key(name: str) -> str:
    return codes.NAME_NOISE.sub("", _PUNCTUATION.sub("", name.lower()))


def words_of(error: str) -> str:
    """Lower case, one sentence to a line, and one space between words."""
    text = _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), error)
    text = _WORD_BREAK.sub(" ", _NOISE.sub(" ", text)).lower().replace("’", "'")
    text = _ESCAPED_APOSTROPHE.sub("'", text)
    for short, long in _CONTRACTIONS:
        text = text.replace(short, long)
    sentences = _SENTENCE_END.split(_INSIDE_A_WORD.sub("", text))
    return "\n".join(_PUNCTUATION.sub(" ", sentence).strip() for sentence in sentences)
