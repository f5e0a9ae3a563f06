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


def starts_session(words: list[str]) -> bool:
    return _subcommand(words) not in OTHER_COMMANDS and not _only_prints(words)


def hosts_sessions(words: list[str]) -> bool:
    return _subcommand(words) in HOSTING_COMMANDS and not _only_prints(words)


def is_review(words: list[str]) -> bool:
    return is_headless(words) and "review" in _parse(words)[0][:2]


def options(words: list[str]) -> list[tuple[str, str]]:
    """Each with its value, or with ""."""
    return _parse(words)[1]


def without_prompt(words: list[str]) -> list[str]:
    return [f"{name}={value}" if value else name for name, value in options(words)]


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


def _only_prints(words: list[str]) -> bool:
    return not NO_SESSION_OPTIONS.isdisjoint(dict(options(words)))


def _subcommand(words: list[str]) -> str:
    return next(iter(_parse(words)[0]), "")


def _parse(words: list[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """The plain words, and the options. A value may be attached, as in `--cd=x` and `-Cx`."""
    plain, given, remaining = [], [], iter(words)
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
        if name in ("--cd", "-C"):
            value = str(Path(value).absolute())  # heeler's server is started in another folder
        given.append((LONG_NAMES.get(name, name), value))
    return plain, given
