"""The OpenCode adapter, and how it is launched and installed."""
