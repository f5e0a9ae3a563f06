"""Recognises a reply that has become the same few words, over and over."""

from actors.messages import sizes
from actors.messages.events import Output, Stop

# Nobody wants this much of one phrase, and a table of zeros is seldom as long. It is also all that
# a stop carries, which is the only evidence where the stream can't be seen.
STOP_AT_CHARS = sizes.TEXT_CHARS
# So that what repeats may be up to a quarter of a piece of the stream: a word or a paragraph.
FEWEST_REPEATS = 4


def after_piece(repeated_chars: int, piece: Output) -> int:
    """How much of the end of the reply only repeats itself."""
    return repeated_chars + piece.chars if _only_repeats(piece.text[-sizes.STREAM_CHARS :]) else 0


def at_stop(stop: Stop) -> int:
    text = stop.text[-STOP_AT_CHARS:]
    return len(text) if len(text) == STOP_AT_CHARS and _only_repeats(text) else 0


def _only_repeats(text: str) -> bool:
    # A cut may have split the character at either end.
    text = "".join(text[1:-1].split())
    period = text.find(text[: len(text) // 2], 1)
    return not text or (
        0 < period <= len(text) // FEWEST_REPEATS and text[period:] == text[:-period]
    )
