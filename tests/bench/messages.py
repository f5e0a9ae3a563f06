"""How long the rules take over a final message, in the shapes that cost them most."""

import time
from functools import partial
from statistics import median

from actors.reading.closing import closing_ask
from actors.reading.prose import read_prose
from actors.reading.sentences import MAX_CHARS, MAX_PROSE_CHARS
from tests.bench.pairs import alternate, compare, say, seconds

SHAPES = {
    "tildes": "~",
    "prose": "The parser now streams its input. ",
    "the first words of phrases": "if we can't when you ",
    "Chinese clauses": "，我把",
    "every script": "我あ가яa ",
    "questions in a list": "- a? ",
    "tags": "<p>a",
    "backticks": "`a",
}


def processor_time(unit, length):
    # The backtick keeps a row of tildes from being a fence, which a pattern finds out last.
    text = (unit * length)[: length - 1] + "`"
    start = time.process_time()
    closing_ask(text)
    read_prose(text)
    return time.process_time() - start


def messages():
    """Only so much prose is read, so growth is measured within that and the cost beyond it."""
    for name, unit in SHAPES.items():
        read = partial(processor_time, unit)
        whole, tenth = alternate(*(partial(read, MAX_PROSE_CHARS // n) for n in (1, 10)))
        compare(f"a message of {name}", whole, tenth, "a tenth of it", 15)
        longest = median(read(MAX_CHARS) for _ in whole)
        say(f"the longest message of {name}", seconds(longest), "50 ms", longest <= 0.05)
