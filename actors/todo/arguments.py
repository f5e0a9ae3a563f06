"""Reads the arguments of `plan` and `task_todo`, accepting any form whose meaning is plain."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from actors.messages.checklist import SkippedRule, Status

MAX_TODOS = 100
MAX_RULES = 50
MAX_TITLE = 500

PLACEHOLDERS = frozenset(
    {"", "none", "na", "null", "nil", "nothing", "no", "todo", "tbd", "placeholder", "undefined"}
    | {
        "notapplicable",
        "empty",
        "x",
        "xxx",
        "无",
        "無",
        "没有",
        "暂无",
        "不适用",
        "待定",
        "空",
        "略",
    }
)
STATUS_WORDS = {
    Status.PENDING: ("pending", "todo", "open", "notstarted", "待办"),
    Status.IN_PROGRESS: ("inprogress", "doing", "active", "started", "进行中"),
    Status.BLOCKED: ("blocked", "阻塞"),
    Status.DONE: ("done", "completed", "complete", "finished", "完成", "已完成"),
    Status.CANCELLED: ("cancelled", "canceled", "skipped", "取消", "已取消"),
}
STATUSES = {word: status for status, words in STATUS_WORDS.items() for word in words}


class Refusal(Exception):
    """Says what is wrong with a call and how to fix it."""


class Item(Struct, frozen=True):
    title: str
    status: Status


class Plan(Struct, frozen=True):
    items: tuple[Item, ...]
    reason: str
    skills: tuple[str, ...]
    skipped_rules: tuple[SkippedRule, ...]


class Update(Struct, frozen=True):
    statuses: dict[int, Status]


class Add(Struct, frozen=True):
    item: Item


class LoadSkill(Struct, frozen=True):
    skills: tuple[str, ...]


def read_plan(arguments: Any) -> Plan:
    fields = _object(arguments, "the arguments")
    todos = _array(fields.get("todos"))
    if not todos:
        raise Refusal('todos is empty. List the real steps, as [{"title": …, "status": …}].')
    rules = _array(fields.get("skipped_rules"))
    if len(todos) > MAX_TODOS or len(rules) > MAX_RULES:
        raise Refusal(f"Give at most {MAX_TODOS} todos and {MAX_RULES} skipped_rules.")
    return Plan(
        items=tuple(_item(todo, f"todo {n}") for n, todo in enumerate(todos, 1)),
        reason=_words(fields.get("reason"), "reason", "Say why these skills, or why none."),
        skills=_skills(fields),
        skipped_rules=tuple(filter(None, map(_rule, rules))),
    )


def read_task_todo(arguments: Any) -> Update | Add | LoadSkill:
    fields = _object(arguments, "the arguments")
    action = _bare(fields.get("action") or "")
    if action == "update" or (not action and (fields.get("updates") or fields.get("id"))):
        return _update(fields)
    if action == "add":
        return Add(_item(fields, "the new todo"))
    if action in ("loadskill", "loadskills"):
        if skills := _skills(fields):
            return LoadSkill(skills)
        raise Refusal('load_skill needs skills, such as ["name"].')
    raise Refusal('action must be "update", "add" or "load_skill".')


def _update(fields: dict[str, Any]) -> Update:
    changes = [_object(change, "each of updates") for change in _array(fields.get("updates"))]
    if not changes or (fields.get("id") and fields.get("status")):
        changes.append(fields)
    return Update({_id(change.get("id")): _status(change.get("status")) for change in changes})


def _item(value: Any, name: str) -> Item:
    value = _decoded(value)
    fields = value if isinstance(value, dict) else {"title": value}
    title = fields.get("title") or fields.get("content")
    return Item(
        _words(title, f"the title of {name}", "Name a real step."),
        _status(fields.get("status") or "pending"),
    )


def _rule(value: Any) -> SkippedRule | None:
    fields = _object(value, "each of skipped_rules") if not isinstance(value, str) else {}
    rule = fields.get("rule", value)
    if isinstance(rule, str) and _bare(rule) in PLACEHOLDERS:
        return None
    return SkippedRule(
        _words(rule, "a skipped rule", 'Give {"rule": …, "reason": …}.'),
        _words(fields.get("reason"), "the reason of a skipped rule", "Say why it doesn't apply."),
    )


def _skills(fields: dict[str, Any]) -> tuple[str, ...]:
    names = _array(fields.get("skills") or fields.get("skill"))
    if not all(isinstance(name, str) for name in names):
        raise Refusal('skills must be a list of names, such as ["name"], or [].')
    return tuple(dict.fromkeys(name.strip() for name in names))


def _id(value: Any) -> int:
    if match := re.fullmatch(r"#?(\d{1,9})(\.0)?", str(value).strip()):
        return int(match[1])
    raise Refusal('An update needs the number of an item, such as {"id": 3, "status": "done"}.')


def _status(value: Any) -> Status:
    if status := STATUSES.get(_bare(value)):
        return status
    raise Refusal(f"status must be one of {', '.join(Status)}, not {str(value)[:40]!r}.")


def _words(value: Any, name: str, advice: str) -> str:
    if not isinstance(value, str) or _bare(value) in PLACEHOLDERS:
        raise Refusal(f"{name} is missing, blank or a placeholder. {advice}")
    text = " ".join(value.split())
    return text if len(text) <= MAX_TITLE else text[: MAX_TITLE - 1] + "…"


def _object(value: Any, name: str) -> dict[str, Any]:
    if isinstance(value := _decoded(value), dict):
        return value
    raise Refusal(f"{name} must be a JSON object.")


def _array(value: Any) -> list[Any]:
    value = _decoded(value)
    if isinstance(value, list):
        # Some agents wrap a string in an array to satisfy the schema.
        inner = _decoded(value[0]) if len(value) == 1 else None
        return inner if isinstance(inner, list) else value
    if isinstance(value, str) and re.match(r'\s*\[\s*[{"]', value):
        raise Refusal("An array was sent as a string that is not valid JSON. Send a real array.")
    return [] if value is None or value == "" else [value]


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            pass
    return value


def _bare(value: Any) -> str:
    """Lower case, with no spaces or punctuation: "N/A" and "n.a." are both "na"."""
    return re.sub(r"[\W_]+", "", str(value).casefold())
