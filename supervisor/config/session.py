"""One session's settings: every source in order, kept up to date."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from actors.messages.agent import Agent
from actors.messages.settings import Settings
from supervisor.config.file import ConfigFile, read_text, stamp
from supervisor.config.layers import SESSION_SECTIONS, Layer, Value, build, effective
from supervisor.config.options import RUN_VARIABLES, kept_run, options_layer, parse_until, submitted
from supervisor.wire.messages import AgentFile, Attach

# Reads the named agent's own settings file, and raises ValueError if it doesn't parse.
ReadSettings = Callable[[str, AgentFile], Layer]


class Origin(Struct, frozen=True):
    """How a session's agent was started. Its settings follow from this and from the files."""

    agent: Agent
    # Those of the agent's variables that are `heeler run`'s options, and no others.
    options: dict[str, str] = {}
    started: float = 0

    @classmethod
    def of(cls, attach: Attach, now: float) -> "Origin":
        options = {name: value for name, value in attach.options.items() if name in RUN_VARIABLES}
        return cls(attach.agent, options, attach.started or now)


class SessionConfig:
    def __init__(
        self,
        file: ConfigFile,
        read_settings: ReadSettings,
        origin: Origin,
        files: tuple[AgentFile, ...] = (),
    ) -> None:
        self.file, self._read_settings = file, read_settings
        self._agent, self._options, self._started = origin.agent, origin.options, origin.started
        self._agents_own = Layer()
        self._prompt_file: Path | None = None
        self.use(files)

    def use(self, files: tuple[AgentFile, ...]) -> None:
        """Take the agent's own configuration files."""
        self._files = {file.role: file for file in files}
        if own := self._files.get("settings"):
            try:
                self._agents_own = self._read_settings(self._agent.name, own)
            except ValueError as error:
                problem = f"{own.path}: {error}; keeping its last good values"
                self._agents_own = Layer(self._agents_own.values, (problem,))
        else:
            self._agents_own = Layer()
        self._resolve()

    def refresh(self) -> bool:
        """Whether anything had changed."""
        self.file.refresh()
        if self._stamps() == self._resolved_at:
            return False
        self._resolve()
        return True

    def values(self) -> dict[str, Value]:
        layers = [self._agents_own, *self.file.layers(self._agent), options_layer(self._options)]
        return effective(layers)

    def sources(self, sections: tuple[str, ...]) -> list[str]:
        """The files and variables that give these sections a value which is in force."""
        starts, own = tuple(f"{section}." for section in sections), self._files.get("settings")
        in_force = [
            value
            for key, value in self.values().items()
            if key.startswith(starts) and value.source != "default"
        ]
        places = [(own.path, self._agents_own)] if own else []
        places += [(str(self.file.path), table) for table in self.file.layers(self._agent)]
        files = [path for path, table in places if any(v in in_force for v in table.values)]
        variables = [v.source for v in options_layer(self._options).values if v in in_force]
        return list(dict.fromkeys([*files, *variables]))

    def _stamps(self) -> object:
        return self.file.stamp, self._prompt_file and stamp(self._prompt_file)

    def _resolve(self) -> None:
        options = options_layer(self._options)
        self.problems = [
            *self._agents_own.problems,
            *self.file.problems,
            *options.problems,
            *(f"{fault}; using the default" for fault in options.faults),
        ]
        sections = build(SESSION_SECTIONS, self.values())
        if sections["judge"].url and not sections["judge"].model:
            self.problems.append(f"{self.file.path}: judge.url is ignored without judge.model")
        prompt = self._read_prompt(sections["judge"].prompt_file)
        self.settings = Settings(
            **sections,
            judge_prompt=prompt.strip(),
            until=self._until(),
            kept_run=kept_run(self._options),
            submitted=submitted(self._options),
            check_always=bool(self._options.get("HEELER_CHECK")),
        )
        self._resolved_at = self._stamps()

    def _read_prompt(self, name: str) -> str:
        self._prompt_file = beside(self.file.path, name) if name else None
        if self._prompt_file:
            try:
                self.prompt_source = str(self._prompt_file)
                return read_text(self._prompt_file)
            except (OSError, ValueError) as error:
                self.problems.append(f"{self._prompt_file}: judge.prompt_file: {error}")
        own = self._files.get("judge_prompt")
        self.prompt_source = own.path if own else "built in"
        return own.text if own else ""

    def _until(self) -> float | None:
        if text := self._options.get("HEELER_UNTIL"):
            try:
                return parse_until(text, self._started, self._agent.zone)
            except ValueError as error:
                self.problems.append(f"HEELER_UNTIL: {error}; ignored")
        return None


def beside(config: Path, name: str) -> Path:
    """A path named in the configuration: `~` is home, and a relative path starts from the file."""
    return Path.home() / name[2:] if name.startswith("~/") else config.parent / name
