"""The command that goes on with a session of Claude Code."""

import json
from pathlib import Path

from supervisor.hosts import options
from supervisor.hosts.asking import ask_agent
from supervisor.hosts.claude import command_line, discovery, switches
from supervisor.hosts.host import Conversation, Reopening, not_a_command
from supervisor.hosts.options import Grammar, Part
from supervisor.problem import Problem

GRAMMAR = Grammar(
    switches={
        *("--allow-account-switch", "--allow-dangerously-skip-permissions", "--ax-screen-reader"),
        *("--bare", "--brief", "--chrome", "--no-chrome", "--continue", "--fork-session", "--ide"),
        *("--dangerously-skip-permissions", "--disable-slash-commands", "--forward-subagent-text"),
        *("--exclude-dynamic-system-prompt-sections", "--include-hook-events", "--print"),
        *("--include-partial-messages", "--replay-user-messages", "--restricted", "--safe-mode"),
        *("--strict-mcp-config", "--verbose", "--init", "--maintenance"),
    },
    with_value={
        *("--agent", "--agents", "--append-system-prompt", "--append-system-prompt-file"),
        *("--autocompact", "--debug-file", "--effort", "--fallback-model", "--input-format"),
        *("--json-schema", "--managed-settings", "--max-budget-usd", "--max-turns", "--model"),
        *("--name", "--output-format", "--permission-mode", "--permission-prompts", "--settings"),
        *("--permission-prompt-tool", "--plugin-dir", "--plugin-url", "--resume-session-at"),
        *("--remote-control-session-name-prefix", "--session-id", "--setting-sources"),
        *("--system-prompt", "--system-prompt-file", "--system-prompt-snapshot"),
    },
    with_optional_value={
        *("--debug", "--from-pr", "--prompt-suggestions", "--remote-control", "--resume"),
        *("--teleport", "--worktree"),
    },
    with_values={
        *("--add-dir", "--allowed-tools", "--disallowed-tools", "--betas", "--file"),
        *("--mcp-config", "--tools"),
    },
    aliases={
        **{"-p": "--print", "-c": "--continue", "-r": "--resume", "-d": "--debug", "-n": "--name"},
        **{"-w": "--worktree", "--background": "--bg", "--allowedTools": "--allowed-tools"},
        "--disallowedTools": "--disallowed-tools",
    },
)
REFUSED = {
    "--no-session-persistence": "Claude Code didn't save it",
    "--bg": "Claude Code revives it by itself",
    "--worktree": "it can only go on in a folder that Claude Code manages",
    **dict.fromkeys(command_line.ELSEWHERE_OPTIONS, "it runs somewhere else"),
}
DROPPED = {
    *("--print", "--continue", "--resume", "--from-pr", "--teleport", "--fork-session", "--name"),
    *("--session-id", "--resume-session-at", "--file", "--init", "--maintenance"),
    *("--input-format", "--replay-user-messages", "--ide", "--ax-screen-reader"),
    *("--remote-control", "--remote-control-session-name-prefix"),
    *("--permission-mode", "--dangerously-skip-permissions"),
    "--allow-dangerously-skip-permissions",
}
# From the narrowest. With nobody to ask, each allows all that those before it do.
MODES = ("plan", "dontAsk", "default", "manual", "acceptEdits", "auto", "bypassPermissions")
# Any other setting, such as `env`, `hooks` or `apiKeyHelper`, may hold a key.
PLAIN_SETTINGS = {"permissions", "sandbox", "model", "effortLevel", "outputStyle", "language"}


def reopening(claude: str, conversation: Conversation, text: str) -> Reopening:
    parts = options.understood(conversation.arguments, GRAMMAR, REFUSED)
    if not command_line.starts_session(conversation.arguments):
        raise Problem("its command started no session of its own")
    if options.last(parts, "--permission-prompt-tool") == "stdio":
        raise Problem("another program answered its permission prompts")
    # Claude Code has no option for the folder, and would work in the wrong one.
    if Path(conversation.cwd).resolve() != Path.cwd():
        raise Problem(f"it moved to {conversation.cwd} from the folder that it was started in")
    transcripts = discovery.config_folder().glob("projects/*")
    if not any((folder / f"{conversation.id}.jsonl").is_file() for folder in transcripts):
        raise Problem(f"Claude Code has no transcript of the session {conversation.id}")
    if conversation.model.provider not in ("", "anthropic"):
        raise Problem(f"Claude Code can't use a model of {conversation.model.provider}")
    model, mode = conversation.model.id, _mode(parts, conversation)
    if _is_open(claude, conversation.id):
        raise Problem("another Claude Code has it open")
    words = options.kept(parts, DROPPED | {"--model"} if model else DROPPED)
    words += ["--model", model] if model else []
    words += ["--permission-mode", mode] if mode else []
    return Reopening([*words, "-p", "--resume", conversation.id], not_a_command(text))


def _is_open(claude: str, id: str) -> bool:
    """Claude Code takes no lock. With two processes, later resumes lose the turns of one."""
    return any(entry.get("sessionId") == id for entry in ask_agent([claude, "agents", "--json"]))


def _mode(parts: list[Part], conversation: Conversation) -> str:
    """The narrower of the first mode and the latest. `-p --resume` remembers neither."""
    first = options.last(parts, "--permission-mode")
    if options.has(parts, "--dangerously-skip-permissions"):
        first = "bypassPermissions"
    # In a print run, nobody can have widened the mode that it started in.
    attended = not options.has(parts, "--print") or command_line.has_client(conversation.arguments)
    if not first and attended:
        first = switches.default_mode(conversation.arguments)
    modes = [mode for mode in (first, conversation.mode) if mode]
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise Problem(f"it was in the mode {unknown[0]}, which heeler doesn't know")
    return min(modes, key=MODES.index, default="")


def without_keys(arguments: list[str]) -> list[str]:
    return options.withholding(options.split(arguments, GRAMMAR), _may_hold_key)


def _may_hold_key(part: Part) -> bool:
    inline = [value for value in part.values if value.lstrip().startswith("{")]
    match part.name:
        case "--settings" | "--managed-settings" if inline:
            try:
                return not PLAIN_SETTINGS.issuperset(json.loads(part.value))
            except (ValueError, RecursionError):
                return True
        case "--agents" if inline:
            return '"mcpServers"' in part.value or '"hooks"' in part.value
        case "--mcp-config":
            return bool(inline)
        case "--plugin-url":
            return "@" in part.value or "?" in part.value
    return False
