"""Builds unstall's chain from the built-in parts and whatever entry points add."""

from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from typing import Any, TypeVar

import structlog

from actors.messages.chain import Chain, Detector, Judge, Recovery, name_of
from actors.unstall.detectors import DETECTORS
from actors.unstall.recoveries import RECOVERIES

log = structlog.get_logger()

Given = TypeVar("Given")
Result = TypeVar("Result")


def build_chain(
    detectors: Iterable[Detector] | None = None,
    judge: Judge | None = None,
    recoveries: Iterable[Recovery] | None = None,
) -> Chain:
    """A part that is given replaces both the built-in one and its entry points."""
    if detectors is None:
        detectors = (*_load("detectors"), *DETECTORS)
    if recoveries is None:
        recoveries = (*_load("recoveries"), *RECOVERIES)
    return Chain(
        tuple(part if part in DETECTORS else _contained(part) for part in detectors),
        tuple(part if part in RECOVERIES else _contained(part) for part in recoveries),
        judge or next(iter(_load("judge")), None),
    )


def _contained(part: Callable[[Given], Result]) -> Callable[[Given], Result]:
    """Makes `sys.exit()` an ordinary error, for which the part is skipped and the daemon stays."""

    def contained(given: Given) -> Result:
        try:
            return part(given)
        except SystemExit as exit:
            raise RuntimeError(f"it called sys.exit({exit.code!r})") from None

    contained.__name__ = name_of(part)
    return contained


def _load(group: str) -> list[Any]:
    parts = []
    for entry in sorted(entry_points(group=f"heeler.{group}"), key=lambda entry: entry.name):
        try:
            parts.append(entry.load())
        except (Exception, SystemExit) as error:
            log.warning("plug-in skipped", group=group, name=entry.name, error=repr(error))
    return parts
