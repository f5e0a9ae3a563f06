"""heeler as a systemd user service: its units, and what the user manager says of them."""

import contextlib
import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from supervisor import paths
from supervisor.problem import Problem
from supervisor.wire import control

SOCKET, SERVICE = UNITS = ("heeler.socket", "heeler.service")
LINGERING_USERS = Path("/var/lib/systemd/linger")
# Longer than the 90 s after which systemd itself gives up on a start.
SYSTEMCTL_SECONDS = 100
REINSTALL = "run `heeler service install`"
READ_THE_LOG = "`journalctl --user -u heeler` shows why"


class NoManager(Problem):
    def __init__(self, reason: str) -> None:
        super().__init__(f"systemd's user manager is out of reach: {reason}")


class Status(NamedTuple):
    """What `heeler service status --json` prints."""

    installed: bool
    folder: str
    lingering: bool
    manager: bool = False
    enabled: bool = False
    # systemd's own words: active, inactive, failed, …
    socket: str = "unknown"
    service: str = "unknown"
    listens_on: str | None = None
    pid: int | None = None
    restarts: int = 0
    status_line: str = ""


def installed() -> bool:
    folder = unit_folder()
    return any((folder / unit).is_file() for unit in UNITS)


def faults() -> list[tuple[str, str]]:
    """Each with its fix. Having no units is no fault, and neither is `heeler stop`."""
    now = status()
    if not now.installed:
        return []
    if not now.manager:
        fault = "the units are installed, but systemd's user manager is out of reach"
        return [(fault, "use a login session that sets XDG_RUNTIME_DIR")]
    if masked := _masked():
        return [(f"{masked} is masked", f"run `systemctl --user unmask {masked}`")]
    found = []
    try:
        for path, text in unit_files().items():
            if not path.is_file():
                found.append((f"{path.name} is missing", REINSTALL))
            elif path.read_bytes() != text:
                fault = f"{path.name} was edited, or is for another heeler or other folders"
                found.append((fault, REINSTALL))
    except Problem as problem:
        found.append((str(problem), f"correct that, then {REINSTALL}"))
    if not now.enabled:
        found.append((f"{SOCKET} does not start at login", REINSTALL))
    if "failed" in (now.socket, now.service):
        found.append(("the service has failed", f"{READ_THE_LOG}; then {REINSTALL}"))
    elif now.socket == "active" and now.listens_on and not Path(now.listens_on).is_socket():
        found.append((f"{now.listens_on} has been removed", REINSTALL))
    return found


def status() -> Status:
    offline = Status(installed(), str(unit_folder()), lingering())
    try:
        socket = _show(SOCKET, "ActiveState", "UnitFileState", "Listen")
        service = _show(SERVICE, "ActiveState", "MainPID", "NRestarts", "StatusText")
    except NoManager:
        return offline
    pid = int(service.get("MainPID", 0)) or None
    return offline._replace(
        manager=True,
        enabled=socket.get("UnitFileState") == "enabled",
        socket=socket["ActiveState"],
        service=service["ActiveState"],
        listens_on=_address(socket) or None,
        pid=pid,
        restarts=int(service.get("NRestarts", 0)),
        status_line=service.get("StatusText", "") if pid else "",
    )


def lingering() -> bool:
    """Whether the user manager outlives the last login."""
    with contextlib.suppress(KeyError, OSError):
        return (LINGERING_USERS / pwd.getpwuid(os.getuid()).pw_name).exists()
    return False


def has_manager() -> bool:
    with contextlib.suppress(NoManager):
        return bool(_show(SOCKET, "LoadState"))
    return False


def runs_this_process() -> bool:
    return os.environ.get("LISTEN_PID") == str(os.getpid())


def is_shutting_down() -> bool:
    """The machine, or the user's manager."""
    for scope in ("--system", "--user"):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            command = ["systemctl", scope, "is-system-running"]
            if subprocess.run(command, capture_output=True, timeout=5).stdout == b"stopping\n":
                return True
    return False


def manages(socket: Path) -> bool:
    """Whether starting and stopping the daemon on this socket is systemd's job."""
    try:
        unit = _show(SOCKET, "LoadState", "Listen")
    except NoManager:
        return False
    same = os.path.realpath(_address(unit)) == os.path.realpath(socket)
    return same and unit["LoadState"] == "loaded"


def listen(socket: Path) -> None:
    """Have systemd listen. The first connection then starts the daemon."""
    if control.is_listening(socket):
        return  # systemd would take the socket away from a daemon that was started by hand
    _forget_failures()
    systemctl("start", SOCKET)
    if not control.is_listening(socket):
        systemctl("restart", SOCKET)  # the unit was active already, but had lost its file


