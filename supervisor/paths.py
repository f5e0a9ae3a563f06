"""Where heeler's files are. The JavaScript adapters follow the same rules for the socket."""

import os
import stat
import sys
from pathlib import Path

from supervisor.problem import Problem

# The size of sockaddr_un.sun_path, less its terminator.
MAX_SOCKET_BYTES = 103 if sys.platform == "darwin" else 107


def xdg(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    return Path(value) if value.startswith("/") else Path.home() / default


def config_file() -> Path:
    return xdg("XDG_CONFIG_HOME", ".config") / "heeler" / "config.toml"


def state_folder() -> Path:
    return xdg("XDG_STATE_HOME", ".local/state") / "heeler"


def journal_file() -> Path:
    return state_folder() / "journal.sqlite3"


def runs_folder() -> Path:
    return state_folder() / "runs"


def adapters_folder() -> Path:
    """For the sockets and the generated files of adapters that have a process of their own."""
    return state_folder() / "adapters"


def worktrees_folder() -> Path:
    return xdg("XDG_DATA_HOME", ".local/share") / "heeler" / "worktrees"


def log_file() -> Path:
    return state_folder() / "daemon.log"


def journal_socket() -> Path:
    """A daemon listens here too, and holds this one's lock, so a journal has only one daemon."""
    return state_folder() / "heeler.sock"


def socket_file() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    if chosen := os.environ.get("HEELER_SOCKET"):
        path = Path(chosen).absolute()
    elif runtime.startswith("/") and inode(Path(runtime)):  # a tmux shell can outlive the folder
        path = Path(runtime, "heeler", "heeler.sock")
    else:
        path = journal_socket()
    if len(os.fsencode(path)) > MAX_SOCKET_BYTES:
        raise Problem(
            f"the socket path is over {MAX_SOCKET_BYTES} bytes; "
            f"set HEELER_SOCKET to a shorter one than {path}"
        )
    return path


def sockets(first: Path) -> list[Path]:
    """Where this journal's daemon is to be found."""
    other = journal_socket()
    same = (first.parent.resolve(), first.name) == (other.parent.resolve(), other.name)
    return [first] if same else [first, other]


def inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def lock_file(socket: Path) -> Path:
    return socket.with_name(f"{socket.name}.lock")


def require_own(socket: Path) -> None:
    """Whoever controls the socket or its folder could read prompts and send their own."""
    for path in (socket.parent, socket):
        try:
            status = path.stat()
        except FileNotFoundError:
            return
        # In a sticky folder of root's, such as /tmp, nobody else can replace our file.
        shared = path != socket and status.st_uid == 0 and status.st_mode & stat.S_ISVTX
        if status.st_uid != os.getuid() and not shared:
            raise Problem(f"{path} belongs to another user (uid {status.st_uid})")


def executable() -> str:
    """The `heeler` command of this installation. `python -m` could import a project's folders."""
    if chosen := os.environ.get("HEELER_COMMAND"):
        return chosen
    beside_python = Path(sys.executable).with_name("heeler")
    return str(beside_python if beside_python.exists() else Path(sys.argv[0]).absolute())


def replace_privately(path: Path, data: bytes) -> None:
    """A reader finds the old content or the new, and only the user can be one."""
    draft = path.with_suffix(".new")
    draft.touch(0o600)
    draft.write_bytes(data)
    draft.replace(path)
