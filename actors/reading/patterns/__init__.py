"""The tables of wording that the rules search for."""
