"""What kind of session a pi command line starts."""

import sys

from supervisor.hosts.host import before_separator

# pi takes these as subcommands only in first place.
SUBCOMMANDS = {"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}
NO_SESSION_OPTIONS = {"-h", "--help", "-v", "--version", "--list-models", "--export"}
# These take the next word as their value, even if it looks like an option.
OPTIONS_WITH_VALUE = {
    *("--mode", "--provider", "--model", "--models", "--api-key", "--thinking", "-n", "--name"),
    *("--system-prompt", "--append-system-prompt", "--prompt-template", "--skill", "--export"),
    *("--session", "--session-id", "--session-dir", "--fork", "-e", "--extension"),
    *("-t", "--tools", "-xt", "--exclude-tools", "--theme", "--use-theme", "--tui-mode"),
}


def is_subcommand(arguments: list[str]) -> bool:
    return bool(arguments) and arguments[0] in SUBCOMMANDS


def starts_session(arguments: list[str]) -> bool:
    return not is_subcommand(arguments) and NO_SESSION_OPTIONS.isdisjoint(_options(arguments))


def is_headless(arguments: list[str]) -> bool:
    options = _options(arguments)
    mode = options.get("--mode")
    if mode == "rpc":
        return False
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return mode == "json" or "-p" in options or "--print" in options or not at_terminal


def _options(arguments: list[str]) -> dict[str, str]:
    options, words = {}, iter(before_separator(arguments))
    for word in words:
        options[word] = next(words, "") if word in OPTIONS_WITH_VALUE else ""
    return options
