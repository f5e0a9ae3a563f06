"""GitHub Copilot CLI, which the adapter for agents with hooks serves."""
