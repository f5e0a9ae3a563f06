"""`heeler run`'s options, which reach the daemon as the agent's environment variables."""

import re
import shlex
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from actors.messages.clock import zone_of
from supervisor.config.layers import Layer, layer
from supervisor.durations import parse_duration

SWITCHES = dict.fromkeys(("1", "on", "true", "yes"), True) | dict.fromkeys(
    ("0", "off", "false", "no"), False
)


def _switch(text: str) -> bool:
    if text.lower() not in SWITCHES:
        raise ValueError(f"{text!r} is neither on nor off")
    return SWITCHES[text.lower()]


def _tokens(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text):
        raise ValueError(f"{text!r} is not a number of tokens such as 2000000")
    return int(text)


def _dollars(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", text):
        raise ValueError(f"{text!r} is not a number of dollars such as 5 or 0.50")
    return float(text)


OPTIONS: dict[str, tuple[str, Callable[[str], object]]] = {
    "HEELER_GATE": ("gate.enabled", _switch),
    "HEELER_APPROVAL": ("gate.approval", str),
    "HEELER_UNSTALL": ("unstall.enabled", _switch),
    "HEELER_SHADOW": ("unstall.shadow", _switch),
    "HEELER_WAIT": ("recovery.headless_wait_seconds", parse_duration),
    "HEELER_CHECK": ("check.command", str),
    "HEELER_MAX_TOKENS": ("budget.max_tokens", _tokens),
    "HEELER_MAX_COST": ("budget.max_cost", _dollars),
}
FLAGS = ("HEELER_NAME", *OPTIONS, "HEELER_UNTIL")
# Holds the run's id if it can be reopened. Tools inherit it, which is how they are found again.
KEEPER = "HEELER_KEEPER"
SUBMITTED = "HEELER_SUBMITTED"
# Beside HEELER=off, it says that the ACP proxy set that, to keep its agent's own adapter out.
PROXIED = "HEELER_PROXIED"
RUN_VARIABLES = (*FLAGS, "HEELER_RUN", KEEPER, SUBMITTED)


def kept_run(environment: Mapping[str, str]) -> str:
    """Empty for an agent that a kept one has started, since it inherits only the one variable."""
    run = environment.get("HEELER_RUN", "")
    return run if environment.get(KEEPER) == run else ""


def submitted(environment: Mapping[str, str]) -> float | None:
    text = environment.get(SUBMITTED, "")
    return float(text) if kept_run(environment) and re.fullmatch(r"\d+\.\d+", text) else None


def options_layer(environment: Mapping[str, str]) -> Layer:
    given: list[tuple[str, object, str]] = []
    problems = []
    if environment.get("HEELER_APPROVAL") == "ask":  # there is no approval without the gate
        given.append(("gate.enabled", True, "HEELER_APPROVAL"))
    for variable, (key, parse) in OPTIONS.items():
        if text := environment.get(variable):
            try:
                given.append((key, parse(text), variable))
            except ValueError as error:
                problems.append(f"{variable}: {error}; ignored")
    return layer(given, problems)


def with_options(reopening: str, environment: Mapping[str, str]) -> str:
    """An adapter's `cd FOLDER && heeler run …`, with the options that the session started with."""
    flags = []
    for variable in FLAGS:
        name, text = (
            variable.removeprefix("HEELER_").lower().replace("_", "-"),
            environment.get(variable),
        )
        if text and OPTIONS.get(variable, ("", str))[1] is not _switch:
            flags += [f"--{name}", text]
        elif text and text.lower() in SWITCHES:
            flags.append(f"--{name}" if SWITCHES[text.lower()] else f"--no-{name}")
    before, command, after = reopening.rpartition(" && heeler run ")
    return f"{before}{command}{shlex.join(flags)} {after}" if command and flags else reopening


def parse_until(text: str, started: float, zone: str = "") -> float:
    """The first 07:00 after `started`, or a full ISO date and time."""
    start = datetime.fromtimestamp(started, zone_of(zone))
    try:
        if match := re.fullmatch(r"(\d{1,2}):(\d\d)", text.strip()):
            moment = start.replace(
                hour=int(match[1]), minute=int(match[2]), second=0, microsecond=0
            )
            return (moment if moment > start else moment + timedelta(days=1)).timestamp()
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a time such as 07:00 or 2030-01-31T07:00") from None
    return moment.replace(tzinfo=moment.tzinfo or start.tzinfo).timestamp()
