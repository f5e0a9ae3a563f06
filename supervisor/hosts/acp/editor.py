"""The front for editors: `heeler acp`."""

import os
import signal
import sys
import threading
from typing import BinaryIO, NoReturn

from supervisor.hosts.acp.messages import Outlet
from supervisor.hosts.acp.proxy import Proxy, agents_variables


def serve(command: list[str]) -> NoReturn:
    """The agent takes this process's place, so the editor's signals reach it and its exit code is
    its own. The proxy is a grandchild, so that the agent has no child that it didn't start."""
    (agents_input, to_agent), (from_agent, agents_output) = os.pipe(), os.pipe()
    if child := os.fork():
        os.waitpid(child, 0)
        os.dup2(agents_input, 0)
        os.dup2(agents_output, 1)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
        os.execve(command[0], command, agents_variables())
    try:
        if not os.fork():
            os.close(agents_input)
            os.close(agents_output)
            _relay(os.fdopen(from_agent, "rb"), Outlet(os.fdopen(to_agent, "wb")))
    finally:
        os._exit(0)


def _relay(from_agent: BinaryIO, agent: Outlet) -> None:
    proxy = Proxy(agent, Outlet(sys.stdout.buffer).write)

    def listen_to_client() -> None:
        for line in sys.stdin.buffer:
            proxy.from_client(line)
        proxy.close("unknown")  # nothing says whether the human closed the editor, or it crashed
        agent.close()

    threading.Thread(target=listen_to_client, daemon=True).start()
    for line in from_agent:
        proxy.from_agent(line)
    proxy.close(None)
