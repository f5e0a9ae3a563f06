"""The pi adapter, and how it is launched and installed."""
