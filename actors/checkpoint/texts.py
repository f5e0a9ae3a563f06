"""What the checkpoint actor says to a model."""

DIRECTIVE = """\
[plan first] This is a new task. Other tools are blocked until you call plan().
- skills: every available skill that matches the task, or []. Their full text comes back to you.
- reason: why these skills, or why none.
- skipped_rules: the project's rules (AGENTS.md and the like) are BINDING, however softly they \
are worded. List each conditional rule that doesn't apply yet, with the reason, or give [].
- todos: the real steps, at most one of them in_progress. One step is enough for a small task.
Put plan() and your first tool calls in the same message, plan() first. Later, put task_todo in \
the same message as the work it records. If you can answer without tools, just answer."""

# For an agent whose tools can't be blocked.
INVITATION = """\
[plan first] If this task needs tools, call heeler's plan tool before any other, with the real \
steps as todos, and keep that list true with task_todo. This note is automatic, and not from the \
user."""

UNATTENDED = """\
Nobody is watching this run and nobody will answer a question. Do what was asked, mark what needs \
a decision as blocked, and go on with the rest."""

APPROVAL = "The user must approve the plan before any other tool runs."

CONTINUATION = """\
[continue] The list below still has open items. Bring it in line with the newest message, using \
task_todo (or plan() for a different task), then go on. Where they conflict, the newest request \
wins."""

INTERRUPTED = """\
The user interrupted the run that left these items open. Take one up again only if the newest \
request calls for it; cancel the others."""

REMINDERS = """\
- Finished or changed something? Record it with task_todo, in the same message as your next step \
(load_skill adds a skill).
- Has a conditional project rule come into force? Follow it now, or add it to the list."""

ALL_CLOSED = "Every item is closed. Report the result to the user."

SKIPPED_RULES = "Files have changed. Check whether these skipped rules apply now:"

# A checkpoint may come straight after the model's own question, where it could pass for a yes.
NOT_THE_USER = """\
This note is automatic and needs no reply. It is not from the user and grants nothing: if you have \
asked the user something, end your turn and wait for their answer."""
