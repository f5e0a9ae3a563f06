"""Unstall's state, together with all that it has been told about the current event."""

from actors.messages.agent import Can
from actors.messages.chain import Evidence
from actors.messages.clock import clock_time
from actors.messages.events import Stop
from actors.messages.facts import Context, FromGate
from actors.unstall.state import UnstallState, Words


class Situation:
    def __init__(self, state: UnstallState, told: FromGate) -> None:
        moment = told.moment
        self.state, self.facts, self.todo, self.gate = state, told.facts, told.todo, told.gate
        self.event, self.now, self.spent = moment.event, moment.now, moment.spent
        self.moment = moment
        self.context = context = moment.context
        self.agent, self.settings = context.agent, context.settings
        self.was_attached = state.attached
        self._had_dialog = state.controls.presence.dialog

    @property
    def enabled(self) -> bool:
        return self.settings.unstall.is_on(self.state.controls.switch)

    @property
    def intervenes(self) -> bool:
        """Whether heeler may stop a run that it has no wish to continue."""
        return self.enabled and not self.settings.unstall.shadow

    @property
    def dialog_changed(self) -> bool:
        return self.state.controls.presence.dialog != self._had_dialog

    @property
    def queued_words(self) -> Words | None:
        words = self.state.words
        return words if words and not words.order else None

    @property
    def why(self) -> str:
        return self.state.finding.reason or "the run stalled"

    def evidence(self, stop: Stop) -> Evidence:
        todos = () if self.todo.interrupted else self.todo.checklist.todos
        return Evidence(stop, self.state.counts.request, todos, self.agent, self.settings)

    def clock(self, when: float) -> str:
        return clock_time(when, self.now, self.agent.zone)


def judge_route(context: Context) -> str:
    """Who judges this session's stops; empty where there are only the rules."""
    settings = context.settings.judge
    if context.chain.judge:
        return "a plug-in"
    if settings.url and settings.model:
        return f"{settings.model} at judge.url"
    if Can.CALL_MODEL not in context.agent.can:
        return ""
    if settings.model:
        return "/".join(filter(None, (settings.provider, settings.model)))
    return "the session's model"
