"""Reads JSON Lines as people save them, a line at a time. One bad line doesn't spoil the rest."""

import io
import json
from collections.abc import Callable, Iterator
from typing import Any

NOT_TEXT = "it is not UTF-8; save the file as UTF-8"


def objects(
    file: io.BufferedReader, complain: Callable[[int, str], None]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. `complain` gets the number and the fault of the others."""
    number = 0
    with io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape") as lines:
        try:
            for number, line in enumerate(lines, 1):
                # Files that were joined together have a byte order mark in the middle.
                if not (text := line.lstrip("\ufeff").rstrip()):
                    continue
                if isinstance(value := _parse(text), dict):
                    yield number, value
                else:
                    complain(number, value)
        except UnicodeDecodeError:  # in UTF-16, nothing after the damage can be trusted
            complain(number + 1, NOT_TEXT)


def _parse(text: str) -> dict[str, Any] | str:
    """The object, or the fault."""
    if text.startswith("["):
        return "it begins a JSON array; put one object on each line instead"
    try:
        text.encode()  # the bytes that didn't decode are still in it
        value = json.loads(text)
    except UnicodeEncodeError:
        return NOT_TEXT
    except json.JSONDecodeError as error:
        return f"it is not one JSON object: {error.msg} at column {error.colno}"
    except (ValueError, RecursionError):
        return "it is nested too deeply, or has an absurd number"
    return value if isinstance(value, dict) else "it is not a JSON object"
