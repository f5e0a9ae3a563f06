"""What a `claude` command line asks for."""

from itertools import pairwise

from supervisor.hosts.host import before_separator

# They start no session here, and after an option some would be taken for a prompt.
SUBCOMMANDS = {
    *("accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import"),
    *("install", "kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm"),
    *("setup-token", "stop", "ultrareview", "update", "upgrade"),
}
NO_SESSION = {"-h", "--help", "-v", "-V", "--version", "--init-only"}
# With these, tools run in a process that this one doesn't start.
ELSEWHERE_SUBCOMMANDS = {"agents", "attach", "respawn"}
ELSEWHERE_OPTIONS = ("--cloud", "--desktop", "--environment")
# The options that bear on which settings and plugins are loaded.
LOADING_SWITCHES = ("--bare", "--safe-mode", "--restricted")
LOADING_OPTIONS = ("--settings", "--managed-settings", "--plugin-dir", "--plugin-url")


def has(arguments: list[str], *names: str) -> bool:
    return any(word.partition("=")[0] in names for word in before_separator(arguments))


def values(arguments: list[str], name: str) -> list[str]:
    return [
        following if word == name else word.partition("=")[2]
        for word, following in pairwise([*before_separator(arguments), ""])
        if word.partition("=")[0] == name
    ]


def starts_session(arguments: list[str]) -> bool:
    return SUBCOMMANDS.isdisjoint(arguments[:1]) and not has(arguments, *NO_SESSION)


def elsewhere(arguments: list[str]) -> str:
    """The word that puts the session in another process, or ""."""
    if has(arguments, *NO_SESSION):
        return ""
    if ELSEWHERE_SUBCOMMANDS.intersection(arguments[:1]):
        return arguments[0]
    return next((name for name in ELSEWHERE_OPTIONS if has(arguments, name)), "")


def has_client(arguments: list[str]) -> bool:
    """A program feeds it prompts, as an editor or the SDK does, so no stop may be held open."""
    return "stream-json" in values(arguments, "--input-format")


def setting_sources(arguments: list[str]) -> list[str]:
    if has(arguments, "--restricted"):
        return []
    chosen = values(arguments, "--setting-sources") or ["user,project,local"]
    return [source.strip() for source in chosen[-1].split(",") if source.strip()]


def rehearsal(arguments: list[str], *, trusted: bool) -> list[str]:
    """Arguments that load the same plugins, and then end without a request or a saved session."""
    # `-p` never asks about trust, so it would run the hooks of a folder that the user may refuse.
    sources = [source for source in setting_sources(arguments) if trusted or source == "user"]
    return [
        *(name for name in LOADING_SWITCHES if has(arguments, name)),
        *(f"{name}={value}" for name in LOADING_OPTIONS for value in values(arguments, name)),
        f"--setting-sources={','.join(sources)}",
        *("--tools=", "--strict-mcp-config", "--no-session-persistence"),
        # Claude Code waits for its mods only if there is a prompt. This one it answers by itself.
        *("-p", "/exit"),
    ]
