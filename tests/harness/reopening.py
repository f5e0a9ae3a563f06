"""Reopens a session by hand, as `heeler run` does it."""

import contextlib
import os
from pathlib import Path
from unittest import mock

from actors.messages.agent import Model
from supervisor import hosts
from supervisor.hosts.host import Conversation
from tests.harness.home import HEELER, finish
from tests.harness.waiting import wait_until


@contextlib.contextmanager
def inside(home):
    """This process has the home's environment and folder, as `heeler run` would."""
    before = Path.cwd()
    with mock.patch.dict(os.environ, home.env, clear=True):
        os.chdir(home.project)
        try:
            yield
        finally:
            os.chdir(before)


def conversation(home, arguments, model=None):
    """The home's only session, once its agent has gone."""
    wait_until(lambda: [s["attached"] for s in home.sessions()] == [False], home.story)
    (session,) = home.sessions()
    provider, _, id = (model or session["model"]).partition("/")
    return Conversation(
        session["id"], session["cwd"], list(arguments), Model(provider, id), session["mode"]
    )


def start(agent, *arguments, **popen):
    return agent.home.start(HEELER, "run", "--no-gate", agent.name, *arguments, **popen)


def first_run(agent, *arguments, **popen):
    finish(start(agent, *arguments, **popen))
    return conversation(agent.home, arguments)


def reopen(agent, conversation, text="carry on"):
    """Returns the first request of the reopened run, and what that run printed."""
    home, model, before = agent.home, agent.model, len(agent.model.requests)
    with inside(home):
        reopening = hosts.load(agent.name).reopening(conversation, text)
    command = ["run", "--no-gate", agent.name, *reopening.arguments]
    result = home.heeler(*command, input=reopening.input)
    assert model.requests[before:], (reopening.arguments, result)
    assert [session["id"] for session in home.sessions()] == [conversation.id]
    return model.requests[before], result
