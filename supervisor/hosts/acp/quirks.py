"""Where agents differ in ways that ACP doesn't show. One that is not listed gets the defaults."""

from typing import Literal, NamedTuple


class Quirks(NamedTuple):
    # The field of a tool call's first update that begins with the tool's name.
    tool_name_in: Literal["title", "toolCallId"] = "title"
    skill_tool: str = "skill"
    # It forgets a prompt whose first request fails.
    drops_failed_prompt: bool = False
    # It sends an error as a piece of the model's reply. The pattern's group is the HTTP status.
    error_as_prose: str = ""
    # And pieces that match this are its own remarks.
    own_prose: str = ""


# By the name that the agent gives in its answer to `initialize`.
QUIRKS = {
    "gemini-cli": Quirks("toolCallId", "activate_skill", drops_failed_prompt=True),
    "Copilot": Quirks(error_as_prose=r"Error: (\d{3})?", own_prose=r"(Info|Warning): "),
}
