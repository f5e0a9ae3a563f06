"""`heeler run acp --prompt TEXT -- COMMAND…`. The process that is run is heeler's own client."""

import shutil
import sys
from typing import NamedTuple

from supervisor import paths
from supervisor.client import workspace
from supervisor.hosts import ACP, options
from supervisor.hosts.host import Conversation, Fault, Host, Launch, Reopening, not_a_command
from supervisor.hosts.install.changes import Changes
from supervisor.problem import Problem
from supervisor.wire import autostart

GRAMMAR = options.Grammar(
    (), ("--prompt", "--resume", "--first-prompt"), aliases={"-p": "--prompt"}
)
USAGE = "give a prompt and the agent's command: heeler run acp --prompt TEXT -- gemini --acp"
# As the prompt, this stands for standard input.
INPUT = "-"


class Request(NamedTuple):
    prompt: str
    command: list[str]
    session: str
    # In a reopening, the prompt of the first start.
    first_prompt: str


class Acp(Host):
    name = ACP
    series = ()
    reports_cost = reports_tokens = blocks_tools = False

    def executable(self) -> str:
        return paths.executable()

    def too_old(self) -> Fault | None:
        return None

    def launch(self, arguments: list[str]) -> Launch:
        located(_request(arguments).command)
        return Launch([self.executable(), "adapter", ACP, *arguments], headless=True)

    def adapter(self, arguments: list[str]) -> int:
        from supervisor.hosts.acp.headless import Client

        request = _request(arguments)
        text = (
            sys.stdin.buffer.read().decode(errors="replace")
            if request.prompt == INPUT
            else request.prompt
        )

        def resume(id: str, cwd: str) -> str:
            words = [f"--resume={id}", "--prompt", "continue", "--", *request.command]
            return (
                "" if self.without_keys(words) != words else workspace.reopening(cwd, ACP, *words)
            )

        autostart.try_daemon()
        client = Client(located(request.command), resume)
        return client.run(request.first_prompt, request.session, text)

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        first = _request(conversation.arguments)
        located(first.command)
        words = [f"--resume={conversation.id}", "--prompt", INPUT]
        words += [f"--first-prompt={first.prompt}"] * (first.prompt != INPUT and not first.session)
        return Reopening([*words, "--", *first.command], not_a_command(text))

    def without_keys(self, arguments: list[str]) -> list[str]:
        """The command's options are unknown, so any that is named like a key may hold one."""
        parts = options.split(arguments, GRAMMAR)
        return options.withholding(
            parts, lambda part: part.name == "--" and any(map(_names_key, part.values))
        )

    def install(self, *, replace: bool) -> Changes:
        raise Problem("there is nothing to install; have your editor start `heeler acp -- COMMAND`")

    def uninstall(self) -> Changes:
        return Changes()

    def installed(self) -> bool:
        return False


HOST = Acp()


def located(command: list[str]) -> list[str]:
    if not (path := shutil.which(command[0])):
        raise Problem(f"{command[0]} is not on PATH")
    return [path, *command[1:]]


def _request(arguments: list[str]) -> Request:
    parts = options.split(arguments, GRAMMAR)
    if options.has(parts, options.WITHHELD):
        raise Problem("its command may have held a key, so heeler didn't store it")
    command = parts[-1].values if parts and parts[-1].name == "--" else []
    prompt = options.last(parts, "--prompt")
    if not (command and prompt.strip() and all(part.known and part.name for part in parts)):
        raise Problem(USAGE)
    return Request(
        prompt, command, options.last(parts, "--resume"), options.last(parts, "--first-prompt")
    )


def _names_key(word: str) -> bool:
    is_option = word.startswith("-") or "=" in word
    return is_option and bool(options.KEY_WORDS.search(word.partition("=")[0]))
