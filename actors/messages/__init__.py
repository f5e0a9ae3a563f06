"""What enters, travels along and leaves a session's line."""
