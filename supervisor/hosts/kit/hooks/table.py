"""What the adapter has to know of an agent, and of its hooks' input."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from actors.messages.events import ToolKind
from supervisor.client.workspace import up_to_repository
from supervisor.hosts import SERVER, options
from supervisor.hosts.kit.hooks.news import News
from supervisor.hosts.options import Grammar, Part

# `heeler run` sets this to 1 or 0, since only it can see whether the agent's input is a terminal.
HEADLESS = "HEELER_HEADLESS"
STANDARD_EVENTS = (
    *("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"),
)
Output = dict[str, Any]


class Hook(Struct, frozen=True):
    event: str
    fields: dict[str, Any]

    def text(self, name: str) -> str:
        return value if isinstance(value := self.fields.get(name), str) else ""

    def specific(self, **fields: str) -> Output:
        return {"hookSpecificOutput": {"hookEventName": self.event, **fields}}


class Table(ABC):
    name: str
    # Its command line. A reopening is refused for an option that is not in here.
    grammar: Grammar
    # The options that keep hooks from running, and those that start no session that they serve.
    disabling_options: tuple[str, ...] = ()
    sessionless_options: tuple[str, ...] = ("--help", "--version", "--acp")
    commands: tuple[str, ...] = ()
    # The options that name the only tools or servers to offer, and those that leave some out.
    allowing_options: tuple[str, ...] = ()
    excluding_options: tuple[str, ...] = ()

    # The events that it needs besides the standard ones.
    own_events: tuple[str, ...] = ()
    # Those whose hooks are no children of the agent, and the variable that gives them its session.
    detached_events: tuple[str, ...] = ()
    session_variable = ""
    # What it puts before the names of heeler's tools.
    tool_prefix: str
    # The tools that change a file, those that do no work and so are never gated, and those that
    # open a dialog and wait for the human.
    writing_tools: tuple[str, ...] = ()
    free_tools: tuple[str, ...] = ()
    asking_tools: tuple[str, ...] = ()
    skill_tool = "skill"
    # It fires PreToolUse for all the calls of a message before it runs the first.
    asks_before_batch = False
    # The most characters that a tool's result can carry whole; 0 for no limit.
    room = 0
    # How many times in a row a Stop hook may continue a run.
    most_continues = 7
    # What it gives as the last message when that was empty.
    empty_reply = ""
    # The modes in which it continues by itself, and how the prompt with which it does so begins.
    autonomous_modes: tuple[str, ...] = ()
    own_prompt = ""
    quit_reasons: tuple[str, ...] = ()

    # These are looked for in each folder from the agent's own up to the repository's root.
    rules_files: tuple[str, ...] = ()
    skill_folders: tuple[str, ...] = ()
    project_settings: tuple[str, ...] = ()
    # And these in `home()`.
    user_settings: tuple[str, ...] = ("settings.json",)

    @abstractmethod
    def home(self) -> Path:
        """The folder of the user's settings, which holds `skills` too."""

    @abstractmethod
    def is_headless(self, parts: list[Part], terminal: bool) -> bool:
        """`terminal` says whether its standard input is one."""

    @abstractmethod
    def read(self, entry: dict[str, Any]) -> Iterator[News]:
        """What a line of the transcript says."""

    def transcript(self, hook: Hook) -> Path:
        return Path(hook.text("transcript_path"))

    def hear(self, hook: Hook) -> Iterator[News]:
        """What one of `own_events` says."""
        return iter(())

    def answer(self, hook: Hook) -> Output:
        """The output for one of `own_events`."""
        return {}

    def context(self, hook: Hook, text: str) -> Output:
        """The output that adds text to a prompt or a result."""
        return hook.specific(additionalContext=text)

    def call_of(self, hook: Hook) -> tuple[str, object]:
        return hook.text("tool_name").removeprefix(self.tool_prefix), hook.fields.get("tool_input")

    def kind_of(self, tool: str) -> ToolKind:
        return (
            "write"
            if tool in self.writing_tools
            else "lookup"
            if tool in self.free_tools
            else "other"
        )

    def result(self, hook: Hook) -> tuple[str, bool]:
        """A call's result, less what differs between equal ones, and whether it succeeded."""
        ok = hook.event == "PostToolUse"
        return str(hook.fields.get("tool_response" if ok else "error", "")), ok

    def starts_session(self, parts: list[Part]) -> bool:
        first = next((part.value for part in parts if not part.name), "")
        return first not in self.commands and not options.has(parts, *self.sessionless_options)

    def hides_tools(self, parts: list[Part]) -> bool:
        def named(names: tuple[str, ...]) -> bool:
            return any(SERVER in value for p in parts if p.name in names for value in p.values)

        limited = options.has(parts, *self.allowing_options) and not named(self.allowing_options)
        return limited or named(self.excluding_options)

    def settings_files(self, cwd: Path) -> list[Path]:
        files = [self.home() / name for name in self.user_settings]
        return [
            path for path in (*files, *in_project(cwd, self.project_settings)) if path.is_file()
        ]


def in_project(cwd: Path, names: tuple[str, ...]) -> list[Path]:
    return [folder / name for folder in up_to_repository(cwd) for name in names]
