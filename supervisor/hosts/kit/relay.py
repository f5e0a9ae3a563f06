"""Passes bytes between an agent's hook or MCP client and the adapter's process, unread.

    python -I -S relay.py FOLDER SOCKET LABEL [COMMAND…]

Every hook starts one of these, so it imports next to nothing, and nothing of heeler's. LABEL is the
first line that the adapter gets: a hook's event, or `tools` for an MCP connection. If nothing
listens on the socket, COMMAND is started, with the listening socket as its standard input. A SOCKET
of `-` is named after this process's parent.
"""

import _socket  # `socket` would take as long again as the rest of the run
import os
import select
import sys

TOOLS = "tools"
# The first hook may have to wait for the daemon to start. An agent ends a hook after 30 s.
HOOK_SECONDS = 25
DENIAL = (
    b'{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", '
    b'"permissionDecisionReason": "This did not run: the user must approve a plan first, and '
    b'heeler, which asks them, is not running. Stop and tell the user."}}'
)


def main(folder: str, name: str, label: str, *command: str) -> None:
    answered = False
    try:
        adapter = _reach(folder, str(os.getppid()) if name == "-" else name, command)
        adapter.sendall(label.encode() + b"\n")
        answered = _relay(adapter, None if label.startswith(TOOLS) else HOOK_SECONDS)
    except OSError:
        pass
    needs_approval = os.environ.get("HEELER_APPROVAL") == "ask" and os.getenv("HEELER") != "off"
    if label == "PreToolUse" and needs_approval and not answered:
        os.write(1, DENIAL)


def _reach(folder: str, name: str, command: tuple[str, ...]) -> _socket.socket:
    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    os.chdir(folder)  # the whole path might be too long for a socket
    try:
        return _connect(name)
    except OSError:
        if not command:
            raise
    import fcntl

    lock = os.open(".", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)  # an agent starts its first hook and its servers together
    try:
        return _connect(name)
    except OSError:
        _start(name, command)
        return _connect(name)
    finally:
        os.close(lock)


def _connect(name: str) -> _socket.socket:
    adapter = _socket.socket(_socket.AF_UNIX)
    adapter.settimeout(HOOK_SECONDS)
    adapter.connect(name)
    return adapter


def _start(name: str, command: tuple[str, ...]) -> None:
    import subprocess

    if os.path.lexists(name):
        os.unlink(name)
    listener = _socket.socket(_socket.AF_UNIX)
    listener.bind(name)
    listener.listen()
    quiet = subprocess.DEVNULL
    # By way of a shell that exits, since an agent ends a server together with its descendants.
    orphaned = ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "-", *command, name]
    subprocess.run(
        orphaned, stdin=listener.fileno(), stdout=quiet, stderr=quiet, start_new_session=True
    )
    listener.close()  # so that a command that fails leaves nobody waiting


def _relay(adapter: _socket.socket, patience: float | None) -> bool:
    """Until the adapter hangs up. Returns whether it said anything."""
    sources, answered = [0, adapter.fileno()], False
    while ready := select.select(sources, [], [], patience)[0]:
        if 0 in ready:
            if data := os.read(0, 65536):
                adapter.sendall(data)
            else:
                sources.remove(0)
                adapter.shutdown(_socket.SHUT_WR)
        elif data := adapter.recv(65536):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            answered = True
        else:
            break
    return answered


if __name__ == "__main__":
    main(*sys.argv[1:])
