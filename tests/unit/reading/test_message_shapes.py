"""What holds for a message of any shape. `python -m tests.bench messages` times the worst ones."""

import random
import re
from re import _parser  # type: ignore[attr-defined]

import pytest

from actors.messages.finding import Verdict
from actors.reading import sentences, wording
from actors.reading.closing import MAX_ASK_CHARS, closing_ask
from actors.reading.halts import may_tell_to_stop, tells_to_stop
from actors.reading.patterns import asks, halts, prose
from actors.reading.prose import is_sure_form, read_prose
from actors.reading.sentences import MAX_CHARS, MAX_PROSE_CHARS, closing_sentences
from tests.unit.reading.test_error_shapes import repeats_without_end

SEEDS = range(10)
WORDS = sorted(
    {
        word
        for language in wording.LANGUAGES.values()
        for pattern in language.phrases.values()
        for word in re.findall(r"[^\W\d]+", re.sub(r"\\\w", " ", pattern))
    }
)
MARKS = [
    *"\"'\\{}[]()<>:,.;-_/|*#?!\n\t\r\0\ud83d\u2028İſ。，：？",
    *("\n- ", "\n1. ", "\n## ", "\n> ", "<b>", "</p>", "<li>", "&amp;", "&#0;", "&#xd800;"),
    *("[a](b)", "https://", "www.", "<tool_call>", "I'll", "Let me check:"),
]
CODE_MARKS = ["`", "~", "\n```\n", "\n~~~sh\n", "<code>"]
QUESTIONS = [
    "Should I drop it?",
    "要删除旧表吗？",
    "<b>Soll ich sie löschen?</b>",
    "Please confirm.",
]


def jumble(chance, marks):
    """Words from the tables and marks, now and then in a long run of one."""
    pieces = []
    for _ in range(chance.choice((1, 4, 20, 100))):
        piece = chance.choice(chance.choice((WORDS, WORDS, marks))) + chance.choice(("", " ", " "))
        pieces.append(piece * chance.choice([1] * 50 + [30, 2000]))
    return "".join(pieces)


def jumbles(seed, marks):
    chance = random.Random(seed)
    return [jumble(chance, marks) for _ in range(12)]


@pytest.mark.parametrize("language", wording.LANGUAGES)
def test_every_repeat_in_a_language_has_a_bound_and_no_phrase_matches_nothing(language):
    for phrase in wording.LANGUAGES[language].phrases:
        pattern = wording.compiled(language, phrase)
        assert not repeats_without_end(_parser.parse(pattern.pattern, pattern.flags)), phrase
        assert not pattern.search(""), phrase


@pytest.mark.parametrize("table", [asks, halts, prose])
def test_every_repeat_in_the_other_tables_has_a_bound(table):
    patterns = {name: p for name, p in vars(table).items() if isinstance(p, re.Pattern)}
    assert patterns
    for name, pattern in patterns.items():
        assert not repeats_without_end(_parser.parse(pattern.pattern, pattern.flags)), name


def test_the_pattern_for_a_fence_never_goes_back_over_a_run():
    """It is the one that reads whole lines of any length."""
    assert not re.search(r"(?:(?<![\[-])\*|,\})(?!\+)", sentences._FENCE.pattern)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_text_is_read_and_only_a_bounded_part_of_it(seed):
    for text in jumbles(seed, MARKS + CODE_MARKS):
        finding, ask = read_prose(text), closing_ask(text)
        assert sum(len(s.text) for s in closing_sentences(text)) <= MAX_PROSE_CHARS
        assert ask is None or 0 < len(ask.text) <= MAX_ASK_CHARS
        assert not is_sure_form(text, finding) or finding.verdict is Verdict.SUSPECT


@pytest.mark.parametrize("seed", SEEDS)
def test_a_closing_order_to_stop_raises_a_doubt_whatever_comes_before(seed):
    for text in jumbles(seed, MARKS + CODE_MARKS):
        assert may_tell_to_stop(f"{text}. Stop."), text
        assert not tells_to_stop(f"{text}. Rename the file."), text


@pytest.mark.parametrize("seed", SEEDS)
def test_a_closing_question_is_found_whatever_prose_comes_before(seed):
    for number, text in enumerate(jumbles(seed, MARKS)):
        ask = closing_ask(f"{text}\n\n{QUESTIONS[number % len(QUESTIONS)]}")
        assert ask is not None, text
        assert not ask.courtesy, text


@pytest.mark.parametrize("seed", SEEDS)
def test_what_a_code_block_holds_changes_nothing(seed):
    for text in jumbles(seed, MARKS):
        message = f"Done.\n```text\n{text[: MAX_CHARS // 2]}\n```\nAll tests pass."
        assert closing_ask(message) is None, text
        assert read_prose(message).verdict is Verdict.FINISHED, text


@pytest.mark.parametrize("seed", SEEDS)
def test_bold_type_in_html_reads_as_no_markup_at_all(seed):
    chance = random.Random(seed)
    for _ in range(30):
        text = " ".join(chance.choices(WORDS, k=8)) + chance.choice(".?:")
        assert closing_ask(f"<b>{text}</b>") == closing_ask(text)
        assert read_prose(f"<b>{text}</b>") == read_prose(text)
