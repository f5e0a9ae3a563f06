"""Searches text for a kind of phrase, in every language that it could be written in."""

import pkgutil
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module

from actors.reading.patterns import languages
from actors.reading.patterns.phrases import Language, Phrase
from actors.reading.patterns.verbose import verbose

# Longer than any word that a table looks for. With no bound, `\w+ing` takes quadratic time on
# a long word, and a paragraph of Chinese is one.
WORD_CHARS = 30
_OPEN_REPEAT = re.compile(r"(?<=\\[wWsSd])[+*]")

LANGUAGES: dict[str, Language] = {
    module.name: import_module(f"{languages.__name__}.{module.name}").LANGUAGE
    for module in pkgutil.iter_modules(languages.__path__)
}


def says(text: str, *phrases: Phrase) -> bool:
    """Whether `text` holds any of the phrases."""
    return any(pattern.search(spelled) for pattern, spelled in _searches(text, *phrases))


def position(text: str, *phrases: Phrase) -> int | None:
    """Where the first of the phrases starts."""
    found = (pattern.search(spelled) for pattern, spelled in _searches(text, *phrases))
    return min((match.start() for match in found if match), default=None)


def split(text: str, phrase: Phrase) -> list[str]:
    """The pieces of `text` that lie between the phrase's matches."""
    searches = _searches(text, phrase)
    spans = sorted(m.span() for pattern, spelled in searches for m in pattern.finditer(spelled))
    pieces, done = [], 0
    for start, end in spans:
        pieces.append(text[done:start])
        done = max(done, end)
    return [*pieces, text[done:]]


def says_in_earnest(text: str, phrase: Phrase) -> bool:
    """Whether the phrase is there once the words that only look like a request are taken out."""
    return says(" ".join(split(text, Phrase.NOT_ASKING)), phrase)


@cache
def compiled(language: str, phrase: Phrase) -> re.Pattern[str]:
    """Compiled on first use, since most users meet few of the languages."""
    bounds = {"+": f"{{1,{WORD_CHARS}}}", "*": f"{{0,{WORD_CHARS}}}"}
    source = LANGUAGES[language].phrases[phrase]
    return verbose(_OPEN_REPEAT.sub(lambda repeat: bounds[repeat[0]], source))


def _searches(text: str, *phrases: Phrase) -> Iterator[tuple[re.Pattern[str], str]]:
    for name, spelled in _spellings(text):
        for phrase in phrases:
            if phrase in LANGUAGES[name].phrases:
                yield compiled(name, phrase), spelled


# One sentence is searched for many phrases in a row.
@lru_cache(maxsize=16)
def _spellings(text: str) -> list[tuple[str, str]]:
    """The languages that `text` could be in, each with the text as its table spells it."""
    return [
        (name, text.translate(language.variants) if language.variants else text)
        for name, language in LANGUAGES.items()
        if re.search(language.letters, text)
        and not (language.foreign_letters and re.search(language.foreign_letters, text))
    ]
