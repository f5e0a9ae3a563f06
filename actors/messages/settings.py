"""Every setting and its default. Field names are the configuration's keys."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from actors.messages.usage import Dollars, Tokens

TEN_YEARS = 10 * 365 * 86400  # keeps infinity and absurd values out of date arithmetic

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(ge=0, le=TEN_YEARS)]
Timeout = Annotated[float, Meta(gt=0, le=TEN_YEARS)]
Fallback = Literal["skip", "recover"]


class GateSettings(Struct, frozen=True):
    enabled: bool = True
    when: Literal["always", "guided"] = "always"
    follow_up_calls: Count = 0
    approval: Literal["none", "ask"] = "none"

    @property
    def needs_approval(self) -> bool:
        return self.enabled and self.approval == "ask"


class CheckpointSettings(Struct, frozen=True):
    enabled: bool = True
    delivery: Literal["passing", "stored"] = "passing"


class UnstallSettings(Struct, frozen=True):
    enabled: bool = True
    continue_text: Annotated[str, Meta(pattern=r"\S")] = "continue"
    label: bool = True
    max_consecutive: Count = 3
    max_per_prompt: Count = 25
    max_tokens_per_day: Count = 0
    stalled_stop_reasons: tuple[str, ...] = ("error", "length")
    stalled_on_empty_text: bool = True
    on_open_todos: Literal["judge", "recover"] = "judge"
    on_judge_failure: Fallback = "skip"
    on_unparsable: Fallback = "skip"
    suppress_after_abort: bool = True
    shadow: bool = False
    notify: bool = True
    debug: bool = False

    def is_on(self, switch: bool | None) -> bool:
        """`switch` is the session's own, or None if the human has not touched it."""
        return self.enabled if switch is None else switch


class JudgeSettings(Struct, frozen=True):
    provider: str = ""
    model: str = ""
    url: Annotated[str, Meta(pattern=r"^(https?://\S+)?$")] = ""
    api: Literal["openai", "anthropic"] = "openai"
    key_env: str = ""
    key_file: str = ""
    tail_messages: Positive = 12
    max_tail_chars: Positive = 6000
    timeout_seconds: Timeout = 60
    idle_seconds: Seconds = 60
    prompt_file: str = ""


class RecoverySettings(Struct, frozen=True):
    reset_margin_seconds: Seconds = 60
    max_wait_seconds: Seconds = 8 * 86400
    headless_wait_seconds: Seconds = 900
    fallback_models: tuple[Annotated[str, Meta(pattern=r"^[^/\s]+/\S+$")], ...] = ()
    wake_unseen: bool = False


class WatchdogSettings(Struct, frozen=True):
    silence_seconds: Seconds = 360
    tool_seconds: Seconds = 1800
    poll_count: Count = 120
    poll_seconds: Seconds = 7200


class CheckSettings(Struct, frozen=True):
    command: str = ""
    timeout_seconds: Timeout = 600


class BudgetSettings(Struct, frozen=True):
    # 0 is no cap.
    max_tokens: Tokens = 0
    max_cost: Dollars = 0


class QuotaSettings(Struct, frozen=True):
    reserve_percent: Annotated[float, Meta(ge=0, lt=100)] = 0


class Settings(Struct, frozen=True):
    gate: GateSettings = GateSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    unstall: UnstallSettings = UnstallSettings()
    judge: JudgeSettings = JudgeSettings()
    recovery: RecoverySettings = RecoverySettings()
    watchdog: WatchdogSettings = WatchdogSettings()
    check: CheckSettings = CheckSettings()
    # The rest are worked out from files and options; they are not keys.
    judge_prompt: str = ""
    until: float | None = None
    # The check was given for this run, so it runs even if nothing has changed.
    check_always: bool = False
    budget: BudgetSettings = BudgetSettings()
    quota: QuotaSettings = QuotaSettings()
    # The `heeler run` that has kept a record of how to start the agent again, if there is one.
    kept_run: str = ""
    # When a detached run joined the queue. None for any other.
    submitted: float | None = None
