"""What the gate says to a model, and to the human about a loop."""

BLOCKED = """\
{tool} did not run: this task has no plan yet. Call plan() with skills, reason, skipped_rules and \
todos, and repeat this call after it in the same message."""

DID_NOT_RUN = "This call did not run."

LOOP = "[loop] {what}, {repeats} times in a row. More of the same will not help. {advice}"
SAME_CALL = "You have called {tool} and got the same result"
SAME_CYCLE = "You have gone through the same {length} calls and got the same results"
SAME_GATE = "You have tried other tools without a valid plan()"

# Not every refusal can be told from a failure, so neither text suggests a way round one.
AFTER_REFUSAL = """\
The call was refused, and that stands: do not work round it. Mark the item blocked, and tell the \
user."""
AFTER_FAILURE = """\
If the call was refused, that stands: do not work round it. If it only failed, find out why. If \
you are waiting for something, sleep between tries. If you can't go on, mark the item blocked and \
say why."""

POLLING = """\
[loop] {what}, {repeats} times in a row. Check that what you are waiting for is still running. If \
it is, wait much longer in each call. If it is not, or you can't tell, mark the item blocked and \
say why."""

AT_THE_CAP = f"""\
{DID_NOT_RUN} The session has used all that the user allows it. Make no more calls, and say in one \
sentence what is left to do."""

# Why a run was stopped.
REPEATED = "the model repeated itself {repeats} times"
POLLED = "the model polled {repeats} times, and nothing changed"
SAME_WORDS = "the model's reply repeated the same words for {chars:,} characters"
