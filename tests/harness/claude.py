"""The real Claude Code in a throwaway home, talking to the scripted model."""

import contextlib
import json
import shlex
import shutil
import time

import pytest

from tests.harness import installs
from tests.harness.driver import Driver
from tests.harness.home import HEELER, finish
from tests.harness.steps import fail, say
from tests.harness.waiting import wait_until

DONE = say("Done. All tests pass.")
ASKS = say("Shall I drop the old tables?")
STALLS = say('<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>')
NUDGE = "This message is automatic"

KEY = "dummy"
YEAR_2100_MS = 4_102_444_800_000
TOOLS = {
    "bash": "Bash",
    "plan": "mcp__heeler__plan",
    "task_todo": "mcp__heeler__task_todo",
}


def hook(output, event="Stop"):
    """A `hooks` table with one command that prints `output`."""
    command = f"echo {shlex.quote(json.dumps(output))}"
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


def usage_limit(seconds):
    prefix, reset = "anthropic-ratelimit-unified-", int(time.time() + seconds)
    headers = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers |= {"5h-status": "rejected", "5h-utilization": "1.0", "5h-reset": reset}
    return fail(429, "limit", {prefix + k: v for k, v in headers.items()}, type="rate_limit_error")


class Claude(Driver):
    name = "claude"
    written_late = (".claude/projects", '"message":')

    def __init__(self, home, model, open_terminal=None, version=None):
        super().__init__(home, model, open_terminal, version)
        home.add_to_path(installs.agent_folder("claude", self.version))
        home.env |= {
            "ANTHROPIC_BASE_URL": model.origin,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Or the TUI tries to clone it from GitHub, even with the line above.
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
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
        result = finish(self.home.start(*command, **popen))
        self.home.wait_for_note("state", "exited")  # notes are written in batches, and this is last
        return result

    def tui(self, *arguments, options=()):
        terminal = self.open_terminal(HEELER, "run", *options, "claude", *arguments)
        terminal.wait_for("♻")
        return terminal

    def begin(self, headless, *arguments, options=()):
        """Gives it a task, and leaves it running."""
        if headless:
            self.home.start(HEELER, "run", *options, "claude", "-p", "go", *arguments)
        else:
            self.tui(*arguments, options=options).submit("go")

    def start_afresh(self, terminal):
        terminal.wait_for("Interrupted")
        terminal.submit("/clear")
        terminal.wait_until_gone("Interrupted")

    def allow(self, terminal):
        """A new permission prompt ignores a yes for a moment, so this tries until it has gone."""

        def prompt():
            return terminal.screen().rpartition("─\n")[2].partition("❯ 1. Yes")[0]

        def gone():
            terminal.press("1")
            with contextlib.suppress(AssertionError):
                return wait_until(lambda: prompt() != shown, timeout=3)

        terminal.wait_for("tab to amend")
        shown = prompt()
        wait_until(gone, terminal.screen)

    def queue(self, terminal, text):
        terminal.submit(text)
        terminal.wait_for("queued message")

    def manage(self, **settings):
        """Returns the words that run a command under managed settings, which nothing else sees."""
        self.home.write("etc/claude-code/managed-settings.json", settings)
        overlay = f"mount -t overlay overlay -o lowerdir={self.home.path}/etc:/etc /etc"
        prefix = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            f'{overlay} && exec "$@"',
            "-",
        ]
        if not shutil.which("unshare") or self.home.run(*prefix, "true").returncode:
            pytest.skip("there is no private mount namespace here")
        return prefix

    def subscribe(self, plan="max"):
        """Usage limits only apply to a subscription. Team and Enterprise bring the guard."""
        del self.home.env["ANTHROPIC_API_KEY"]
        sign_in = {"accessToken": KEY, "refreshToken": KEY, "expiresAt": YEAR_2100_MS}
        sign_in |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": plan}
        self.home.write(".claude/.credentials.json", {"claudeAiOauth": sign_in})
