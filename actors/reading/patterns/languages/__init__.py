"""One table for each language. Every module here that defines `LANGUAGE` is used."""
