"""The todo actor: the list, the skills in view, and a plan that awaits approval."""

from typing import Literal

from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.checklist import Checklist
from actors.messages.effects import Answer, Reply, Store
from actors.messages.facts import Fact, FromTodo, Moment, TodoView
from actors.messages.ids import short_id
from actors.messages.jobs import AskApproval, Job
from actors.messages.output import Output
from actors.todo import edits, render, skills, texts
from actors.todo.arguments import LoadSkill, Refusal, read_plan, read_task_todo
from actors.todo.state import Proposal, TodoState


def step(state: TodoState, moment: Moment) -> tuple[TodoState, FromTodo, Output]:
    facts: list[Fact] = []
    out, late_answer = Output(), ""
    if not isinstance(moment.event, ev.FREQUENT):  # none of those concerns the list
        (todo := _Step(state := replace(state), moment, facts, out)).react()
        late_answer = todo.late_answer
    awaited = state.proposal is not None
    view = TodoView(state.checklist, state.archived, state.interrupted, awaited, late_answer)
    return state, FromTodo(moment, tuple(facts), view), out


def jobs(state: TodoState, moment: Moment) -> tuple[Job, ...]:
    if state.proposal and state.proposal.holder == "agent" and Can.ASK in moment.context.agent.can:
        return (AskApproval(state.proposal.id, render.whole(state.proposal.checklist)),)
    return ()


