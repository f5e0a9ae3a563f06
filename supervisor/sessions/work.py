"""The slow things that actors ask for. Each ends in an event for the head of the line."""

from functools import partial

import trio

from actors.messages import events
from actors.messages.chain import Evidence
from actors.messages.effects import Order, Send
from actors.messages.jobs import AskApproval, AskJudge, Job, RunCheck, Sleep
from actors.messages.settings import JudgeSettings
from actors.unstall.judge import Completion, Question, consult
from supervisor.sessions.services import Services
from supervisor.wire.jsonrpc import RpcError
from supervisor.wire.messages import Approval, Approve, CheckResult, Complete, Done
from supervisor.wire.peer import Peer

# The adapter enforces a check's timeout. This only frees the slot if the adapter has frozen.
CHECK_GRACE_SECONDS = 10


async def do(job: Job, peer: Peer, services: Services) -> events.Event | None:
    match job:
        case Sleep(until):
            await services.clock.sleep_until(until)
            return events.Alarm(until)
        case AskJudge(evidence):
            return await judge(evidence, peer, services)
        case RunCheck():
            return await _check(job, peer, services)
        case AskApproval(plan):
            return await _approval(plan, peer)


async def give(order: Order, peer: Peer) -> events.Event | None:
    try:
        problem = (await peer.call(order, Done)).problem
    except RpcError as error:
        problem = str(error) or "the adapter failed"
    # An order that answers no stop has no phase waiting on it, unless it is the human's message.
    stop = getattr(order, "stop", "")
    return events.Performed(stop, problem[:300]) if stop or isinstance(order, Send) else None


async def judge(evidence: Evidence, peer: Peer, services: Services) -> events.Judged:
    return await consult(evidence, services.chain.judge, partial(_complete, peer, services))


async def _complete(
    peer: Peer, services: Services, question: Question, settings: JudgeSettings
) -> Completion:
    if settings.url and settings.model:
        from supervisor.judges import endpoint  # httpx is a third of the daemon's memory

        return await endpoint.complete(question, settings, services.config.path)
    request = Complete(question.system, question.text, settings.provider, settings.model)
    return await peer.call(request, Completion)


async def _check(job: RunCheck, peer: Peer, services: Services) -> events.Checked:
    result = CheckResult(output="the adapter did not answer")
    async with services.checks:
        with trio.move_on_after(job.timeout_seconds + CHECK_GRACE_SECONDS):
            try:
                result = await peer.call(job, CheckResult)
            except RpcError as error:
                result = CheckResult(output=str(error))
    return events.Checked(job.stop, result.code, result.output)


async def _approval(plan: str, peer: Peer) -> events.Command | None:
    try:
        answer = await peer.call(Approve(plan), Approval)
    except RpcError:
        return None
    if answer.approved is None:
        return None
    return events.Command("approve" if answer.approved else "reject", answer.reason)
