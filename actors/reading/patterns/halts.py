"""The punctuation of a prompt, in any language."""

from actors.reading.patterns.verbose import verbose

CLAUSE_END = verbose(r"[.!?,;:。！？，；：、…—–¡¿] | \s-\s")
LIST = verbose(r"[:：] [^.。]{0,100} [,，、]")
