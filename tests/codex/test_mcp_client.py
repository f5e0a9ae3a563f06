"""heeler's own MCP server, as the official SDK's client sees it."""

import json

import pytest
from mcp import Client, MCPError, StdioServerParameters

from supervisor.client import TOOLS
from tests.harness.home import HEELER
from tests.harness.steps import plan


def connect(home):
    command = StdioServerParameters(command=HEELER, args=["adapter", "codex"], env=home.env)
    return Client(command)


async def use(client, name, arguments, thread="main"):
    result = await client.call_tool(name, arguments, meta={"threadId": thread})
    return result.content[0].text, result.is_error


async def hook(client, event, thread="main", **fields):
    fields |= {"hook_event_name": event, "session_id": "main"}
    text, _ = await use(client, "hook", fields, thread)
    return json.loads(text or "{}").get("hookSpecificOutput", {})


async def test_the_sdk_lists_the_tools_and_calls_them_and_the_hooks(home):
    home.serve()
    async with connect(home) as client:
        listed = (await client.list_tools()).tools
        assert {t.name: t.input_schema for t in listed} == {
            name: tool["parameters"] for name, tool in TOOLS.items()
        }
        told = await hook(client, "UserPromptSubmit", prompt="go", cwd=str(home.project))
        assert "[plan first]" in told["additionalContext"]
        assert (await hook(client, "PreToolUse", tool_name="Bash"))["permissionDecision"] == "deny"
        assert await hook(client, "PreToolUse", thread="subagent", tool_name="Bash") == {}

        text, failed = await use(client, "plan", {"todos": []})
        assert failed
        assert "refused" in text
        text, failed = await use(client, *plan("削苹果"))
        assert not failed
        assert "削苹果" in text
        assert await hook(client, "PreToolUse", tool_name="Bash") == {}
    home.wait_for_session(id="main", exited=True)


async def test_bad_calls_get_errors_and_the_server_goes_on(home):
    async with connect(home) as client:
        assert await use(client, "dance", {}) == ("heeler has no tool named 'dance'", True)
        with pytest.raises(MCPError, match="hook_event_name"):
            await use(client, "hook", {})
        with pytest.raises(MCPError, match="unknown method"):
            await client.list_prompts()
        text, failed = await use(client, *plan())  # no hook has opened a conversation
        assert not failed
        assert "Carry on" in text
