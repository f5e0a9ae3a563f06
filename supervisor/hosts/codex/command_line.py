"""What kind of session a Codex command line starts."""

import contextlib
import os
import subprocess
from pathlib import Path

HEADLESS_COMMANDS = {"exec", "e"}
# These start no session of their own on this machine.
OTHER_COMMANDS = {
    *("agents", "app-server", "archive", "completion", "debug", "delete", "doctor"),
    *("exec-server", "features", "help", "login", "logout", "mcp", "migrate-nfs-db"),
    *("migrate-rollouts", "plugin", "queue", "remote-control", "review", "sandbox"),
    *("unarchive", "update"),
}
OPTIONS_WITH_VALUE = {
    *("-c", "--config", "--enable", "--disable", "-i", "--image", "-m", "--model", "-C", "--cd"),
    *("-p", "--profile", "-s", "--sandbox", "-a", "--ask-for-approval", "--add-dir", "--env"),
    *("--local-provider", "--remote", "--remote-auth-token-env"),
}
NO_SESSION_OPTIONS = {"-h", "--help", "-V", "--version"}


def starts_session(words: list[str]) -> bool:
    return _subcommand(words) not in OTHER_COMMANDS and NO_SESSION_OPTIONS.isdisjoint(words)


def is_headless(words: list[str]) -> bool:
    return _subcommand(words) in HEADLESS_COMMANDS


def is_shared_server(words: list[str]) -> bool:
    return _subcommand(words) == "app-server"


def of_parent() -> list[str]:
    """No hook says `exec` or TUI, and a resumed transcript names only the first of them."""
    with contextlib.suppress(OSError):
        return os.fsdecode(Path(f"/proc/{os.getppid()}/cmdline").read_bytes()).split("\0")[1:]
    with contextlib.suppress(OSError):
        listed = subprocess.run(
            ["ps", "-ww", "-o", "args=", str(os.getppid())], capture_output=True
        )
        return os.fsdecode(listed.stdout).split()[1:]
    return []


def _subcommand(words: list[str]) -> str:
    remaining = iter(words)
    for word in remaining:
        if word in OPTIONS_WITH_VALUE:
            next(remaining, None)
        elif not word.startswith("-"):
            return word
    return ""
