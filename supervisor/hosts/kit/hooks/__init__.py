"""One adapter for every agent whose hooks are commands that speak Claude Code's JSON.

    agent ─► a hook or its MCP client ─► relay.py ─► adapter.py ─► conversation.py ─► the daemon

An agent is a subclass of `HookHost`, which is mostly a table. These names are public.
"""

from supervisor.hosts.host import Launch
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.kit.hooks import news
from supervisor.hosts.kit.hooks.host import HookHost
from supervisor.hosts.kit.hooks.table import Hook
from supervisor.hosts.options import Grammar
from supervisor.hosts.versions import Series

__all__ = ["Changes", "Grammar", "Hook", "HookHost", "Launch", "Series", "news"]
