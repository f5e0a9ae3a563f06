"""The todo list, in the shape that agents' session files store."""

from enum import StrEnum

from msgspec import Struct, field


class Status(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


class Todo(Struct, frozen=True):
    id: int
    title: str
    status: Status

    @property
    def open(self) -> bool:
        return self.status not in (Status.DONE, Status.CANCELLED)


class SkippedRule(Struct, frozen=True):
    rule: str
    reason: str = ""


class Checklist(Struct, frozen=True):
    todos: tuple[Todo, ...] = ()
    next_id: int = field(default=1, name="nextId")
    skipped_rules: tuple[SkippedRule, ...] = field(default=(), name="skippedRules")

    def having(self, *statuses: Status) -> tuple[Todo, ...]:
        return tuple(todo for todo in self.todos if todo.status in statuses)

    @property
    def open(self) -> tuple[Todo, ...]:
        return tuple(todo for todo in self.todos if todo.open)

    @property
    def finished(self) -> bool:
        return bool(self.todos) and not self.open
