"""The list as text for a model."""

from actors.messages.checklist import Checklist, SkippedRule, Status, Todo

MAX_BLOCKED_NAMED = 5


def status_line(checklist: Checklist) -> str:
    active = checklist.having(Status.IN_PROGRESS)
    pending = checklist.having(Status.PENDING)
    parts = [
        f"Done: {len(checklist.having(Status.DONE))}",
        f"In progress: {_name(active[0]) if active else 'none'}",
        f"Pending: {len(pending)}" + (f" (next: {_name(pending[0])})" if pending else ""),
    ]
    if blocked := checklist.having(Status.BLOCKED):
        named = ", ".join(map(_name, blocked[:MAX_BLOCKED_NAMED]))
        parts.append(f"Blocked: {len(blocked)} ({named})")
    return " · ".join(parts)


def whole(checklist: Checklist) -> str:
    return "\n".join(f"#{todo.id} [{todo.status}] {todo.title}" for todo in checklist.todos)


def rules(heading: str, skipped: tuple[SkippedRule, ...]) -> str:
    lines = [f"- {rule.rule} (skipped because: {rule.reason})" for rule in skipped]
    return "\n".join([heading, *lines]) if lines else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _name(todo: Todo) -> str:
    return f'#{todo.id} "{todo.title}"'
