"""The command that goes on with a session of Codex."""

import re

from supervisor.hosts import options
from supervisor.hosts.codex import command_line, files, wiring
from supervisor.hosts.codex.command_line import CommandLine
from supervisor.hosts.codex.errands import Errands, Permissions
from supervisor.hosts.codex.transcript import Transcript
from supervisor.hosts.host import Conversation, Reopening, before_separator
from supervisor.hosts.options import Grammar, Part
from supervisor.problem import Problem

BYPASS = "--dangerously-bypass-approvals-and-sandbox"
GRAMMAR = Grammar(
    switches={
        *(BYPASS, "--dangerously-bypass-hook-trust", "--approve-for-me", "--strict-config"),
        *("--oss", "--worktree", "--search", "--no-alt-screen", "--no-daemon", "--trust", "--json"),
        *("--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "--last", "--all"),
        "--include-non-interactive",
    },
    with_value=command_line.OPTIONS_WITH_VALUE - {"--image"},
    with_values={"--image"},
    aliases={
        **command_line.LONG_NAMES,
        **{"-i": "--image", "-m": "--model", "-s": "--sandbox", "-a": "--ask-for-approval"},
        **{"-o": "--output-last-message", "--yolo": BYPASS, "--experimental-json": "--json"},
    },
)
REFUSED = {
    "--ephemeral": "Codex didn't save it",
    **dict.fromkeys(("--remote", "--cloud"), "it runs in another server"),
}
DROPPED = {
    *("--last", "--all", "--include-non-interactive", "--image", "--thread-source", "--trust"),
    *("--no-alt-screen", "--no-daemon", "--search", "--ask-for-approval"),
    *("--cd", "--worktree", "--skip-git-repo-check"),
}
# From the narrowest.
SANDBOXES = ("read-only", "workspace-write", "danger-full-access")
# Settings whose values are passed on to servers and commands.
OPEN_ENDED = re.compile(r"header|query_params|\benv\b|\bargs\b|\bset\b|hooks|://[^/]*@|://.*\?")


def reopening(codex: str, conversation: Conversation, text: str) -> Reopening:
    parts, line, transcript = _read(conversation)
    dropped, added, model = set(DROPPED), [], conversation.model
    if options.has(parts, "--search"):
        added += wiring.override("web_search", "live")
    if policy := options.last(parts, "--ask-for-approval"):
        added += wiring.override("approval_policy", policy)
    if model.id:
        dropped.add("--model")
        added += ["--model", model.id]
    # Only in the TUI can the human have changed the permissions.
    if not line.headless:
        first = _asked_for(parts) or Errands(codex, line, conversation.cwd).permissions()
        added += _narrowest(first, transcript, conversation.mode)
        dropped |= {"--sandbox", "--approve-for-me", BYPASS}
    folder = ["--cd", conversation.cwd, "--skip-git-repo-check"]
    words = [*options.kept(parts, dropped), *added, *folder]
    return Reopening(["exec", *words, "resume", conversation.id, "-"], text)


def compact(codex: str, conversation: Conversation) -> None:
    parts, line, _ = _read(conversation)
    if not line.headless:
        raise Problem("heeler compacts only a session that `codex exec` started")
    # Codex saves the settings that a session was last loaded with.
    if asked := _asked_for(parts):
        line.options.append(("--config", f"sandbox_mode={asked.sandbox}"))
    Errands(codex, line, conversation.cwd).compact(conversation.id, conversation.model)


def _read(conversation: Conversation) -> tuple[list[Part], CommandLine, Transcript]:
    parts = options.understood(conversation.arguments, GRAMMAR, REFUSED)
    line = CommandLine(before_separator(conversation.arguments))
    if line.is_review or not line.starts_session:
        raise Problem("Codex can't go on with a review, or with a session of another program")
    saved = files.codex_home().glob("sessions/*/*/*/rollout-*")
    if not (paths := sorted(path for path in saved if conversation.id in path.name)):
        raise Problem(f"Codex has no transcript of the session {conversation.id}")
    transcript = Transcript(str(paths[-1]))
    transcript.latest()
    if (provider := conversation.model.provider) not in ("", transcript.provider):
        raise Problem(f"Codex can't move a session of {transcript.provider} to {provider}")
    return parts, line, transcript


def _asked_for(parts: list[Part]) -> Permissions | None:
    if options.has(parts, BYPASS):
        return Permissions("danger-full-access", "", asks_human=True)
    if options.has(parts, "--approve-for-me"):
        return Permissions("workspace-write", "", asks_human=False)
    sandbox = options.last(parts, "--sandbox")
    return Permissions(sandbox, "", asks_human=True) if sandbox else None


def _narrowest(first: Permissions, transcript: Transcript, reported: str) -> list[str]:
    """The options that allow no more than the first start did, nor than the session did last."""
    # `codex exec` has no Plan mode.
    latest = [SANDBOXES[0] if m == "plan" else m for m in (transcript.mode, reported) if m]
    if unknown := [mode for mode in (first.sandbox, *latest) if mode not in SANDBOXES]:
        raise Problem(f"it was in the mode {unknown[0]}, which heeler doesn't know")
    sandbox = min([first.sandbox, *latest], key=SANDBOXES.index)
    reviewer = "user" if first.asks_human or transcript.asks_human else "auto_review"
    words = wiring.override("approvals_reviewer", reviewer)
    # A profile can deny what even the read-only sandbox allows.
    if (first.profile or transcript.profile) and (
        first.profile != transcript.profile or sandbox != first.sandbox
    ):
        raise Problem("its permission profile changed, and either one may allow more")
    if first.profile:
        return [*words, *wiring.override("default_permissions", first.profile)]
    return [*words, "--sandbox", sandbox]


def without_keys(arguments: list[str]) -> list[str]:
    return options.withholding(options.split(arguments, GRAMMAR), _may_hold_key)


def _may_hold_key(part: Part) -> bool:
    # `env_key` and `..._env_var` only name a variable.
    setting = re.sub(r"env_key|\w+_env_var", "", part.value)
    return part.name == "--config" and any(
        p.search(setting) for p in (options.KEY_WORDS, OPEN_ENDED)
    )
