"""The error that a user is shown."""


class Problem(Exception):
    """Something the user can fix. The message is one line that names the cause."""
