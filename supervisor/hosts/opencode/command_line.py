"""What an `opencode` command line will do. The two versions have different commands and options."""

import re
from itertools import pairwise
from typing import NamedTuple

from supervisor.hosts.host import before_separator

TAKES_VALUE = re.compile(
    r"-[msfpu]|--(log-level|model|agent|session|variant|format|dir|title|prompt|server|attach"
    r"|port|hostname|cors|mdns-domain|replay-limit|command|file|password|username|completions)"
)
# With these, OpenCode prints something and exits, or the session is another process's.
NO_SESSION_FLAGS = {"-h", "--help", "-v", "--version", "--completions", "--attach", "--server"}
IN_BOTH = "auth|debug|mcp|models|plugin|session|stats|uninstall|upgrade"
NO_SESSION_COMMANDS = {
    1: re.compile(IN_BOTH + "|agent|attach|completion|db|export|import|plug|providers"),
    2: re.compile(IN_BOTH + "|api|pair|reload|service|update"),
}
# These load no plugin until a client asks about a folder, which may be never.
SERVERS = ("serve", "web", "acp")
COMMANDS = ("run", "mini", "github", "pr", *SERVERS)


class CommandLine(NamedTuple):
    # Empty for the TUI, whose only word is its folder.
    command: str
    folder: str
    flags: frozenset[str]
    session: bool

    @property
    def headless(self) -> bool:
        interactive = self.flags & {"-i", "--interactive", "--mini"}
        return self.session and self.command == "run" and not interactive


def read(arguments: list[str], major: int) -> CommandLine:
    pairs = list(pairwise(["", *before_separator(arguments)]))
    words = [word for before, word in pairs if not TAKES_VALUE.fullmatch(before)]
    flags = frozenset(word.partition("=")[0] for word in words if word.startswith("-"))
    first = next((word for word in words if not word.startswith("-")), "")
    session = not (NO_SESSION_COMMANDS[major].fullmatch(first) or flags & NO_SESSION_FLAGS)
    if first in COMMANDS or not session:
        return CommandLine(first, "", flags, session)
    return CommandLine("", first, flags, session)
