"""Builds unstall's chain from the built-in parts and whatever entry points add."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any

import structlog

from actors.messages.chain import Chain, Detector, Judge, Recovery
from actors.unstall.detectors import DETECTORS
from actors.unstall.recoveries import RECOVERIES

log = structlog.get_logger()


def build_chain(
    detectors: Iterable[Detector] | None = None,
    judge: Judge | None = None,
    recoveries: Iterable[Recovery] | None = None,
) -> Chain:
    """A part that is given replaces both the built-in one and its entry points."""
    return Chain(
        tuple(detectors) if detectors is not None else (*_load("detectors"), *DETECTORS),
        tuple(recoveries) if recoveries is not None else (*_load("recoveries"), *RECOVERIES),
        judge or next(iter(_load("judge")), None),
    )


def _load(group: str) -> list[Any]:
    parts = []
    for entry in sorted(entry_points(group=f"heeler.{group}"), key=lambda entry: entry.name):
        try:
            parts.append(entry.load())
        except Exception as error:
            log.warning("plug-in skipped", group=group, name=entry.name, error=repr(error))
    return parts
