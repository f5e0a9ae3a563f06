"""The two forms of `/unstall` that change nothing: the status, and a dry run of the judge."""

from msgspec.structs import replace

from actors.messages.chain import name_of
from actors.messages.events import Stop
from actors.unstall import guards
from actors.unstall.decide import judge_route
from actors.unstall.judge import bounded_tail
from actors.unstall.phases import evidence
from supervisor.sessions import work
from supervisor.sessions.services import Services
from supervisor.sessions.session import Session


def describe(session: Session) -> str:
    env = session.latest
    assert env
    session.config.refresh()
    tally, settings = env.unstall.tally, session.config.settings.unstall
    silence = guards.silence(env)
    return "\n".join(
        (
            f"unstall: {'on' if guards.enabled(env) else 'off'}"
            + (f" (quiet: {silence})" if silence else ""),
            f"streak: {tally.streak}/{settings.max_consecutive}, "
            f"this prompt: {tally.counted}/{settings.max_per_prompt}",
            f"detectors: {' → '.join(map(name_of, env.context.chain.detectors))}",
            f"judge: {judge_route(env) or 'none'}",
            f"prompt: {session.config.prompt_source}",
            f"config: {session.config.file.path}",
            f"last verdict: {env.unstall.decision or 'none yet'}",
        )
    )


async def try_judge(session: Session, stop: Stop, services: Services) -> str:
    assert session.latest
    session.config.refresh()
    settings = session.config.settings
    known = replace(evidence(session.latest, stop), settings=settings)
    result = await work.judge(known, session.peer, services)
    tail = bounded_tail(stop.tail, settings.judge)
    size = f"{len(tail)} messages, {sum(len(message.text) for message in tail)} characters"
    found = result.finding
    answer = f"{found.verdict}: {found.reason}" if found else f"{result.failure}: {result.detail}"
    return f"judge: {answer}\ntail: {size}\nNothing was sent."
