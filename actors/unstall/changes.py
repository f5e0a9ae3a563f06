"""Follows what a task does to the files. It changes no phase.

The adapter is asked to look at the human's prompt, and again when the agent has come to rest. Once
a check has failed, it also looks on both sides of each check, so that what the check itself writes
is never taken for the model's doing.
"""

from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Note, Notice
from actors.messages.files import Look, Sight
from actors.messages.jobs import Job, LookAround, LookAt, RunCheck
from actors.messages.output import Output
from actors.reading.patterns.paths import TEST, TOOL_FOLDERS
from actors.reading.secrets import end_of, mask, start_of
from actors.standing.changes import CHANGED_TESTS, about_tests
from actors.unstall import comparison
from actors.unstall.decide import CANNOT_START
from actors.unstall.situation import Situation
from actors.unstall.state import Checking, Holding, Idle, Standby, UnstallState, Waiting
from actors.unstall.task import Task

QUOTED_CHARS = 400
AT_REST = (Idle, Holding, Waiting, Standby)
CANNOT_LOOK = Sight("this adapter is too old to look at the files")
GONE = Sight("the agent went before heeler could look at the files")


def track(here: Situation, out: Output) -> None:
    """Before the machine."""
    state, task = here.state, here.state.task
    match here.event:
        case ev.Prompt(origin) if origin == "human" or not task:
            _begin(here, late=False)
        case ev.Attached(snapshot) if snapshot.prompted:
            _begin(here, late=True)
        case ev.Stop() if not task:
            _begin(here, late=True)
    if not (task := state.task):
        return
    match here.event, state.phase:
        case ev.Prompt(), _:
            state.task = replace(task, unrecorded=True)
        case ev.Stop() as stop, _ if stop.id != task.stop_id:
            state.task = _stopped(task, stop)
        case ev.Attached(ev.Snapshot(stop=ev.Stop() as stop)), _ if stop.id != task.stop_id:
            state.task = _stopped(task, stop)
        case ev.Checked() as checked, Checking(stop) if checked.stop == stop.id:
            state.task = _checked(task, checked)
        case ev.Looked(number, sight), _ if state.last_task and number == state.last_task.number:
            last, state.last_task = _seen(state.last_task, sight), None
            _record(last, sight, "", out)
            # It was cut short by a prompt, so no outcome has told the human of these.
            state.task = replace(task, tests=task.tests | dict.fromkeys(last.tests, "unknown"))
        case ev.Looked(task.number, sight), _ if task.needs_base:
            state.task = _seen(
                replace(task, needs_base=False, late=task.late or bool(sight.problem)), sight
            )
        case ev.Looked(task.number, sight), phase if isinstance(phase, AT_REST):
            _at_rest(state, _seen(task, sight), sight, out)
        case ev.Lost() | ev.Leaving(), _ if here.was_attached:
            state.task = replace(task, late=task.late or not task.base)
            if task.unrecorded:  # it stays so, for whoever attaches next
                _record(task, GONE, _ending(state), out)


def review(before: UnstallState, here: Situation, out: Output) -> None:
    """After the machine: an outcome says what became of the tests."""
    state, task, phase = here.state, here.state.task, here.state.phase
    if not task:
        return
    if isinstance(before.phase, Waiting | Standby) and isinstance(phase, Idle | Holding):
        state.task = task = replace(task, unrecorded=True)  # it now has an ending
    if task.unrecorded and isinstance(phase, AT_REST) and Can.LOOK not in here.agent.can:
        _at_rest(state, task, CANNOT_LOOK, out)
    tests = about_tests(task.tests)
    is_news = bool(tests) and tests != (before.task and about_tests(before.task.tests))
    if is_news and (here.settings.unstall.notify or here.agent.headless):
        out.do(Notice(mask(tests), "warning"))
    if not (isinstance(phase, Idle) and phase.outcome):
        return
    just_ended = not (isinstance(before.phase, Idle) and before.phase.outcome)
    if tests and (just_ended or is_news):
        state.decision, state.dismissed = f"{state.decision}, but {tests}", False
        out.note("outcome", state.decision, outcome=CHANGED_TESTS)
    elif task.unseen and just_ended:
        state.decision += f"; heeler can't say whether tests were changed: {task.unseen}"
        out.note("check", state.decision)


