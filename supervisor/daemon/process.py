"""The daemon as a process: its limits, its logs and its event loop."""

import contextlib
import gc
import resource
from collections.abc import Callable

import trio

from actors.messages.chain import Chain
from supervisor import paths
from supervisor.daemon import logs
from supervisor.daemon.listener import Claim
from supervisor.daemon.server import Daemon

WANTED_DESCRIPTORS = 16384


def run(claim: Claim, build_chain: Callable[[], Chain]) -> None:
    logs.configure()
    _raise_descriptor_limit()
    daemon = Daemon(build_chain(), paths.config_file(), paths.journal_file())
    gc.freeze()  # what has been imported stays for good, so no collection need walk it
    trio.run(daemon.run_until_signalled, claim)


def _raise_descriptor_limit() -> None:
    """Each session takes one, and the usual soft limit is 1,024, or 256 on macOS."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, WANTED_DESCRIPTORS)
    if soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
