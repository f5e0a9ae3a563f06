"""pi-unstall.json, read as it is."""

import json
from collections.abc import Iterator
from typing import Any

from supervisor.config.layers import Layer, layer
from supervisor.wire.messages import AgentFile

KEYS = {
    "enabled": "unstall.enabled",
    "continueText": "unstall.continue_text",
    "maxConsecutive": "unstall.max_consecutive",
    "stalledStopReasons": "unstall.stalled_stop_reasons",
    "stalledOnEmptyText": "unstall.stalled_on_empty_text",
    "onJudgeFailure": "unstall.on_judge_failure",
    "onUnparsable": "unstall.on_unparsable",
    "suppressAfterAbort": "unstall.suppress_after_abort",
    "notify": "unstall.notify",
    "debug": "unstall.debug",
    "judge.model.provider": "judge.provider",
    "judge.model.model": "judge.model",
    "judge.tailMessages": "judge.tail_messages",
    "judge.maxTailChars": "judge.max_tail_chars",
    "judge.timeoutMs": "judge.timeout_seconds",
}
# The adapter reads the file that this names.
PROMPT_FILE = "judge.promptFile"


def read_settings(file: AgentFile) -> Layer:
    try:
        document = json.loads(file.text.strip() or "{}")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    given, problems = [], []
    for name, value in _leaves(document):
        if type(value) is float and value.is_integer():  # JSON has one kind of number
            value = int(value)
        if name == "judge.timeoutMs" and type(value) in (int, float):
            value = min(value, 1e15) / 1000
        if "\N{REPLACEMENT CHARACTER}" in str(value):
            problems.append(f"{file.path}: {name} is garbled; save the file as UTF-8")
        if name in KEYS:
            given.append((KEYS[name], value, f"{file.path} ({name})"))
        elif name != PROMPT_FILE:
            problems.append(f"{file.path}: unknown key {name} is ignored")
    return layer(given, problems)


def _leaves(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """null means the default."""
    for name, value in table.items():
        if isinstance(value, dict) and prefix + name in ("judge", "judge.model"):
            yield from _leaves(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value
