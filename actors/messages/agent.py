"""What an adapter says about its agent. The actors choose only from what is declared here."""

from enum import StrEnum

from msgspec import Struct


class Can(StrEnum):
    WAKE = "wake"  # start a run after the agent has gone idle
    SEE_ESCAPE = "see_escape"
    SEE_QUIT = "see_quit"
    TELL_ORIGIN = "tell_origin"  # know who sent a prompt without reading its text
    PASS_MESSAGE = "pass_message"  # add a message to one request without storing it
    SEE_OUTPUT = "see_output"  # report model output as it streams
    CALL_MODEL = "call_model"
    ABORT = "abort"
    HOLD_REQUEST = "hold_request"  # ask before a request, and end the run if it is blocked
    COMPACT = "compact"
    SWITCH_MODEL = "switch_model"
    RUN_CHECK = "run_check"
    LOOK = "look"  # list the files that differ from a commit
    ASK = "ask"  # show the human a dialog
    STEER = "steer"  # take the human's words in mid-run, before the next request to the model


class Model(Struct, frozen=True):
    provider: str = ""
    id: str = ""
    endpoint: str = ""
    # Tells two accounts at one provider apart. It is never a credential, and empty if unknown.
    account: str = ""

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.provider, self.id)))


def model_named(name: str, default_provider: str = "") -> Model:
    """From "provider/id", or an id alone."""
    provider, _, id = name.partition("/")
    return Model(provider, id) if id else Model(default_provider, provider)


class Agent(Struct, frozen=True):
    name: str
    cwd: str = ""
    # Strings rather than `Can`, so that a capability from a later version is ignored.
    can: frozenset[str] = frozenset()
    headless: bool = False
    # The main working tree of the repository that holds `cwd`, and the branch checked out in `cwd`.
    project: str = ""
    branch: str = ""
    zone: str = ""
    # The command line that opens this session again.
    resume: str = ""
    # The halves that another extension of the agent already does: "orientation", "unstall".
    leaves: frozenset[str] = frozenset()
    # The tmux pane that the agent runs in, such as "%3".
    pane: str = ""
    # The adapter is `heeler run` itself, which speaks for an agent that is not running.
    stand_in: bool = False
    # The adapter hears of tool calls, but can't keep one from running.
    ungated: bool = False
    # Whether an open stop can wait for the judge, a check or a limit. If this is not given, it can
    # in a headless agent. Any other stop is open only for a nudge that comes at once.
    holds_stops: bool | None = None

    @property
    def can_hold(self) -> bool:
        return self.headless if self.holds_stops is None else self.holds_stops
