"""The SQLite journal: each session's saved state, and the reason for every decision."""
