"""The public Python client: put an agent of your own under heeler."""

from actors.agent import Agent, Can, Model
from actors.events import Message, Skill
from supervisor.client.session import TOOLS, Prompted, Session

__all__ = ["TOOLS", "Agent", "Can", "Message", "Model", "Prompted", "Session", "Skill"]
