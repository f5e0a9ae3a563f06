"""What an `opencode` command line will do. The two versions have different commands and options."""

import re
from itertools import pairwise
from typing import NamedTuple

from supervisor.hosts.host import before_separator

TAKES_VALUE = re.compile(
    r"-[msfpu]|--(log-level|model|agent|session|variant|format|dir|title|prompt|server|attach"
    r"|port|hostname|cors|mdns-domain|replay-limit|command|file|password|username|completions)"
)
# With these, OpenCode prints something and exits.
PRINTING = {"-h", "--help", "-v", "--version", "--completions"}
IN_BOTH = "auth|debug|mcp|models|plugin|session|stats|uninstall|upgrade"
NO_SESSION_COMMANDS = {
    1: re.compile(IN_BOTH + "|agent|completion|db|export|import|plug|providers"),
    2: re.compile(IN_BOTH + "|api|pair|reload|service|update"),
}
# These load no plugin until a client asks about a folder, which may be never.
SERVERS = ("serve", "web", "acp")
COMMANDS = ("run", "attach", "mini", "github", "pr", *SERVERS)


class CommandLine(NamedTuple):
    # Empty for the TUI, whose only word is its folder.
    command: str
    folder: str
    flags: frozenset[str]
    # It starts a session of its own.
    session: bool
    # It uses a session of a server that is already running.
    remote: bool

    @property
    def headless(self) -> bool:
        interactive = self.flags & {"-i", "--interactive", "--mini"}
        return (self.session or self.remote) and self.command == "run" and not interactive


def read(arguments: list[str], major: int) -> CommandLine:
    pairs = list(pairwise(["", *before_separator(arguments)]))
    words = [word for before, word in pairs if not TAKES_VALUE.fullmatch(before)]
    flags = frozenset(word.partition("=")[0] for word in words if word.startswith("-"))
    first = next((word for word in words if not word.startswith("-")), "")
    starts = not (NO_SESSION_COMMANDS[major].fullmatch(first) or flags & PRINTING)
    remote = starts and (first == "attach" or bool(flags & {"--attach", "--server"}))
    command, folder = (first, "") if first in COMMANDS or not starts else ("", first)
    return CommandLine(command, folder, flags, starts and not remote, remote)
