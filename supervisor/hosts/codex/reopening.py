"""The command that goes on with a session of Codex."""

import re

from supervisor.hosts import options
from supervisor.hosts.codex import command_line, files, wiring
from supervisor.hosts.host import Conversation, Reopening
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


def reopening(conversation: Conversation, text: str) -> Reopening:
    parts = options.understood(conversation.arguments, GRAMMAR, REFUSED)
    line = command_line.CommandLine([word for p in parts if p.name != "--" for word in p.words])
    if line.is_review or not line.starts_session:
        raise Problem("Codex can't go on with a review, or with a session of another program")
    if not any(files.codex_home().glob(f"sessions/*/*/*/rollout-*{conversation.id}.jsonl*")):
        raise Problem(f"Codex has no transcript of the session {conversation.id}")
    dropped, added, model = set(DROPPED), [], conversation.model
    if options.has(parts, "--search"):
        added += wiring.override("web_search", "live")
    if model.id:
        dropped.add("--model")
        added += ["--model", model.id]
    if sandbox := _narrowed_sandbox(parts, conversation.mode):
        dropped |= {"--sandbox", BYPASS, "--approve-for-me"}
        added += ["--sandbox", sandbox]
    folder = ["--cd", conversation.cwd, "--skip-git-repo-check"]
    words = [*options.kept(parts, dropped), *added, *folder]
    return Reopening(["exec", *words, "resume", conversation.id, "-"], text)


def _narrowed_sandbox(parts: list[Part], latest: str) -> str:
    return SANDBOXES[0] if latest in ("plan", SANDBOXES[0]) else ""


def without_keys(arguments: list[str]) -> list[str]:
    return options.withholding(options.split(arguments, GRAMMAR), _may_hold_key)


def _may_hold_key(part: Part) -> bool:
    # `env_key` and `..._env_var` only name a variable.
    setting = re.sub(r"env_key|\w+_env_var", "", part.value)
    return part.name == "--config" and any(
        p.search(setting) for p in (options.KEY_WORDS, OPEN_ENDED)
    )
