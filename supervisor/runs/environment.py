"""The variables that an agent is started with. None of them is ever written to disk."""

import json
import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

from supervisor import paths
from supervisor.runs.folder import Recipe

# These choose the provider, the account or the agent's settings, so a run has to keep its own.
DECISIVE = re.compile(
    r"""\w+_(API_KEY|AUTH_TOKEN|OAUTH_TOKEN|BASE_URL) | ANTHROPIC_\w+ | CLAUDE_CODE_USE_\w+
      | AWS_(ACCESS_KEY_ID|PROFILE|BEARER_TOKEN_BEDROCK) | GOOGLE_APPLICATION_CREDENTIALS
      | CLAUDE_CONFIG_DIR | CODEX_HOME | PI_CODING_AGENT_DIR | OPENCODE_(CONFIG\w*|PERMISSION)
      | COPILOT_(HOME|MODEL|OFFLINE|ALLOW_ALL|GITHUB_TOKEN|PROVIDER_\w+) | QWEN_(HOME|SANDBOX)
      | (OPENAI|GEMINI)_MODEL | GEMINI_(CLI_HOME|SANDBOX) | GOOGLE_(CLOUD_PROJECT|GENAI_USE_\w+)""",
    re.VERBOSE,
)
# What a login is given, and what says where heeler's own files are.
BEFORE_LOGIN = re.compile(
    r"HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|HEELER_SOCKET"
)
OF_THIS_MACHINE = ("HEELER_SOCKET", "HEELER_COMMAND", "HEELER_AUTOSTART")
LOGIN_SECONDS = 20
# A profile may print anything before this.
DIVIDER = "heeler: the environment follows"


def decisive(environment: Mapping[str, str]) -> list[str]:
    return sorted(name for name in environment if DECISIVE.fullmatch(name))


def without_a_run(environment: Mapping[str, str]) -> dict[str, str]:
    """Less what belongs to the run, or to the terminal, that this process was started from."""
    return {
        name: value
        for name, value in environment.items()
        if name in OF_THIS_MACHINE or not (name.startswith("HEELER") or name == "TMUX_PANE")
    }


def of_a_fresh_login() -> dict[str, str]:
    """A daemon has the variables of whichever agent started it, which are no use to another."""
    bare = {name: value for name, value in os.environ.items() if BEFORE_LOGIN.fullmatch(name)}
    return _after_login(bare | {"PATH": os.defpath}) | _places()


def restore(recipe: Recipe) -> str:
    """Makes this process's variables those of the run. Returns why it can't go on, if it can't."""
    found, places = without_a_run(os.environ), _places()
    if set(recipe.variables) - found.keys() or not shutil.which(recipe.agent):
        found = without_a_run(_after_login(found))
    for name in set(decisive(found)) - set(recipe.variables):
        del found[name]
    os.environ.clear()
    os.environ.update(found | places | recipe.options | {"PWD": recipe.cwd})
    if missing := [name for name in recipe.variables if name not in found]:
        return (
            f"it was started with {', '.join(missing)}, which your login shell does not set; "
            "give the command again from a shell that does"
        )
    return ""


def _places() -> dict[str, str]:
    """A profile may move these, and the run would then look for another daemon."""
    return {
        "HEELER_SOCKET": str(paths.socket_file()),
        "HEELER_COMMAND": paths.executable(),
        "XDG_STATE_HOME": str(paths.state_folder().parent),
    }


def _after_login(start: dict[str, str]) -> dict[str, str]:
    shell = start.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    code = f"import json, os; print('\\n' + {DIVIDER!r} + json.dumps(dict(os.environ)))"
    dump = shlex.join([sys.executable, "-I", "-S", "-c", code])
    # Many people set their keys in a file that only an interactive shell reads.
    for flags in (["-l", "-i"], ["-l"]):
        with suppress(OSError, subprocess.TimeoutExpired, ValueError):
            printed = subprocess.run(
                [shell, *flags, "-c", dump],
                env=start,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                timeout=LOGIN_SECONDS,
            ).stdout.decode(errors="replace")
            return dict(json.loads(printed.partition(f"\n{DIVIDER}")[2].partition("\n")[0]))
    return start
