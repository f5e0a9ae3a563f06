"""Turns files and options into settings, and remembers where each value came from."""
