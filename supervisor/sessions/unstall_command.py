"""The two forms of `/unstall` that change nothing: the status, and a dry run of the judge."""

from msgspec.structs import replace

from actors import line
from actors.messages.chain import name_of
from actors.messages.events import Stop
from actors.unstall import guards
from actors.unstall.judge import bounded_tail
from actors.unstall.situation import Situation, judge_route
from actors.unstall.state import stop_of
from supervisor.sessions import work
from supervisor.sessions.link import Adapter
from supervisor.sessions.services import Services
from supervisor.sessions.session import Session

# The sections of the configuration that `/unstall` is about.
SECTIONS = ("unstall", "judge", "recovery", "watchdog", "check")


def describe(session: Session, services: Services) -> str:
    here = _situation(session)
    counts, settings = here.state.counts, here.settings.unstall
    barrier = guards.barrier(here, stop_of(here.state.phase))
    quiet = (
        f" (quiet: {barrier.reason})" if barrier and barrier.kind is not guards.Kind.PASSING else ""
    )
    sources = ", ".join(session.config.sources(SECTIONS))
    return "\n".join(
        (
            f"unstall: {'on' if here.enabled else 'off'}{quiet}",
            f"streak: {counts.streak}/{settings.max_consecutive}, "
            f"this prompt: {counts.counted}/{settings.max_per_prompt}",
            f"detectors: {' → '.join(map(name_of, here.context.chain.detectors))}",
            f"judge: {judge_route(here.context) or 'none'}",
            f"prompt: {session.config.prompt_source}",
            f"config: {sources or f'the defaults; {services.config_path} would change them'}",
            f"last verdict: {here.state.decision or 'none yet'}",
        )
    )


async def try_judge(session: Session, adapter: Adapter, stop: Stop, services: Services) -> str:
    here = _situation(session)
    result = await work.judge(here.evidence(stop), adapter, services)
    tail = bounded_tail(stop.tail, here.settings.judge)
    size = f"{len(tail)} messages, {sum(len(message.text) for message in tail)} characters"
    found = result.finding
    answer = f"{found.verdict}: {found.reason}" if found else f"{result.failure}: {result.detail}"
    return f"judge: {answer}\ntail: {size}\nNothing was sent."


def _situation(session: Session) -> Situation:
    assert session.moment
    context = replace(session.moment.context, settings=session.current_settings())
    return line.situation(session.state, replace(session.moment, context=context))
