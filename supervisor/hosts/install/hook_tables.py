"""heeler's entries in a `{"hooks": {Event: [{"hooks": [handler]}]}}` settings file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from supervisor.problem import Problem

Handler = dict[str, Any]


def with_hooks(
    document: dict[str, Any],
    wanted: Mapping[str, list[Handler]],
    is_ours: Callable[[Handler], bool],
    path: Path,
) -> dict[str, Any]:
    """A copy in which heeler's handlers are exactly `wanted`, and everyone else's are untouched."""
    before = document.get("hooks", {})
    if not isinstance(before, dict) or not all(isinstance(g, list) for g in before.values()):
        raise Problem(f"the hooks in {path} have an unexpected form, so nothing was changed")
    hooks = {}
    for event in dict.fromkeys([*before, *wanted]):
        groups = before.get(event, [])
        ours = {"hooks": wanted[event]} if event in wanted else None
        # Ours stays in place, since an agent may know the user's hooks by their position.
        kept = [g if g == ours else _without(g, is_ours) for g in groups]
        kept = [group for group in kept if group is not None]
        if ours and ours not in kept:
            kept.append(ours)
        if kept or not groups:
            hooks[event] = kept
    if hooks or ("hooks" in document and not before):
        return document | {"hooks": hooks}
    return {key: value for key, value in document.items() if key != "hooks"}


def _without(group: Any, is_ours: Callable[[Handler], bool]) -> Any:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(handlers, list) or not handlers:
        return group
    others = [h for h in handlers if not (isinstance(h, dict) and is_ours(h))]
    return group | {"hooks": others} if others else None
