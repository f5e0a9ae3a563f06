"""Names for questions and plans. Every CLI start imports this, so it imports little."""

import zlib


def short_id(*parts: object) -> str:
    """What the human calls a question or a plan. It only has to differ from its neighbours."""
    return f"{zlib.crc32(repr(parts).encode()):08x}"[:6]
