"""The rules of the list: each function returns the new list or raises a `Refusal`."""

from collections.abc import Iterable

from msgspec.structs import replace

from actors.messages.checklist import Checklist, Status, Todo
from actors.todo.arguments import MAX_TODOS, Add, Plan, Refusal, Update


def planned(plan: Plan) -> Checklist:
    todos = tuple(Todo(n, item.title, item.status) for n, item in enumerate(plan.items, 1))
    checklist = Checklist(todos, len(todos) + 1, plan.skipped_rules)
    if not checklist.open:
        raise Refusal("No todo is open. List the work that is still to do as pending.")
    return _valid(checklist)


def edited(checklist: Checklist, edit: Update | Add) -> Checklist:
    if not checklist.todos:
        raise Refusal("There is no list yet. Call plan() first.")
    if isinstance(edit, Add):
        if len(checklist.todos) >= MAX_TODOS:
            raise Refusal(f"The list is full at {MAX_TODOS} items. Call plan() for a new one.")
        # A list from a session file may have a next id that is already taken.
        number = max(checklist.next_id, *(todo.id + 1 for todo in checklist.todos))
        added = Todo(number, edit.item.title, edit.item.status)
        return _valid(replace(checklist, todos=(*checklist.todos, added), next_id=number + 1))
    ids = [todo.id for todo in checklist.todos]
    if missing := [number for number in edit.statuses if number not in ids]:
        raise Refusal(f"There is no item #{missing[0]}. The ids are {', '.join(map(str, ids))}.")
    todos = (replace(t, status=edit.statuses.get(t.id, t.status)) for t in checklist.todos)
    return _valid(replace(checklist, todos=tuple(todos)))


def cancelled(checklist: Checklist) -> Checklist:
    todos = (replace(t, status=Status.CANCELLED) if t.open else t for t in checklist.todos)
    return replace(checklist, todos=tuple(todos))


def left_out(titles: Iterable[str], checklist: Checklist) -> tuple[str, ...]:
    """Those of `titles` that the list neither has open nor has done."""
    kept = {
        todo.title.casefold() for todo in checklist.todos if todo.status is not Status.CANCELLED
    }
    return tuple(title for title in dict.fromkeys(titles) if title.casefold() not in kept)[
        -MAX_TODOS:
    ]


def _valid(checklist: Checklist) -> Checklist:
    if len(active := checklist.having(Status.IN_PROGRESS)) > 1:
        ids = " and ".join(f"#{todo.id}" for todo in active)
        raise Refusal(
            f"Only one item may be in_progress, but {ids} would be. Give the others another "
            "status; task_todo's `updates` changes several at once."
        )
    return checklist
