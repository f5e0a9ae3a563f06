"""The command that goes on with a session of OpenCode, in either version."""

from supervisor.hosts import options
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
REFUSED = dict.fromkeys(("--attach", "--server"), "it runs in another server")
DROPPED = {
    *("--continue", "--session", "--fork", "--prompt", "--command", "--file", "--title"),
    *("--mini", "--interactive", "--replay", "--no-replay", "--replay-limit"),
    *("--port", "--hostname", "--mdns", "--mdns-domain", "--cors", "--password", "--username"),
    *("--dir", "--agent"),
}


def reopening(conversation: Conversation, text: str, major: int) -> Reopening:
    parts = options.understood(conversation.arguments, GRAMMAR, REFUSED)
    line = command_line.read(conversation.arguments, major)
    if not line.session or line.command not in ("", "run", "mini", "pr"):
        raise Problem(f"it belongs to a client of `opencode {line.command}`")
    model, agent = conversation.model.name, _agent(parts, conversation.mode, line.headless)
    words = options.kept(parts, DROPPED | {"--model"} if model else DROPPED)
    words += ["--model", model] if model else []
    words += ["--agent", agent] if agent else []
    words += ["--dir", conversation.cwd] if major == 1 else []
    return Reopening(["run", *words, "--session", conversation.id], text)


def _agent(parts: list[Part], latest: str, headless: bool) -> str:
    first = options.last(parts, "--agent") or (latest if headless else "build")
    agents = {first, latest} - {""}
    if agents == {"build", "plan"}:
        return "plan"
    if len(agents) > 1:
        raise Problem(f"it went from the agent {first} to {latest}, and either may allow more")
    return first


def without_keys(arguments: list[str]) -> list[str]:
    parts = [part for part in options.split(arguments, GRAMMAR) if part.name != "--password"]
    return options.withholding(parts, lambda part: part.name in REFUSED and "@" in part.value)
