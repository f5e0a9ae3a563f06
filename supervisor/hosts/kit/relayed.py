"""The adapter's end of `relay.py`."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import BinaryIO

from supervisor import paths
from supervisor.hosts.kit import relay

# Gets a relay's label, and the rest of its connection.
Handler = Callable[[str, BinaryIO], None]


def command(*arguments: str) -> list[str]:
    """`arguments` are the relay's, from SOCKET on."""
    return [sys.executable, "-I", "-S", relay.__file__, str(paths.adapters_folder()), *arguments]


def listen(handle: Handler) -> str:
    """Returns the socket's name. This changes folder for a moment, so call it before any thread."""
    folder, name, listener = private_folder(), str(os.getpid()), socket.socket(socket.AF_UNIX)
    forget(name)
    with chdir(folder):
        listener.bind(name)
    listener.listen()
    serve(listener, handle)
    return name


def add_name(name: str, other: str) -> None:
    forget(other)
    (paths.adapters_folder() / other).symlink_to(name)


def leads_to(other: str, name: str) -> bool:
    return (paths.adapters_folder() / other).resolve().name == name


def forget(name: str) -> None:
    (paths.adapters_folder() / name).unlink(missing_ok=True)


def private_folder() -> Path:
    paths.state_folder().mkdir(0o700, parents=True, exist_ok=True)
    paths.adapters_folder().mkdir(0o700, exist_ok=True)
    return paths.adapters_folder()


def serve(listener: socket.socket, handle: Handler) -> None:
    """In the background, with a thread for each relay."""

    def accept() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=serve_one, args=listener.accept()[:1], daemon=True).start()

    def serve_one(connection: socket.socket) -> None:
        # Unbuffered, since an MCP server reads what follows the label from the descriptor.
        with (
            suppress(OSError),
            connection,
            open(connection.fileno(), "r+b", 0, closefd=False) as io,
        ):
            handle(io.readline().decode().strip(), io)

    threading.Thread(target=accept, daemon=True).start()