def jobs(state: UnstallState, can: frozenset[str]) -> tuple[Job, ...]:
    task, last = state.task, state.last_task
    wanted = task and (task.needs_base or (task.unrecorded and isinstance(state.phase, AT_REST)))
    if not (wanted or last) or Can.LOOK not in can:
        return ()
    due = filter(None, (task if wanted else None, last))
    return tuple(LookAt(t.number, _look(t), None if t.needs_base else t.stop_id) for t in due)


def around(state: UnstallState, can: frozenset[str], check: RunCheck) -> tuple[Job, ...]:
    """The check, with its looks. It waits for the base, which they are against."""
    if not state.task or Can.LOOK not in can:
        return (check,)
    task = state.task
    return (
        ()
        if task.needs_base or state.last_task
        else (LookAround(check, _look(task), task.failing),)
    )


def is_looking(state: UnstallState, can: frozenset[str]) -> bool:
    """Whether an agent that has come to rest should stay for a look."""
    return isinstance(state.phase, Idle | Holding) and bool(jobs(state, can))


def _look(task: Task) -> Look:
    return Look(task.base.head if task.base else None, TEST, TOOL_FOLDERS)


def _begin(here: Situation, *, late: bool) -> None:
    """A check that is still failing stays so, but what the human did to the tests is their own."""
    state, last = here.state, here.state.task
    request = start_of(state.counts.request, QUOTED_CHARS)
    number, failing = (last.number + 1, last.failing) if last else (1, False)
    state.task = Task(number, here.now, request, late=late, failing=failing)
    if last and last.unrecorded and last.base:
        state.last_task = last


def _stopped(task: Task, stop: ev.Stop) -> Task:
    words = end_of(stop.error or stop.text, QUOTED_CHARS) or task.last_words
    return replace(task, stop_id=stop.id, last_words=words, unrecorded=True)


def _seen(task: Task, sight: Sight) -> Task:
    # Without git, a look says nothing about the commit that the earlier ones were against.
    if problem := sight.problem or (sight.no_repository if task.base and task.base.head else ""):
        return replace(task, unseen=problem) if task.failing else task
    if task.base is None:
        # Nothing waits for this look, so the agent may have written a file already.
        older = tuple(file for file in sight.files if file.changed_at < task.at)
        task = replace(task, base=(sight := replace(sight, files=older)))
    if not task.failing:
        return task
    tests = comparison.changed_tests(task.tests, task.since_failure or sight, sight)
    return replace(task, tests=tests, since_failure=sight)


def _checked(task: Task, checked: ev.Checked) -> Task:
    task = replace(task, unrecorded=True)
    if task.failing:
        task = _seen(task, checked.before or CANNOT_LOOK)
    if checked.skipped or checked.code == 0:
        return replace(task, failing=False, since_failure=None)
    if checked.code in CANNOT_START:
        return task
    after = checked.after or CANNOT_LOOK
    if after.problem:
        return replace(task, failing=True, unseen=after.problem)
    return replace(_seen(replace(task, failing=False), after), failing=True, since_failure=after)


def _at_rest(state: UnstallState, task: Task, sight: Sight, out: Output) -> None:
    state.task = replace(task, unrecorded=False)
    _record(task, sight, _ending(state), out)


def _ending(state: UnstallState) -> str:
    match state.phase:
        case Idle(outcome=outcome) if outcome:
            return outcome.value
        case Holding(need=need):
            return need.value
    return ""


def _record(task: Task, sight: Sight, ending: str, out: Output) -> None:
    changes = comparison.account(task, sight, ending)
    text = changes["caveat"] or f"{changes['diffstat']['files']} changed"
    out.notes.append(Note("changes", text, {"changes": changes}))
