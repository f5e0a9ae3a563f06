"""The public Python client: put an agent of your own under heeler."""

from actors.messages.agent import Agent, Can, Model
from actors.messages.events import Message, Skill
from actors.messages.usage import Usage, Window
from supervisor.client.session import TOOLS, Prompted, Session

__all__ = [
    "TOOLS",
    "Agent",
    "Can",
    "Message",
    "Model",
    "Prompted",
    "Session",
    "Skill",
    "Usage",
    "Window",
]
