"""The one way that this package's pattern tables are compiled."""

import re


def verbose(pattern: str) -> re.Pattern[str]:
    """Layout in `pattern` means nothing, so a space is written `\\s`."""
    return re.compile(pattern, re.VERBOSE)
