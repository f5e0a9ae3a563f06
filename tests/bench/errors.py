"""How long the rules take over an error, in the shapes that cost them most."""

import time
from statistics import median

from actors.reading.errors import MAX_ERROR_CHARS, read_error
from tests.bench.pairs import alternate, compare, say, seconds

SHAPES = {
    "Chinese": "请求处理过程中出现了一些情况",
    "prose": "the widget could not be frobbed because of something ",
    "the first words of phrases": "model quota tool use message exceeded your limit ",
    "quotes": '\\"type\\":',
    "digits": "4",
    "cues for a time": "retry at ",
}


def reading(unit, length):
    error = (unit * length)[:length]

    def processor_time():
        start = time.process_time()
        read_error(error, headers={}, provider="", at=0, zone="")
        return time.process_time() - start

    return processor_time


def errors():
    for name, unit in SHAPES.items():
        longest, tenth = alternate(*(reading(unit, MAX_ERROR_CHARS // n) for n in (1, 10)))
        compare(f"an error of {name}", longest, tenth, "a tenth of it", 15)
        say(f"an error of {name}", seconds(median(longest)), "20 ms", median(longest) <= 0.02)
