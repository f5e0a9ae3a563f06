"""The todo actor's decisions."""

from typing import Any

from msgspec.structs import replace

from actors.messages import texts
from actors.messages.agent import Can
from actors.messages.checklist import Checklist
from actors.messages.effects import Answer, Reply, Store
from actors.messages.envelope import Envelope
from actors.messages.events import (
    Attached,
    Command,
    History,
    Leaving,
    Prompt,
    Restarted,
    Stop,
    ToolUse,
)
from actors.messages.jobs import AskApproval, Job
from actors.messages.state import Proposal
from actors.todo import edits, render, skills
from actors.todo.arguments import LoadSkill, Refusal, read_plan, read_task_todo


def step(env: Envelope) -> Envelope:
    match env.event:
        case ToolUse() as use:
            try:
                return _plan(env, use) if use.tool == "plan" else _task_todo(env, use)
            except (Refusal, RecursionError) as refusal:
                text = texts.REFUSED.format(tool=use.tool, problem=refusal)
                return env.refuse(text).note("refused", text)
        case Prompt() as prompt:
            env = _set(env, skills=env.todo.skills.union(prompt.skills))
            if prompt.origin == "human":
                env = _set(env, dropped=())
            if prompt.origin == "human" and env.todo.checklist.finished:
                env = replace(_archive(env), follows_finished_list=True)
                return _set(env, checklist=Checklist(), archived=False, interrupted=False)
        case Stop() as stop:
            env = _withdraw(env)
            if env.todo.checklist.finished:
                return _archive(env)
            if stop.reason == "aborted" and env.todo.checklist.open:
                return _set(env, interrupted=True)
        case History() as history:
            return _restore(env, history)
        case Attached(snapshot):
            env = _withdraw(env)
            if snapshot.history:
                env = _restore(env, snapshot.history)
            if snapshot.braked and env.todo.checklist.open:
                return _set(env, interrupted=True)
        case Restarted() | Leaving():
            return _withdraw(env)
        case Command(name="clear"):
            return _clear(_withdraw(env))
        case Command(name="skip"):
            return _decide(env, approved=True) if env.todo.proposal else env
        case Command(name="approve" | "reject" as name, text=reason):
            if not env.todo.proposal:
                return env.refuse("No plan is waiting for approval.")
            return _decide(env, approved=name == "approve", reason=reason)
    return env


def jobs(env: Envelope) -> tuple[Job, ...]:
    proposal = env.todo.proposal
    if proposal and Can.ASK in env.agent.can:
        return (AskApproval(render.whole(proposal.checklist), proposal.at),)
    return ()


def _plan(env: Envelope, use: ToolUse) -> Envelope:
    plan = read_plan(use.arguments)
    checklist = edits.planned(plan)
    text = f"{texts.PLAN_ACCEPTED}\n{render.whole(checklist)}"
    delivery = skills.deliver(plan.skills, use, env.todo.skills, len(text))
    if delivery.unread:
        return replace(env, reply=Reply(read=delivery.unread))
    text = render.paragraphs(text, delivery.text)
    reply = Reply(text=text, checklist=checklist, skills=delivery.names)
    proposal = Proposal(checklist, reply, plan.reason, env.now)
    if env.settings.gate.enabled and env.settings.gate.approval == "ask":
        env = replace(_set(_withdraw(env), proposal=proposal), held="plan")
        return env.note("approval", f"waiting for approval of:\n{render.whole(checklist)}")
    return replace(_adopt(env, proposal), reply=reply)


def _adopt(env: Envelope, proposal: Proposal) -> Envelope:
    checklist = proposal.checklist
    dropped = edits.left_out(
        (*env.todo.dropped, *(t.title for t in env.todo.checklist.open)), checklist
    )
    for title in dropped:
        if title not in env.todo.dropped:
            env = env.note("dropped", title, title=title)
    env = _set(env, dropped=dropped)
    if env.todo.checklist.todos:
        env = _archive(_set(env, checklist=edits.cancelled(env.todo.checklist)))
    env = replace(_change(env, checklist), planned=True)
    env = env.note("plan", f"{proposal.reason}\n{render.whole(checklist)}")
    for rule in checklist.skipped_rules:
        env = env.note("skipped_rule", f"{rule.rule}: {rule.reason}")
    return _loaded(env, proposal.reply.skills)


