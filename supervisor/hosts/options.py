"""Splits an agent's command line into options, so that a reopening can keep some and drop others.

A wrong guess here could turn a prompt into a permission, or lose a denied tool. So an option that
the agent's grammar doesn't list is never guessed at: `understood` refuses it.
"""

import re
from collections import deque
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from supervisor.problem import Problem

# Stands in stored arguments for an option that may hold a key, and that a session can't safely go
# without. No agent knows it, so none starts with it.
WITHHELD = "--heeler-withheld"
KEY_WORDS = re.compile(r"key|token(?!s|_limit)|secret|passw|credential|auth", re.IGNORECASE)


class Grammar(NamedTuple):
    """Each option is listed under one name, and `aliases` gives that name for its others."""

    switches: Collection[str]
    with_value: Collection[str]
    # These take the next word, or all the next words, up to one that looks like an option.
    with_optional_value: Collection[str] = ()
    with_values: Collection[str] = ()
    aliases: Mapping[str, str] = {}


class Part(NamedTuple):
    """An option with its values, or a plain word, which has no name."""

    name: str
    values: list[str]
    # As they were typed.
    words: list[str]
    known: bool = True

    @property
    def value(self) -> str:
        return self.values[-1] if self.values else ""


def split(arguments: list[str], grammar: Grammar) -> list[Part]:
    parts, rest = list[Part](), deque(arguments)
    while rest:
        word = rest.popleft()
        if word == "--":
            return [*parts, Part("--", [*rest], [word, *rest])]
        parts.append(_option(word, rest, grammar) if _is_option(word) else Part("", [word], [word]))
    return parts


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _option(word: str, rest: deque[str], grammar: Grammar) -> Part:
    name, equals, attached = word.partition("=")
    if not word.startswith("--") and name not in grammar.aliases:  # as in -mNAME
        name, equals, attached = word[:2], "=", word[2:]
    name = grammar.aliases.get(name, name)
    if name in grammar.switches:
        # `-pc` is two switches, and `--auto=false` may be none.
        return Part(word.partition("=")[0] if equals else name, [], [word], known=not equals)
    taken = []
    if name in grammar.with_value:
        taken = [rest.popleft()] if rest and not equals else []
    elif name in grammar.with_optional_value:
        taken = [rest.popleft()] if rest and not equals and not _is_option(rest[0]) else []
    elif name in grammar.with_values:
        while rest and not equals and not _is_option(rest[0]):
            taken.append(rest.popleft())
    else:
        return Part(name, [attached] if equals else [], [word], known=False)
    return Part(name, [attached] if equals else taken, [word, *taken])


def understood(arguments: list[str], grammar: Grammar, refused: Mapping[str, str]) -> list[Part]:
    """`refused` says, for each option that rules out a reopening, why it does."""
    parts = split(arguments, grammar)
    for part in parts:
        if part.name == WITHHELD:
            raise Problem(f"its {part.value} option may have held a key, so heeler didn't store it")
        if part.name in refused:
            raise Problem(f"it was started with {part.name}, so {refused[part.name]}")
        if not part.known:
            raise Problem(f"it was started with {part.name:.40}, which heeler doesn't know")
    return parts


def kept(parts: list[Part], dropped: Collection[str]) -> list[str]:
    """The words of the options that are not `dropped`. Plain words are never kept."""
    return [word for p in parts if p.name not in ("", "--", *dropped) for word in p.words]


def last(parts: list[Part], name: str) -> str:
    return next((part.value for part in reversed(parts) if part.name == name), "")


def has(parts: list[Part], *names: str) -> bool:
    return any(part.name in names for part in parts)


def withholding(parts: list[Part], may_hold_key: Callable[[Part], bool]) -> list[str]:
    return [
        word
        for part in parts
        for word in ([f"{WITHHELD}={part.name}"] if may_hold_key(part) else part.words)
    ]
