"""How much text an adapter sends. Every adapter cuts to these sizes, which the schema publishes."""

# The start of a prompt, an error or a dialog's text.
PROMPT_CHARS = 4000
# The end of a final message, or of the judge's answer.
TEXT_CHARS = 16_000
# A stop's last messages, and the end of each.
TAIL_MESSAGES = 40
TAIL_CHARS = 6000
# A tool's name, and the start of its arguments.
NAME_CHARS = 200
SUMMARY_CHARS = 500
# A tool's result, when it is asked for. One that is longer is not sent.
RESULT_CHARS = 64_000
# A piece of what the model streams.
STREAM_CHARS = 4000
# The arguments of `plan` or `task_todo`.
ARGUMENT_CHARS = 500_000
ARGUMENT_DEPTH = 12
SKILL_BYTES = 256 * 1024
SKILL_CHARS_PER_CALL = 600_000
# The end of what a check printed.
CHECK_OUTPUT_CHARS = 8000
# A look at the files: how many it lists, the longest path, how many commits, and how long it takes.
LOOK_FILES = 500
PATH_CHARS = 1000
LOOK_COMMITS = 20
LOOK_SECONDS = 10
