"""What the human is told when they are away, and what their answers mean."""
