"""Where agents differ in ways that ACP doesn't show. One that is not listed gets the defaults."""

from typing import NamedTuple


class Quirks(NamedTuple):
    # A call's id is its tool's name, two underscores and more.
    names_tool_in_id: bool = False
    skill_tool: str = "skill"
    # It forgets a prompt whose first request fails, and a cancelled one with all that came of it.
    forgets_prompts: bool = False
    # It leaves a call `pending` while that runs.
    runs_pending_calls: bool = False
    ignores_added_servers: bool = False
    # A reply whose last piece is this has failed. The pattern's group is the HTTP status.
    error_as_prose: str = r"(?:API )?Error: ([45]\d\d)\b[^?]*"


# By the name that the agent gives in its answer to `initialize`.
QUIRKS = {
    "gemini-cli": Quirks(names_tool_in_id=True, skill_tool="activate_skill", forgets_prompts=True),
    "Copilot": Quirks(
        runs_pending_calls=True, ignores_added_servers=True, error_as_prose=r"Error: (\d{3})?[^?]*"
    ),
    "oh-my-pi": Quirks(error_as_prose=r"([45]\d\d) (?=[^?]*\(type=)[^?]*"),
}
