"""What the todo actor says to a model, but for refusals of single arguments."""

PLAN_ACCEPTED = "Plan accepted. Tools are open."

PLAN_APPROVED = "The user approved the plan."

PLAN_REJECTED = """\
The user rejected the plan{reason}
Tools stay blocked. Call plan() again with a plan that meets this."""

PLAN_UNANSWERED = "The plan was not approved. Tools stay blocked."

REFUSED = "{tool} was refused and nothing changed: {problem}"

SKILL = """\
<skill name="{name}" location="{path}">
Relative paths in this skill start from {folder}.

{text}
</skill>"""

SKILL_BY_PATH = "The skill {name} is too long to include. Read all of {path} now, and follow it."

SKILL_BY_TOOL = "Load the skill {name} now with the {tool} tool, and follow it."

SKILLS_PRESENT = "Already in this conversation: {names}."

LAST_LOOK = "Before you finish, check whether these skipped rules apply now:"