def start() -> None:
    """Returns once the daemon is ready."""
    try:
        systemctl("start", *UNITS)
    except Problem:
        raise Problem(f"the service did not start; {READ_THE_LOG}") from None


def stop() -> bool:
    """Returns whether the daemon was running."""
    states = {unit: _show(unit, "ActiveState")["ActiveState"] for unit in UNITS}
    if busy := [unit for unit, state in states.items() if state not in ("inactive", "failed")]:
        systemctl("stop", *busy)
    _forget_failures()
    return SERVICE in busy


def require_installable() -> None:
    # A masked unit is a link to /dev/null, which must not be written through.
    if masked := _masked():
        raise Problem(f"{masked} is masked; `systemctl --user unmask {masked}` undoes that")


def unit_folder() -> Path:
    """The manager's, which knows nothing of an XDG_CONFIG_HOME that only the shell sets."""
    with contextlib.suppress(NoManager):
        search_path = _ask("show", "--property=UnitPath")
        if first := re.match(r'UnitPath=("?)(/.*?/systemd/user)\.control', search_path):
            return Path(re.sub(r"\\(.)", r"\1", first[2]) if first[1] else first[2])
    return paths.xdg("XDG_CONFIG_HOME", ".config") / "systemd" / "user"


def unit_files() -> dict[Path, bytes]:
    """The shipped units, filled in with this heeler, its socket and its folders."""
    socket, service = map(shipped, UNITS)
    if (path := paths.socket_file()) != paths.xdg("XDG_RUNTIME_DIR", "") / "heeler/heeler.sock":
        socket = _with_setting(socket, "ListenStream", _literal(str(path)))
    folders = {
        "XDG_CONFIG_HOME": paths.config_file().parent.parent,
        "XDG_STATE_HOME": paths.state_folder().parent,
    }
    environment = (f"Environment={_quoted(f'{name}={at}')}" for name, at in folders.items())
    service = _with_setting(service, "ExecStart", "\n".join([_command(), *environment]))
    folder = unit_folder()
    return {folder / SOCKET: os.fsencode(socket), folder / SERVICE: os.fsencode(service)}


def shipped(unit: str) -> str:
    """The wheel has the units inside this package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    folder = package / "units" if (package / "units").is_dir() else package.parent / "systemd"
    return (folder / unit).read_text()


def systemctl(*arguments: str) -> str:
    if not os.environ.get("XDG_RUNTIME_DIR"):
        raise NoManager("XDG_RUNTIME_DIR is not set")
    command = ["systemctl", "--user", "--no-ask-password", *arguments]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=SYSTEMCTL_SECONDS
        )
    except OSError as error:
        raise NoManager(f"systemctl: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise NoManager("systemctl did not finish") from None
    if result.returncode:
        raise Problem(f"systemctl {arguments[0]}: {result.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(result.stdout)


def _ask(*arguments: str) -> str:
    """`show` answers even for a unit that doesn't exist, so only the connection can fail."""
    try:
        return systemctl(*arguments)
    except NoManager:
        raise
    except Problem as problem:
        raise NoManager(str(problem)) from None


def _show(unit: str, *names: str) -> dict[str, str]:
    lines = _ask("show", unit, f"--property={','.join(names)}").splitlines()
    shown = dict(line.partition("=")[::2] for line in lines)
    if names[0] not in shown:  # containers often have a stand-in that only prints a notice
        raise NoManager("systemctl gave no answer")
    return shown


def _address(socket_unit: dict[str, str]) -> str:
    """systemd shows the path's bytes with C escapes."""
    shown = os.fsencode(socket_unit.get("Listen", "").removesuffix(" (Stream)"))
    return os.fsdecode(shown.decode("unicode_escape").encode("latin-1"))


def _masked() -> str | None:
    return next((u for u in UNITS if _show(u, "LoadState")["LoadState"] == "masked"), None)


def _forget_failures() -> None:
    with contextlib.suppress(Problem):  # it is refused for a unit that is not in memory
        systemctl("reset-failed", *UNITS)


def _command() -> str:
    if not (found := shutil.which(paths.executable())):
        raise Problem(f"{paths.executable()} is not an executable")
    executable = str(Path(found).absolute())
    # The colon keeps `$` as it is. systemd allows quotes and backslashes only in arguments.
    if re.search(r"""["'\\]""", executable):
        return f""":/bin/sh -c 'exec "$0" serve' {_quoted(executable)}"""
    return f":{_quoted(executable)} serve"


def _with_setting(unit: str, key: str, value: str) -> str:
    return re.sub(rf"(?m)^{key}=.*", lambda _: f"{key}={value}", unit)


def _quoted(word: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", _literal(word)) + '"'


def _literal(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise Problem(f"a unit can't hold the characters of {text!r}")
    return text.replace("%", "%%")
