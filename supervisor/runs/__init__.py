"""Starts an agent's process, makes sure that it is supervised, and learns how it ended."""
