"""The Codex adapter, and how it is launched and installed."""
