"""The command that goes on with a session of pi."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from supervisor.config.file import read_text
from supervisor.hosts import options
from supervisor.hosts.host import Conversation, Reopening, not_a_command
from supervisor.hosts.options import Grammar, Part
from supervisor.hosts.pi import command_line
from supervisor.problem import Problem
from supervisor.wire import json_lines

ALIASES = {
    **{"-p": "--print", "-c": "--continue", "-r": "--resume", "-n": "--name", "-t": "--tools"},
    **{"-xt": "--exclude-tools", "-nt": "--no-tools", "-nbt": "--no-builtin-tools"},
    **{"-e": "--extension", "-ne": "--no-extensions", "-ns": "--no-skills", "-a": "--approve"},
    **{"-np": "--no-prompt-templates", "-nc": "--no-context-files", "-na": "--no-approve"},
}
SWITCHES = {
    *("--print", "--continue", "--resume", "--no-session", "--no-tools", "--no-builtin-tools"),
    *("--no-extensions", "--no-mcp", "--no-skills", "--no-prompt-templates", "--no-themes"),
    *("--no-context-files", "--approve", "--no-approve", "--verbose", "--offline"),
}
REFUSED = {"--no-session": "pi didn't save it"}
DROPPED = {
    *("--print", "--continue", "--resume", "--session", "--session-id", "--fork", "--name"),
    *("--tui-mode", "--use-theme"),
}


def reopening(conversation: Conversation, text: str, agent_folder: Path) -> Reopening:
    parts = options.understood(conversation.arguments, _grammar(conversation.arguments), REFUSED)
    # pi reads `---` as the start of a prompt, and never takes an attachment for a value.
    parts = [_without_attachment(part) for part in parts if not part.name.startswith("---")]
    file = _file(conversation, parts, agent_folder)
    dropped, chosen, model = set(DROPPED), [], conversation.model
    if options.last(parts, "--mode") == "rpc":
        dropped.add("--mode")
    if model.id:
        # pi would send the first provider's key to whichever one is chosen.
        if options.has(parts, "--api-key") and not _key_is_for(model.provider, parts, file):
            dropped.add("--api-key")
        dropped |= {"--provider", "--model"}
        chosen = [*(["--provider", model.provider] if model.provider else []), "--model", model.id]
    # By its id, pi would only offer to fork a session from another folder.
    session = ["--session", str(file)]
    return Reopening([*options.kept(parts, dropped), *chosen, *session, "-p"], not_a_command(text))


def without_keys(arguments: list[str]) -> list[str]:
    parts = options.split(arguments, _grammar(arguments))
    return options.withholding([p for p in parts if p.name != "--api-key"], _may_hold_key)


def _may_hold_key(part: Part) -> bool:
    return _is_an_extensions(part) and bool(part.values and options.KEY_WORDS.search(part.name))


def _is_an_extensions(part: Part) -> bool:
    return part.name not in {"", "--", *SWITCHES, *command_line.OPTIONS_WITH_VALUE}


def _without_attachment(part: Part) -> Part:
    attached = _is_an_extensions(part) and part.words[-1].startswith("@")
    return Part(part.name, [], part.words[:1]) if attached else part


def _grammar(arguments: list[str]) -> Grammar:
    """pi passes any other long option to its extensions, with the next word unless that's one."""
    others = {word.partition("=")[0] for word in arguments if word.startswith("--")}
    return Grammar(SWITCHES, command_line.OPTIONS_WITH_VALUE, others, aliases=ALIASES)


def _key_is_for(provider: str, parts: list[Part], file: Path) -> bool:
    if named := options.last(parts, "--provider"):
        return named == provider
    if options.last(parts, "--model").startswith(f"{provider}/"):
        return True
    # The model was a pattern, so it is sure only if the session has had no other provider.
    with file.open("rb") as lines:
        entries = json_lines.objects(lines, lambda number, complaint: None)
        had = {entry.get("provider") for _, entry in entries if entry.get("type") == "model_change"}
    return had == {provider}


def _file(conversation: Conversation, parts: list[Part], agent_folder: Path) -> Path:
    for path in _candidates(conversation, parts, agent_folder):
        with contextlib.suppress(OSError, ValueError, AttributeError), path.open("rb") as file:
            if json.loads(file.readline()).get("id") == conversation.id:
                return path.absolute()
    raise Problem(f"pi has no file for the session {conversation.id}")


def _candidates(conversation: Conversation, parts: list[Part], agent: Path) -> Iterator[Path]:
    named = Path(options.last(parts, "--session")).expanduser()
    yield named
    folders = [options.last(parts, "--session-dir"), os.environ.get("PI_CODING_AGENT_SESSION_DIR")]
    for settings in (Path(".pi/settings.json"), agent / "settings.json"):
        with contextlib.suppress(OSError, ValueError, AttributeError):
            folders.append(json.loads(read_text(settings)).get("sessionDir"))
    chosen = [Path(f).expanduser() for f in folders if f and isinstance(f, str)]
    for folder in (*chosen, named.parent, *agent.glob("sessions/*")):
        yield from (p for p in folder.glob("*.jsonl") if p.stem.endswith(conversation.id))
