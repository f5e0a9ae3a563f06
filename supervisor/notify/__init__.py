"""Tells the human when a session needs them."""
