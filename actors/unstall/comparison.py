"""Compares two looks at the files, and gives the account of a task."""

import re

from actors.messages.files import File, Sight
from actors.reading.patterns.paths import TEST
from actors.reading.secrets import mask, start_of
from actors.standing.changes import ChangedFile, Changes, Commit, Diffstat
from actors.unstall.task import Task

LISTED_FILES = 100
LATE = "heeler did not see the files at the prompt, so earlier work may be missing"
PARTIAL = "there were too many files to compare them all"


def looks_like_a_test(path: str) -> bool:
    return re.search(TEST, path) is not None


def differing(then: Sight, now: Sight) -> list[str]:
    """Both are against one commit, so a file that a whole list leaves out is as in that commit."""
    before, after = digests(then), digests(now)

    def differs(file: File) -> bool:
        if file.path in before:
            return file.digest != before[file.path]
        return not then.partial or not file.digest or file.changed_at >= then.at

    put_back = () if now.partial else before.keys() - after.keys()
    return sorted({*put_back, *(file.path for file in now.files if differs(file))})


def digests(sight: Sight) -> dict[str, str]:
    return {file.path: file.digest for file in sight.files}


def changed_tests(known: dict[str, str | None], then: Sight, now: Sight) -> dict[str, str | None]:
    """Adds to those that are `known`. One that has been put back as it was no longer counts."""
    before, after, tests = digests(then), digests(now), dict(known)
    for path in filter(looks_like_a_test, differing(then, now)):
        if tests.setdefault(path, before.get(path)) == after.get(path):
            del tests[path]
    return tests


def listed_tests(task: Task) -> list[str]:
    return [mask(path) for path in sorted(task.tests)[:LISTED_FILES]]


def account(task: Task, now: Sight, ending: str) -> Changes:
    base = task.base or now
    obstacle = now.problem or now.no_repository or base.no_repository
    files = [] if obstacle else _work(base, now)
    limits = (LATE * task.late, PARTIAL * (base.partial or now.partial))
    return Changes(
        task=task.number,
        at=task.at,
        request=task.request,
        ending=ending,
        last_words=task.last_words,
        branch=now.branch or base.branch,
        base=base.head,
        commits=[Commit(id=c.id, subject=start_of(c.subject, 200)) for c in now.commits],
        commit_count=now.commit_count,
        files=files[:LISTED_FILES],
        diffstat=Diffstat(
            files=len(files),
            added=sum(file["added"] for file in files),
            removed=sum(file["removed"] for file in files),
            uncommitted=sum(file["uncommitted"] for file in files),
        ),
        changed_tests=listed_tests(task),
        compared=not obstacle,
        caveat=start_of(obstacle, 300) or "; ".join(filter(None, limits)),
    )


def _work(base: Sight, now: Sight) -> list[ChangedFile]:
    """Uncommitted files come first, since they are the easiest to lose."""
    before, after = digests(base), {file.path: file for file in now.files}
    files = [after.get(path) or File(path) for path in differing(base, now)]
    return [
        ChangedFile(
            path=mask(file.path),
            added=file.added,
            removed=file.removed,
            uncommitted=file.uncommitted,
            dirty_before=file.path in before,
        )
        for file in sorted(files, key=lambda file: not file.uncommitted)
    ]
