"""The registry of sessions, and the runner of one."""
