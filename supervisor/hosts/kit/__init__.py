"""What the adapters share, in JavaScript and in Python."""
