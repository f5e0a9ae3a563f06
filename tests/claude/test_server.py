"""The adapter's process by itself, against a real daemon."""

import json

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.harness.home import HEELER


async def test_the_official_client_is_served_and_bad_calls_are_refused(home):
    server = StdioServerParameters(command=HEELER, args=["adapter", "claude"], env=home.env)
    async with stdio_client(server) as streams, ClientSession(*streams) as client:
        await client.initialize()
        assert [tool.name for tool in (await client.list_tools()).tools] == ["plan", "task_todo"]
        assert (await client.call_tool("nonsense")).is_error
        assert "missing required field" in (await client.call_tool("open")).content[0].text
        await client.call_tool("open", {"id": "one", "cwd": str(home.project), "interactive": True})
        await client.call_tool("prompt", {"text": "go", "origin": "human"})
        blocked = await client.call_tool("gate", {"tool": "Bash"})
        assert "no plan yet" in json.loads(blocked.content[0].text)
