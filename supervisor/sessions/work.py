"""The slow things that actors ask for. Each ends in an event for the head of the line."""

from functools import partial

import trio
from msgspec.structs import replace

from actors.messages import events, sizes
from actors.messages.chain import Evidence
from actors.messages.effects import Reply
from actors.messages.files import Look, Sight
from actors.messages.jobs import AskApproval, AskJudge, Job, LookAround, LookAt, RunCheck, Sleep
from actors.messages.settings import JudgeSettings
from actors.unstall.judge import Completion, Question, consult
from supervisor.sessions.link import Adapter
from supervisor.sessions.services import Services
from supervisor.wire.jsonrpc import RpcError
from supervisor.wire.messages import Approval, Approve, CheckResult, Complete

# The adapter enforces a check's timeout. This only frees the slot if the adapter has frozen.
CHECK_GRACE_SECONDS = 10
LOOK_GRACE_SECONDS = 5
NOTHING = Reply()


async def do(job: Job, adapter: Adapter | None, services: Services) -> events.Event | None:
    match job:
        case Sleep(until):
            await services.clock.sleep_until(until)
            return events.Alarm(until)
        # The line is about to hear that the agent has gone, and wants the job again if it returns.
        case _ if adapter is None:
            return None
        case AskJudge(evidence):
            return await judge(evidence, adapter, services)
        case RunCheck():
            return await _check(job, adapter, services)
        case LookAt(task, look):
            return events.Looked(task, await _look(look, adapter))
        case LookAround(check, look, before_too):
            before = await _look(look, adapter) if before_too else None
            checked = await _check(check, adapter, services)
            after = None if checked.skipped or checked.code == 0 else await _look(look, adapter)
            return replace(checked, before=before, after=after)
        case AskApproval():
            return await _approval(job, adapter)


async def judge(evidence: Evidence, adapter: Adapter, services: Services) -> events.Judged:
    return await consult(evidence, services.chain.judge, partial(_complete, adapter, services))


async def _complete(
    adapter: Adapter, services: Services, question: Question, settings: JudgeSettings
) -> Completion:
    if settings.url and settings.model:
        from supervisor.judges import endpoint  # httpx is a third of the daemon's memory

        return await endpoint.complete(question, settings, services.config_path)
    request = Complete(question.system, question.text, settings.provider, settings.model)
    return await adapter.call(request, Completion)


async def _check(job: RunCheck, adapter: Adapter, services: Services) -> events.Checked:
    result = CheckResult(output="the adapter did not answer")
    async with services.checks:
        with trio.move_on_after(job.timeout_seconds + CHECK_GRACE_SECONDS):
            try:
                result = await adapter.call(job, CheckResult)
            except RpcError as error:
                result = CheckResult(output=str(error))
    return events.Checked(job.stop, result.code, result.output, result.skipped)


async def _look(look: Look, adapter: Adapter) -> Sight:
    with trio.move_on_after(sizes.LOOK_SECONDS + LOOK_GRACE_SECONDS):
        try:
            sight = await adapter.call(look, Sight)
        except RpcError as error:
            return Sight(str(error)[: sizes.SUMMARY_CHARS] or "the adapter failed")
        files, commits = sight.files[: sizes.LOOK_FILES], sight.commits[: sizes.LOOK_COMMITS]
        return replace(
            sight, files=files, commits=commits, partial=sight.partial or files != sight.files
        )
    return Sight("the adapter did not answer")


async def _approval(job: AskApproval, adapter: Adapter) -> events.Command | None:
    try:
        answer = await adapter.call(Approve(job.plan, job.id), Approval)
    except RpcError:
        return None
    if answer.approved is None:
        return None
    return events.Command("approve" if answer.approved else "reject", answer.reason, job.id)
