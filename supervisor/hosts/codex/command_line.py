"""What kind of session a Codex command line starts."""

import contextlib
import os
import subprocess
from pathlib import Path

HEADLESS_COMMANDS = {"exec", "e", "review"}
# These run sessions for others, out of the reach of heeler's options.
HOSTING_COMMANDS = {"agents", "app-server", "remote-control"}
# These start no session of their own on this machine.
OTHER_COMMANDS = {
    *HOSTING_COMMANDS,
    *("archive", "completion", "debug", "delete", "doctor"),
    *("exec-server", "features", "help", "login", "logout", "mcp", "migrate-nfs-db"),
    *("migrate-rollouts", "plugin", "queue", "sandbox"),
    *("unarchive", "update"),
}
OPTIONS_WITH_VALUE = {
    *("-c", "--config", "--enable", "--disable", "-i", "--image", "-m", "--model", "-C", "--cd"),
    *("-p", "--profile", "-s", "--sandbox", "-a", "--ask-for-approval", "--add-dir", "--env"),
    *("--local-provider", "--remote", "--remote-auth-token-env", "--color", "--thread-source"),
    *("-o", "--output-last-message", "--output-schema", "--cyber-access-program"),
}
LONG_NAMES = {"-c": "--config", "-p": "--profile", "-C": "--cd"}
SETTINGS = ("--config", "--enable", "--disable")
NO_SESSION_OPTIONS = {"-h", "--help", "-V", "--version"}


class CommandLine:
    def __init__(self, words: list[str]) -> None:
        """An option's value may be attached, as in `--cd=x` and `-Cx`. A flag's value is ""."""
        self.options: list[tuple[str, str]] = []
        plain, remaining = [], iter(words)
        for word in remaining:
            if word in OPTIONS_WITH_VALUE:
                name, value = word, next(remaining, "")
            elif word.startswith("--"):
                name, _, value = word.partition("=")
            elif word.startswith("-"):
                name, value = word[:2], word[2:].removeprefix("=")
            else:
                plain.append(word)
                continue
            if name in ("--cd", "-C"):  # heeler's server is started in another folder
                value = str(Path(value).absolute())
            self.options.append((LONG_NAMES.get(name, name), value))
        self.subcommand = next(iter(plain), "")
        only_prints = not NO_SESSION_OPTIONS.isdisjoint(dict(self.options))
        self.starts_session = self.subcommand not in OTHER_COMMANDS and not only_prints
        self.hosts_sessions = self.subcommand in HOSTING_COMMANDS and not only_prints
        self.headless = self.subcommand in HEADLESS_COMMANDS
        self.is_review = self.headless and "review" in plain[:2]


def of_parent() -> CommandLine:
    """No hook says `exec` or TUI, and a resumed transcript names only the first of them."""
    pid, words = os.getppid(), list[bytes]()
    with contextlib.suppress(OSError):
        words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        words = words or subprocess.check_output(["ps", "-ww", "-o", "args=", str(pid)]).split()
    return CommandLine([os.fsdecode(word) for word in words[1:]])
