"""The command that goes on with a session of OpenCode, in either version."""

from itertools import pairwise
from typing import Any
from urllib.parse import quote

from supervisor.hosts import options
from supervisor.hosts.asking import ask_agent
from supervisor.hosts.host import Conversation, Reopening
from supervisor.hosts.opencode import command_line
from supervisor.hosts.options import Grammar, Part
from supervisor.problem import Problem

GRAMMAR = Grammar(
    switches={
        *("--print-logs", "--pure", "--mdns", "--continue", "--fork", "--auto", "--mini"),
        *("--replay", "--no-replay", "--thinking", "--interactive", "--standalone"),
        *("--dangerously-skip-permissions", "--yolo"),
    },
    with_value={
        *("--log-level", "--port", "--hostname", "--mdns-domain", "--cors", "--model", "--session"),
        *("--prompt", "--agent", "--replay-limit", "--command", "--format", "--file", "--title"),
        *("--password", "--username", "--dir", "--variant", "--attach", "--server"),
    },
    aliases={
        **{"-m": "--model", "-c": "--continue", "-s": "--session", "-f": "--file"},
        **{"-p": "--password", "-u": "--username", "-i": "--interactive"},
    },
)
ANSWERS = {1: ("true", "false"), 2: ("true", "false", "yes", "no", "on", "off", "y", "n", "1", "0")}
# On a busy machine, version 2's new server sometimes answers 503.
API_TRIES = 3
REFUSED = dict.fromkeys(("--attach", "--server"), "it runs in another server")
DROPPED = {
    *("--continue", "--session", "--fork", "--prompt", "--command", "--file", "--title"),
    *("--mini", "--interactive", "--replay", "--no-replay", "--replay-limit"),
    *("--port", "--hostname", "--mdns", "--mdns-domain", "--cors", "--password", "--username"),
    *("--dir", "--agent"),
}


def reopening(opencode: str, major: int, conversation: Conversation, text: str) -> Reopening:
    parts = _with_answers(options.understood(conversation.arguments, GRAMMAR, REFUSED), major)
    line = command_line.read(conversation.arguments, major)
    if not line.session or line.command not in ("", "run", "mini", "pr"):
        raise Problem(f"it belongs to a client of `opencode {line.command}`")
    _require_saved(opencode, major, conversation)
    first = options.last(parts, "--agent")
    # Only in the TUI can the human have changed the agent.
    if not first and not line.headless:
        first = _default_agent(opencode, major, conversation.cwd)
    dropped, added, model = set(DROPPED), [], conversation.model.name
    # A variant belongs to its model. Version 2 writes it as in provider/model#variant.
    if model and model != (named := options.last(parts, "--model")).partition("#")[0]:
        dropped |= {"--model", "--variant"} if named else set()
        added += ["--model", model]
    if agent := _narrower(first, conversation.mode):
        added += ["--agent", agent]
    added += ["--dir", conversation.cwd] if major == 1 else []
    return Reopening(
        ["run", *options.kept(parts, dropped), *added, "--session", conversation.id], text
    )


def _with_answers(parts: list[Part], major: int) -> list[Part]:
    """A switch takes a following yes or no, so `--auto false` must not become `--auto`."""
    joined = parts[:1]
    for before, part in pairwise(parts):
        if before.name in GRAMMAR.switches and not part.name and part.value in ANSWERS[major]:
            joined[-1] = Part(before.name, part.values, before.words + part.words)
        else:
            joined.append(part)
    return joined


def _require_saved(opencode: str, major: int, conversation: Conversation) -> None:
    """Given an id that it doesn't have, version 2 starts an empty session."""
    id, cwd = conversation.id, conversation.cwd
    try:
        if major == 1:
            ask_agent([opencode, "export", "--pure", id], cwd)
        else:
            _get(opencode, f"/api/session/{id}", cwd)
    except Problem as problem:
        raise Problem(f"OpenCode can't find the session {id}: {problem}") from None


def _default_agent(opencode: str, major: int, cwd: str) -> str:
    if major == 1:
        return str(ask_agent([opencode, "debug", "config"], cwd).get("default_agent") or "build")
    return str(_get(opencode, "/api/agent", cwd)["data"][0]["id"])


def _get(opencode: str, path: str, cwd: str, tries: int = API_TRIES) -> Any:
    folder = f"x-opencode-directory:{quote(cwd)}"
    try:
        return ask_agent([opencode, "api", "--standalone", "--header", folder, "GET", path], cwd)
    except Problem as problem:
        if tries == 1 or "HTTP 503" not in str(problem):
            raise
    return _get(opencode, path, cwd, tries - 1)


def _narrower(first: str, latest: str) -> str:
    """Of two agents. Only those that come with OpenCode can be compared."""
    agents = {first, latest} - {""}
    if agents == {"build", "plan"}:
        return "plan"
    if len(agents) > 1:
        raise Problem(f"it went from the agent {first} to {latest}, and either may allow more")
    return first or latest


def without_keys(arguments: list[str]) -> list[str]:
    parts = [part for part in options.split(arguments, GRAMMAR) if part.name != "--password"]
    return options.withholding(parts, lambda part: part.name in REFUSED and "@" in part.value)
