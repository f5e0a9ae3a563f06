"""What one task changed, as the journal keeps it and as `why` and `report` give it."""

from collections.abc import Collection
from typing import TypedDict

# What the human is needed for when a task has otherwise ended well.
CHANGED_TESTS = "changed_tests"
NAMED_TESTS = 10


class ChangedFile(TypedDict):
    path: str
    added: int
    removed: int
    uncommitted: bool
    # It had uncommitted changes before the task, which its line counts then include.
    dirty_before: bool


class Commit(TypedDict):
    id: str
    subject: str


class Diffstat(TypedDict):
    files: int
    added: int
    removed: int
    uncommitted: int


class Changes(TypedDict):
    # Counts the session's tasks, and says when this one began.
    task: int
    at: float
    request: str
    # An outcome, what the human was needed for, or empty.
    ending: str
    last_words: str
    branch: str
    base: str
    # The newest commits and the first files. The counts are of them all.
    commits: list[Commit]
    commit_count: int
    files: list[ChangedFile]
    diffstat: Diffstat
    # Files that look like tests, and that were changed after a check failed.
    changed_tests: list[str]
    # Whether the files were compared with a commit, and whatever limits the account.
    compared: bool
    caveat: str


def about_tests(paths: Collection[str]) -> str:
    if not paths:
        return ""
    rest = " and more" * (len(paths) > NAMED_TESTS)
    return (
        f"tests were changed after the check failed: {', '.join(sorted(paths)[:NAMED_TESTS])}{rest}"
    )
