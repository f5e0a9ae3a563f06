"""Lays sources of values over the defaults, checking each value on its own."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from actors.messages.settings import Positive, Seconds, Settings

Url = Annotated[str, Meta(pattern=r"^(https?://\S+)?$")]
TIME_OF_DAY = "([01]?[0-9]|2[0-3]):[0-5][0-9]"


class JournalSettings(Struct, frozen=True):
    # 0 keeps everything.
    keep_days: Annotated[float, Meta(ge=0, le=36500)] = 30


class NotifySettings(Struct, frozen=True):
    desktop: bool = True
    url: Url = ""
    format: Literal["auto", "ntfy", "json"] = "auto"
    token_file: str = ""
    reply_url: Url = ""
    reply_token_file: str = ""
    telegram_token_file: str = ""
    telegram_chat: int = 0
    telegram_user: int = 0
    telegram_api: Url = "https://api.telegram.org"
    command: str = ""
    after_seconds: Seconds = 60
    quiet_hours: Annotated[str, Meta(pattern=rf"^({TIME_OF_DAY} *- *{TIME_OF_DAY})?$")] = ""
    digest_at: Annotated[str, Meta(pattern=rf"^({TIME_OF_DAY})?$")] = ""
    heartbeat_url: Url = ""
    heartbeat_seconds: Annotated[float, Meta(ge=1, le=86400)] = 300


class QueueSettings(Struct, frozen=True):
    max_running: Positive = 4
    keep_awake: bool = True


class DaemonSettings(Struct, frozen=True):
    journal: JournalSettings = JournalSettings()
    notify: NotifySettings = NotifySettings()
    queue: QueueSettings = QueueSettings()


def _sections(owner: type[Struct]) -> dict[str, type[Struct]]:
    fields = msgspec.structs.fields(owner)
    return {field.name: field.type for field in fields if isinstance(field.default, Struct)}


SESSION_SECTIONS = _sections(Settings)
DAEMON_SECTIONS = _sections(DaemonSettings)
KEYS = {
    f"{name}.{field.name}": field
    for name, section in (SESSION_SECTIONS | DAEMON_SECTIONS).items()
    for field in msgspec.structs.fields(section)
}
# Falling back to the default of one of these would let work through unchecked or unapproved,
# or lift a cap.
SAFEGUARDS = ("gate.approval", "check.command", "budget.max_tokens", "budget.max_cost")


class Value(Struct, frozen=True):
    """One value for a key of `KEYS`, and the place that gave it."""

    key: str
    value: Any
    source: str


class Layer(Struct, frozen=True):
    values: tuple[Value, ...] = ()
    problems: tuple[str, ...] = ()
    # Problems that leave one of `SAFEGUARDS` in doubt.
    faults: tuple[str, ...] = ()


def layer(given: Iterable[tuple[str, Any, str]], problems: Iterable[str] = ()) -> Layer:
    """Check (key, value, source) triples. A bad value becomes the default."""
    values, problems, faults = [], list(problems), []
    for key, value, source in given:
        if (field := KEYS.get(key)) is None:
            meant = _meant(key, value)
            hint = f" (did you mean {meant}?)" if meant else ""
            if meant in SAFEGUARDS:
                faults.append(f"{source}: unknown key {key}{hint}")
            else:
                problems.append(f"{source}: unknown key {key} is ignored{hint}")
            continue
        try:
            values.append(Value(key, msgspec.convert(value, field.type), source))
        except msgspec.ValidationError as error:
            if key in SAFEGUARDS:
                faults.append(f"{source}: {key}: {error}")
            else:
                problems.append(f"{source}: {key}: {error}; using the default")
            values.append(Value(key, field.default, "default"))
    return Layer(tuple(values), tuple(problems), tuple(faults))


def _meant(key: str, value: Any) -> str:
    """The key that an unknown one is a slip for, if any. It may be a table in the wrong place."""
    misplaced = {"approval": "gate.approval", "check": "check.command", "command": "check.command"}
    names = (key.rpartition(".")[2], *_names_in(value))
    close = difflib.get_close_matches(key, KEYS, n=1)
    return next((misplaced[name] for name in names if name in misplaced), next(iter(close), ""))


def _names_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [*value, *_names_in(list(value.values()))]
    return [name for item in value for name in _names_in(item)] if isinstance(value, list) else []


def effective(layers: Iterable[Layer]) -> dict[str, Value]:
    values = {key: Value(key, field.default, "default") for key, field in KEYS.items()}
    return values | {value.key: value for layer in layers for value in layer.values}


def build(sections: Mapping[str, type[Struct]], values: Mapping[str, Value]) -> dict[str, Any]:
    return {
        name: section(*(values[f"{name}.{key}"].value for key in section.__struct_fields__))
        for name, section in sections.items()
    }