def _decide(env: Envelope, *, approved: bool, reason: str = "") -> Envelope:
    proposal = env.todo.proposal
    assert proposal
    env = _set(env, proposal=None)
    if approved:
        reply = replace(proposal.reply, text=f"{texts.PLAN_APPROVED} {proposal.reply.text}")
        env = _adopt(env.note("approval", "the human approved the plan"), proposal)
        return env.do(Answer("plan", reply)).say("Approved.")
    ending = f": {reason}" if reason else "."
    reply = Reply(text=texts.PLAN_REJECTED.format(reason=ending), refused=True)
    env = env.note("approval", f"the human rejected the plan{ending}")
    return env.do(Answer("plan", reply)).say("Rejected. The model will plan again.")


def _withdraw(env: Envelope) -> Envelope:
    if not env.todo.proposal:
        return env
    env = _set(env, proposal=None).note("approval", "the plan lapsed without an answer")
    return env.do(Answer("plan", Reply(text=texts.PLAN_UNANSWERED, refused=True)))


def _task_todo(env: Envelope, use: ToolUse) -> Envelope:
    edit = read_task_todo(use.arguments)
    before = env.todo.checklist
    if isinstance(edit, LoadSkill):
        delivery = skills.deliver(edit.skills, use, env.todo.skills, 0)
        if delivery.unread:
            return replace(env, reply=Reply(read=delivery.unread))
        reply = Reply(text=delivery.text, checklist=before, skills=delivery.names)
        return replace(_loaded(env, delivery.names), reply=reply)
    after = edits.edited(before, edit)
    changes = Checklist(tuple(todo for todo in after.todos if todo not in before.todos))
    text = "\n".join(filter(None, (render.whole(changes), render.status_line(after))))
    if after.finished:
        last_look = render.rules(texts.SKIPPED_RULES_LAST, after.skipped_rules)
        text = render.paragraphs(text, last_look)
    env = _change(env, after).note("todo", render.whole(changes) or "no change")
    closed_one = len(after.open) < len(before.open)
    return replace(env, reply=Reply(text=text, checklist=after), progress=closed_one)


def _change(env: Envelope, checklist: Checklist) -> Envelope:
    changed = checklist != env.todo.checklist
    env = _set(
        env, checklist=checklist, archived=env.todo.archived and not changed, interrupted=False
    )
    return replace(env, list_changed=changed)


def _loaded(env: Envelope, names: tuple[str, ...]) -> Envelope:
    for name in names:
        env = env.note("skill", name)
    return _set(env, skills=env.todo.skills.union(names))


def _archive(env: Envelope) -> Envelope:
    """Put the list on record. It stays in the state until the human starts the next task."""
    if env.todo.archived:
        return env
    checklist = env.todo.checklist
    env = _set(env, archived=True).do(Store(checklist, archived=True))
    return env.note("archive", render.whole(checklist))


def _clear(env: Envelope) -> Envelope:
    if not env.todo.checklist.todos:
        return env.say("There is no list.")
    env = _archive(_set(env, checklist=edits.cancelled(env.todo.checklist)))
    return _change(env, Checklist()).do(Store(Checklist())).say("The list is cleared.")


def _restore(env: Envelope, history: History) -> Envelope:
    env = _set(env, skills=frozenset(history.skills))
    checklist = history.checklist
    if checklist is None or checklist == env.todo.checklist:
        return env
    return _set(env, checklist=checklist, archived=checklist.finished, interrupted=False)


def _set(env: Envelope, **changes: Any) -> Envelope:
    return replace(env, todo=replace(env.todo, **changes))
