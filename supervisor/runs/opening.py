"""Makes sure that an agent would be supervised, before each time that it is started."""

import os
from pathlib import Path
from typing import NamedTuple

from supervisor.hosts.host import Host, Launch
from supervisor.problem import Problem
from supervisor.runs.attachment import Proof


class Unsupervised(Problem):
    """The agent would run without heeler, so it was not started."""


class Opening(NamedTuple):
    launch: Launch
    # None for a command that starts no session.
    proof: Proof | None


def launch_of(host: Host, arguments: list[str]) -> Launch:
    launch = host.launch(arguments)
    os.environ.update(launch.environment)
    return launch


def prepare(host: Host, arguments: list[str], receipt: Path | None = None) -> Opening:
    if too_old := host.too_old():
        raise Unsupervised(too_old.line)
    launch = launch_of(host, arguments)
    if not launch.session:
        return Opening(launch, None)
    faults, needs_approval = host.switched_off(arguments), os.getenv("HEELER_APPROVAL") == "ask"
    proof = Proof(host.name, faults, receipt, needs_approval=needs_approval)
    if needs_approval and (faults or (launch.rehearsal and not proof.rehearse(launch.rehearsal))):
        proof.discard()
        raise Unsupervised(f"not started, as plans need your approval, and {proof.absence}")
    return Opening(launch, proof)
