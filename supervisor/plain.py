"""Text from a model or a repository, made harmless to show."""

from actors.reading.patterns.unseen import CONTROLS


def plain(text: str) -> str:
    return CONTROLS.sub("", text).replace("\t", "    ")


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def utf16_length(text: str) -> int:
    """How chat services count a message's length."""
    return len(text.encode("utf-16-le")) // 2
