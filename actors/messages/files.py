"""A look at the agent's files. The adapter says what is there, and draws no conclusion."""

from msgspec import Struct


class Look(Struct, frozen=True):
    """List the files that differ from a commit, committed or not. It must change nothing."""

    # None is the commit that is checked out now. Empty is the start of a repository's history.
    base: str | None = None
    # A regular expression for the paths to list first. Outside a repository, only they are listed.
    watched: str = ""
    # The names of folders not to enter, outside a repository.
    skipped: tuple[str, ...] = ()


class File(Struct, frozen=True):
    # From the top of the repository, or else from the agent's folder.
    path: str
    # Equal for equal contents. Empty if the file is gone.
    digest: str = ""
    changed_at: float = 0
    # Lines, against the base. Both are 0 for a file that is binary or very large.
    added: int = 0
    removed: int = 0
    uncommitted: bool = False


class Commit(Struct, frozen=True):
    id: str
    subject: str


class Sight(Struct, frozen=True):
    """What a look found."""

    # Why it found nothing. The other fields then say nothing.
    problem: str = ""
    # When it began, by the clock that the files' times come from.
    at: float = 0
    # Why git was of no use. Empty in a repository.
    no_repository: str = ""
    # The commit that is checked out. Empty before the first.
    head: str = ""
    branch: str = ""
    # The newest of the commits since the base, and how many there are.
    commits: tuple[Commit, ...] = ()
    commit_count: int = 0
    # Where there are too many, these are the watched ones and then those that changed last.
    files: tuple[File, ...] = ()
    partial: bool = False
