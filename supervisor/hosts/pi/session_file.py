"""Reads the stops on the active branch of a pi session file, format versions 1 to 3."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from actors.dry_run import RecordedStop
from actors.messages.agent import Model
from actors.messages.checklist import Checklist
from actors.messages.events import Stop
from actors.unstall import texts
from supervisor.client.text import repaired
from supervisor.problem import Problem
from supervisor.wire import json_lines

NEWEST_VERSION = 3

Entry = dict[str, Any]


def recorded_stops(path: Path, complain: Callable[[int, str], None]) -> Iterator[RecordedStop]:
    request, checklist = "", Checklist()
    # The last reply is a stop unless pi itself goes on, as it does to retry.
    last: RecordedStop | None = None
    for number, entry in _active_branch(path, complain):
        message = entry["message"] if isinstance(entry.get("message"), dict) else {}
        match message.get("role"), entry.get("customType"):
            case "user", _:
                if last:
                    yield last
                last = None
                if texts.NUDGE_LABEL not in (text := _text(message)):
                    request = text
                    checklist = checklist if checklist.open else Checklist()
            case "assistant", _:
                stop = _stop(str(entry.get("id") or number), entry, message)
                last = RecordedStop(stop, request, checklist) if stop.reason != "toolUse" else None
            case "toolResult", _ if message.get("toolName") in ("plan", "task_todo"):
                checklist = _checklist(message.get("details")) or checklist
            case _, "heeler-todos":
                checklist = _checklist(entry.get("data")) or checklist
    if last:
        yield last


def _active_branch(path: Path, complain: Callable[[int, str], None]) -> list[tuple[int, Entry]]:
    lines = list(json_lines.objects(path.read_bytes(), complain))
    if not lines or lines[0][1].get("type") != "session":
        raise Problem("it is not a pi session file")
    version, entries = lines[0][1].get("version", 1), lines[1:]
    if not isinstance(version, int) or version > NEWEST_VERSION:
        raise Problem(f"its format is version {version}, and heeler reads 1 to {NEWEST_VERSION}")
    if version == 1:
        return entries
    # A parent comes before its children. If its line is damaged, the one before stands in for it.
    index_of = {str(entry.get("id")): index for index, (_, entry) in enumerate(entries)}
    branch, index = [], len(entries) - 1
    while index >= 0:
        branch.append(entries[index])
        parent = entries[index][1].get("parentId")
        index = -1 if parent is None else min(index_of.get(str(parent), index), index - 1)
    return branch[::-1]


def _stop(id: str, entry: Entry, message: Entry) -> Stop:
    at = None
    with contextlib.suppress(ValueError):
        at = datetime.fromisoformat(str(entry.get("timestamp"))).timestamp()
    return Stop(
        id=id,
        reason=str(message.get("stopReason") or "stop"),
        text=_text(message),
        error=repaired(str(message.get("errorMessage") or "")),
        model=Model(str(message.get("provider") or ""), str(message.get("model") or "")),
        at=at,
    )


def _text(message: Entry) -> str:
    content = message.get("content")
    if isinstance(content, list):
        blocks = [b for b in content if isinstance(b, dict) and b.get("type") == "text"]
        content = "\n".join(str(block.get("text") or "") for block in blocks)
    return str(repaired(str(content or "")))


def _checklist(stored: object) -> Checklist | None:
    with contextlib.suppress(msgspec.ValidationError):
        if isinstance(stored, dict) and "todos" in stored:
            return msgspec.convert(repaired(stored), Checklist)
    return None