class _Step:
    def __init__(self, state: TodoState, moment: Moment, facts: list[Fact], out: Output) -> None:
        self.state, self.moment, self.facts, self.out = state, moment, facts, out
        self.late_answer = ""

    def react(self) -> None:
        state = self.state
        match self.moment.event:
            case ev.ToolUse() as use:
                try:
                    self._plan(use) if use.tool == "plan" else self._task_todo(use)
                except (Refusal, RecursionError) as refusal:
                    text = texts.REFUSED.format(tool=use.tool, problem=refusal)
                    self.out.refuse(text)
                    self.out.note("refused", text)
            case ev.Prompt() as prompt:
                state.skills = state.skills.union(prompt.skills)
                if prompt.origin == "human":
                    self._human_spoke()
            case ev.Stop() as stop:
                self._withdraw()
                if state.checklist.finished:
                    self._archive()
                elif stop.reason == "aborted" and state.checklist.open:
                    state.interrupted = True
            case ev.History() as history:
                self._restore(history)
            case ev.Attached(ev.Snapshot(ended=ev.Ended(obstacle=obstacle))):
                self._hand_to("nobody" if obstacle else "stand-in")
            case ev.Attached(snapshot):
                self._withdraw()
                if state.unstored:
                    state.unstored = False
                    self.out.do(Store(state.checklist))
                elif snapshot.history:
                    self._restore(snapshot.history)
                if snapshot.braked and state.checklist.open:
                    state.interrupted = True
            case ev.Leaving() | ev.Lost() as gone if self._can_be_answered_later(gone):
                self._hand_to("nobody")
            case ev.Restarted() | ev.Leaving() | ev.Lost() | ev.Command(name="cancel"):
                self._withdraw()
            case ev.Command(name="clear"):
                self._withdraw()
                self._clear()
            case ev.Command(name="skip") if state.proposal:
                self._approve(state.proposal)
            case ev.Command(name="approve" | "reject") as command:
                self._answer(command)

    # The model's calls. Each checks everything before it changes anything.

    def _plan(self, use: ev.ToolUse) -> None:
        state, now = self.state, self.moment.now
        plan = read_plan(use.arguments)
        checklist = edits.planned(plan)
        text = f"{texts.PLAN_ACCEPTED}\n{render.whole(checklist)}"
        delivery = skills.deliver(plan.skills, use, state.skills, len(text))
        if delivery.unread:
            self.out.reply = Reply(read=delivery.unread)
            return
        text = render.paragraphs(text, delivery.text)
        reply = Reply(text=text, checklist=checklist, skills=delivery.names)
        self._withdraw()
        proposal = Proposal(
            short_id(checklist, now, state.lapsed), checklist, reply, plan.reason, now
        )
        if self.moment.context.settings.gate.needs_approval:
            state.proposal, self.out.held = proposal, "plan"
            self.facts.append(Fact.PROPOSED)
            self.out.note(
                "approval", f"plan {proposal.id} waits for approval:\n{render.whole(checklist)}"
            )
        else:
            self._adopt(proposal)
            self.out.reply = reply

    def _task_todo(self, use: ev.ToolUse) -> None:
        edit, before = read_task_todo(use.arguments), self.state.checklist
        if isinstance(edit, LoadSkill):
            delivery = skills.deliver(edit.skills, use, self.state.skills, 0)
            self._loaded(delivery.names)
            loaded = Reply(text=delivery.text, checklist=before, skills=delivery.names)
            self.out.reply = Reply(read=delivery.unread) if delivery.unread else loaded
            return
        after = edits.edited(before, edit)
        changes = render.whole(Checklist(tuple(t for t in after.todos if t not in before.todos)))
        text = "\n".join(filter(None, (changes, render.status_line(after))))
        if after.finished:
            text = render.paragraphs(text, render.rules(texts.LAST_LOOK, after.skipped_rules))
        self._change(after)
        if len(after.open) < len(before.open):
            self.facts.append(Fact.PROGRESS)
        self.out.note("todo", changes or "no change")
        self.out.reply = Reply(text=text, checklist=after)

    def _adopt(self, proposal: Proposal) -> None:
        state, checklist = self.state, proposal.checklist
        dropped = edits.left_out(
            (*state.dropped, *(t.title for t in state.checklist.open)), checklist
        )
        for title in dropped:
            if title not in state.dropped:
                self.out.note("dropped", title, title=title)
        state.dropped = dropped
        self._cancel_open_items()
        self._change(checklist)
        self.facts.append(Fact.PLANNED)
        self.out.note("plan", f"{proposal.reason}\n{render.whole(checklist)}")
        for rule in checklist.skipped_rules:
            self.out.note("skipped_rule", f"{rule.rule}: {rule.reason}")
        self._loaded(proposal.reply.skills)

    # Approval.

    def _answer(self, command: ev.Command) -> None:
        state, proposal = self.state, self.state.proposal
        # In an agent's own `approve` command, what follows the word is the id.
        about = command.about or (command.text if command.name == "approve" else "")
        if not proposal:
            self.out.refuse("No plan is waiting for approval.")
        elif proposal.holder == "nobody":
            self.out.refuse("The agent has gone, and can't be reopened just now.")
        elif (about or state.lapsed or proposal.id) != proposal.id:
            replaced = "That plan is gone" if about else "This plan replaced one that got no answer"
            self.out.refuse(f"{replaced}. Read plan {proposal.id}, and answer it by that id.")
        elif command.name == "approve":
            self._approve(proposal)
        else:
            state.proposal, state.lapsed = None, ""
            ending = f": {command.text}" if command.text else "."
            refusal = Reply(text=texts.PLAN_REJECTED.format(reason=ending), refused=True)
            self.out.note("approval", f"the human rejected the plan{ending}")
            self._tell_model(proposal, refusal)
            self.out.say(f"Rejected {_named(proposal)}. The model will plan again.")

    def _approve(self, proposal: Proposal) -> None:
        self.state.proposal, self.state.lapsed = None, ""
        self.out.note("approval", "the human approved the plan")
        self._adopt(proposal)
        text = f"{texts.PLAN_APPROVED} {proposal.reply.text}"
        self._tell_model(proposal, replace(proposal.reply, text=text))
        self.out.say(f"Approved {_named(proposal)}.")

    def _tell_model(self, proposal: Proposal, reply: Reply) -> None:
        if proposal.holder == "agent":
            self.out.do(Answer("plan", reply))
        else:
            self.late_answer, self.state.unstored = reply.text, not reply.refused

    def _can_be_answered_later(self, gone: ev.Leaving | ev.Lost) -> bool:
        """The session can be reopened with the answer, and the human didn't end it themselves."""
        context = self.moment.context
        quit = isinstance(gone, ev.Leaving) and gone.is_a_quit(context.agent.headless)
        return bool(context.settings.kept_run) and not quit

    def _hand_to(self, holder: Literal["stand-in", "nobody"]) -> None:
        if proposal := self.state.proposal:
            self.state.proposal = replace(proposal, holder=holder)
            self.out.do(Answer("plan", Reply(text=texts.PLAN_UNANSWERED, refused=True)))

    def _withdraw(self) -> None:
        if proposal := self.state.proposal:
            self.state.proposal, self.state.lapsed = None, proposal.id
            self.out.note("approval", "the plan lapsed without an answer")
            self.out.do(Answer("plan", Reply(text=texts.PLAN_UNANSWERED, refused=True)))

    # The list.

    def _human_spoke(self) -> None:
        state = self.state
        state.dropped, state.lapsed = (), ""
        if state.checklist.finished:
            self._archive()
            state.checklist, state.archived, state.interrupted = Checklist(), False, False
            self.facts.append(Fact.FOLLOWS_FINISHED_LIST)

    def _change(self, checklist: Checklist) -> None:
        self.state.interrupted = False
        if checklist != self.state.checklist:
            self.state.checklist, self.state.archived = checklist, False
            self.facts.append(Fact.LIST_CHANGED)

    def _loaded(self, names: tuple[str, ...]) -> None:
        self.state.skills = self.state.skills.union(names)
        for name in names:
            self.out.note("skill", name)

    def _archive(self) -> None:
        """Put the list on record. It stays in the state until the human starts the next task."""
        if not self.state.archived:
            self.state.archived = True
            self.out.do(Store(self.state.checklist, archived=True))
            self.out.note("archive", render.whole(self.state.checklist))

    def _cancel_open_items(self) -> None:
        if self.state.checklist.todos:
            self.state.checklist = edits.cancelled(self.state.checklist)
            self._archive()

    def _clear(self) -> None:
        if not self.state.checklist.todos:
            self.out.say("There is no list.")
            return
        self._cancel_open_items()
        self._change(Checklist())
        self.out.do(Store(Checklist()))
        self.out.say("The list is cleared.")

    def _restore(self, history: ev.History) -> None:
        state, checklist = self.state, history.checklist
        state.skills = frozenset(history.skills)
        if checklist is not None and checklist != state.checklist:
            state.checklist, state.archived, state.interrupted = (
                checklist,
                checklist.finished,
                False,
            )


def _named(proposal: Proposal) -> str:
    first, *others = proposal.checklist.todos
    return f"plan {proposal.id} (“{first.title}”{f' and {len(others)} more' if others else ''})"
