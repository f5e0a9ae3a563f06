"""The Claude Code adapter: a mod inside the agent, and the process that it starts."""
