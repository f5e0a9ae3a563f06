"""Cuts the end of a Markdown message into plain sentences, so that rules never match code."""

import html
import re
from enum import Enum, auto

from msgspec import Struct

# Only the end of a message says how it closes, and the bounds keep every reader fast.
MAX_CHARS = 16_000
MAX_LINES = 60
MAX_PROSE_CHARS = 3_000


class Kind(Enum):
    PROSE = auto()
    ITEM = auto()  # a list item, its indented continuation, or a table row
    HEADING = auto()
    QUOTE = auto()
    CODE = auto()  # a whole fenced block, with no text


class Sentence(Struct, frozen=True):
    kind: Kind
    # As written, less the list marker and emphasis.
    text: str
    # What rules match: lower case, with `code` for inline code and "url" for a link.
    plain: str
    # The whole line that it is in, with its list marker.
    line: str = ""


# The repeats are possessive. Otherwise a row of tildes is tried at every length.
_FENCE = re.compile(r"\s*+(?:[-*]\s|\d{1,2}\.\s)?(`{3,}+|~{3,}+)([^`]*+)")
_LIKE_START = re.compile(r"[A-Z#*`~]|(?![\x00-\x7f])\w")
_LIKE_PROSE = re.compile(r"[*_]*+(?:[A-Z][a-z']*+ [a-zA-Z]|(?![\x00-\x7f])[\w¿])[^{};=]*+")
_MARKERS = (
    (Kind.HEADING, re.compile(r"\s*#{1,6}\s+")),
    (Kind.QUOTE, re.compile(r"\s*>[>\s]*")),
    (
        Kind.ITEM,
        re.compile(
            r"""\s*(?: [-*+•·▪◦]\s+ | \| | [①-⑳]
                     | \(?(?:\d{1,2}|[A-Za-z])[.)]\s+ | [（(]?(?:\d{1,2}|[A-Za-z一二三四五])[、）]
                     | (?=(?:[Oo]ption|方案|选项)\s?[A-Z1-9一二三四]\s?[-:：—–(（]) )
              | \s{2,}(?=\S)""",
            re.VERBOSE,
        ),
    ),
)
_EMPHASIS = re.compile(r"\*\*+|(?<![\w`])[*_]{1,2}(?=[^\s*_])|(?<=[?？.!:])[*_]{1,2}(?![\w`])")
# HTML that only sets text, and what stands for it in Markdown. Any other tag may be code or a call.
_HTML = (
    (re.compile(r"</?(?:code|kbd|tt)>"), "`"),
    (re.compile(r"<li>"), "\n- "),
    (re.compile(r"<br ?/?>|</?(?:p|ul|ol|li|h[1-6]|blockquote|details|summary)>"), "\n"),
)
_TAG = r"</?(?:b|i|u|em|strong|mark|small|big|(?:span|font|a)(?: [^<>]{1,200})?)>"
_STYLE = re.compile(_TAG)
# Within a sentence such a tag may be what is asked about, so there only the rules go without it.
_STYLE_AT_AN_EDGE = re.compile(rf"(?:^|[?？.!:。！：>]|^\s?[-*]|^\d\.)\s?{_TAG}|{_TAG}\s?$")
_INLINE_CODE = re.compile(r"(`[^`]{1,300}`)")
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_LINK = re.compile(r"\[([^\[\]]{1,300})\]\([^()\s]{1,500}\)")
_OPAQUE = re.compile(
    r"""(?P<code> `[^`]{1,300}` )
      | (?:https?://|www\.) [!#-'*-;=?-Z_a-z~]{0,500} [\w/=](?a:(?<=\w)|(?<=[/=]))""",
    re.VERBOSE,
)
# A mark ends a sentence only before a space, Chinese or Japanese, which rules out `a?.b` and `1.5`.
_END = re.compile(
    r"""(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc) [.!?…؟]{1,6} ["')\]”’]{0,3} (?=\s|[\u3041-\u9fff])
      | [。！？]{1,6} [”’」）)]{0,3}""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]|[?？]")
_TYPOGRAPHY = str.maketrans("’‘", "''")


def closing_sentences(text: str) -> list[Sentence]:
    """The last sentences of a message, in order. Rules, emoji and blank lines are left out."""
    groups: list[list[Sentence]] = []
    room = MAX_PROSE_CHARS
    for line in reversed(outside_code(text)[-MAX_LINES:]):
        if line is None:
            groups.append([Sentence(Kind.CODE, "", "")])
            continue
        parts = _without_markup(line[-room:]).split("\n")
        groups.append([sentence for part in parts for sentence in _split(part)])
        room -= len(line)
        if room <= 0:
            break
    return [sentence for group in reversed(groups) for sentence in group]


def outside_code(text: str) -> list[str | None]:
    """The lines that aren't blank, with one None in place of each fenced block."""
    written = [line for line in text[-MAX_CHARS:].splitlines() if line.strip()]
    lines, fence = _without_blocks(written, "")
    if fence and not _LIKE_START.match(written[0]):
        # A long message arrives cut to its end, and the cut may have fallen inside a block.
        shifted, still_open = _without_blocks(written, fence)
        if not still_open:
            return shifted
    # A fence that was never closed must not hide a closing question.
    if fence and _LIKE_PROSE.fullmatch(written[-1]):
        lines.append(written[-1])
    return lines


def _without_blocks(written: list[str], fence: str) -> tuple[list[str | None], str]:
    """Takes the fence that is open at the start, and gives back the one open at the end."""
    lines: list[str | None] = []
    for line in written:
        found = _FENCE.fullmatch(line) if "```" in line or "~~~" in line else None
        if not fence:
            fence = found[1] if found else ""
            lines.append(None if found else line)
        elif line.rstrip().endswith(fence) and not (found and found[2].strip()):
            fence = ""
    return lines, fence


def _without_markup(line: str) -> str:
    """Leaves the words of HTML and of links. Inline code, at the odd places, stays as it is."""
    pieces = _INLINE_CODE.split(line)
    tags = (*_HTML, (_STYLE, "")) if _STYLE_AT_AN_EDGE.search(line) else _HTML
    for index in range(0, len(pieces), 2):
        piece = _LINK.sub(r"\1", pieces[index])
        for tag, markdown in tags:
            piece = tag.sub(markdown, piece)
        pieces[index] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), piece)
    return "".join(pieces)


def _split(line: str) -> list[Sentence]:
    line = _EMPHASIS.sub("", line).rstrip()
    kind, whole = Kind.PROSE, line.strip()
    for candidate, marker in _MARKERS:
        if found := marker.match(line):
            kind, line = candidate, line[found.end() :]
            break
    # Same length as the line, so that positions carry over.
    blanked = _OPAQUE.sub(lambda found: "x" * len(found[0]), line)
    ends = [found.end() for found in _END.finditer(blanked)]
    pieces = (line[a:b].strip() for a, b in zip([0, *ends], [*ends, len(line)], strict=True))
    return [Sentence(kind, piece, _plain(piece), whole) for piece in pieces if _WORD.search(piece)]


def _plain(text: str) -> str:
    text = _OPAQUE.sub(lambda found: "`code`" if found["code"] else "url", _STYLE.sub("", text))
    # The stand-ins can be longer than what they replace.
    return " ".join(text.translate(_TYPOGRAPHY).lower().split())[-MAX_PROSE_CHARS:]
