"""Judges and other parts of unstall that come from outside: an endpoint, and plug-ins."""
