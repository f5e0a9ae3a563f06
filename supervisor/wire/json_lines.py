"""Reads JSON Lines as people save them. One bad line doesn't spoil the rest."""

import codecs
import json
from collections.abc import Callable, Iterator
from typing import Any


def objects(
    data: bytes, complain: Callable[[int, str], None]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. `complain` gets the number and the fault of the others."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    for number, line in enumerate(data.splitlines(), 1):
        try:
            # Files that were joined together have a byte order mark in the middle.
            text = line.decode("utf-8-sig")
            if not text.strip():
                continue
            value = json.loads(text)
        except UnicodeDecodeError:
            complain(number, "it is not UTF-8; save the file as UTF-8")
        except json.JSONDecodeError as error:
            complain(number, f"it is not one JSON object: {error.msg} at column {error.colno}")
        except (ValueError, RecursionError):
            complain(number, "it is nested too deeply, or has an absurd number")
        else:
            if isinstance(value, dict):
                yield number, value
            else:
                complain(number, "it is not a JSON object")
