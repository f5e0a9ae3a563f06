"""What is remembered of the files during one task, which runs from one human prompt to the next."""

from msgspec import Struct

from actors.messages.files import Sight


class Task(Struct, frozen=True):
    number: int
    at: float
    request: str
    stop_id: str = ""
    last_words: str = ""
    # The files at the prompt. Every later look is against this one's commit.
    base: Sight | None = None
    needs_base: bool = True
    # The base was seen some time after the prompt.
    late: bool = False
    # The agent has run since the task's changes were last put on record.
    unrecorded: bool = True
    # A check has failed, and none has passed since. `since_failure` is the latest look since.
    failing: bool = False
    since_failure: Sight | None = None
    # Each test that has changed since, with the digest that it had. None is as in the base commit.
    tests: dict[str, str | None] = {}
    # Why a change to the tests may have gone unseen.
    unseen: str = ""
