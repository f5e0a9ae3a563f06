"""Tells the human what needs them, wherever they are, and hears their answers."""
