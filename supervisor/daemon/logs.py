"""Log lines: readable on a terminal and in journalctl, JSON anywhere else."""

import contextlib
import logging
import os
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from actors.reading.secrets import mask

SYSLOG_PRIORITY = {"error": 3, "warning": 4, "info": 6, "debug": 7}


class _Stderr:
    """A full disk or a closed pipe loses the line, not the daemon."""

    def _write(self, line: str) -> None:
        with contextlib.suppress(OSError):
            os.write(2, f"{line}\n".encode(errors="replace"))

    debug = info = warning = error = exception = _write


class _AcceptFailures(logging.Handler):
    """While descriptors are short, trio reports each failed `accept`, ten times a second."""

    _quiet_until = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if record.created >= self._quiet_until:
            structlog.get_logger().error("can't accept connections", error=record.getMessage())
            self._quiet_until = record.created + 60


def configure() -> None:
    logging.getLogger("trio.serve_listeners").addHandler(_AcceptFailures())
    common: list[Processor] = [structlog.processors.format_exc_info, _mask]
    if _stderr_is_journal():
        processors = [*common, _for_journal]
    elif sys.stderr.isatty():
        console = structlog.dev.ConsoleRenderer(
            colors="NO_COLOR" not in os.environ,
            exception_formatter=structlog.dev.plain_traceback,
            repr_native_str=True,
        )
        time = structlog.processors.TimeStamper("%H:%M:%S", utc=False)
        processors = [*common, structlog.processors.add_log_level, time, console]
    else:
        time = structlog.processors.TimeStamper("iso")
        json = structlog.processors.JSONRenderer()
        processors = [*common, structlog.processors.add_log_level, time, json]
    structlog.configure(processors, logger_factory=lambda *_: _Stderr())


def _stderr_is_journal() -> bool:
    """The variable is inherited by any child of a unit, so it has to match the descriptor."""
    status = os.fstat(2)
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


def _mask(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    return {key: mask(value) if isinstance(value, str) else value for key, value in event.items()}


def _for_journal(_: WrappedLogger, level: str, event: EventDict) -> str:
    """journald adds the time itself, and reads the priority from the prefix of each line."""
    message, trace = event.pop("event"), event.pop("exception", "")
    fields = " ".join(f"{key}={value!r}" for key, value in event.items())
    lines = [f"{message} {fields}".rstrip(), *trace.splitlines()]
    return "\n".join(f"<{SYSLOG_PRIORITY.get(level, 3)}>{line}" for line in lines)
