"""How a session stands, and how a run ended."""
