"""The real Claude Code in a throwaway home, talking to the scripted model."""

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER, finish

KEY = "dummy"
TOOLS = {
    "bash": "Bash",
    "plan": "mcp__heeler__plan",
    "task_todo": "mcp__heeler__task_todo",
}


class Claude(Driver):
    name = "claude"

    def __init__(self, home, model, open_terminal=None):
        super().__init__(home, model, open_terminal)
        home.add_to_path(installs.agent_folder("claude"))
        home.env |= {
            "ANTHROPIC_BASE_URL": model.origin,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "TMPDIR": str(home.path),
        }
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {str(home.project): {"hasTrustDialogAccepted": True}},
        }
        home.write(".claude.json", state)
        self.settings()

    def settings(self, **settings):
        permissions = {"defaultMode": "default", "allow": ["Bash(touch:*)"]}
        return self.home.write(".claude/settings.json", {"permissions": permissions} | settings)

    def translate(self, name, arguments):
        return TOOLS.get(name, name), arguments

    def skill(self, name, body):
        text = f"---\nname: {name}\ndescription: About {name}\n---\n{body}\n"
        return self.home.write(f".claude/skills/{name}/SKILL.md", text)

    def headless_arguments(self, prompt, resume):
        return ["-p", *["--continue"] * resume, prompt]

    def print(self, *arguments, options=(), **popen):
        command = [HEELER, "run", *options, "claude", "-p", *arguments]
        return finish(self.home.start(*command, **popen))

    def tui(self, *arguments, options=()):
        terminal = self.open_terminal(HEELER, "run", *options, "claude", *arguments)
        terminal.wait_for("♻")
        return terminal

    def start_afresh(self, terminal):
        terminal.wait_for("Interrupted")
        terminal.submit("/clear")
        terminal.wait_until_gone("Interrupted")
