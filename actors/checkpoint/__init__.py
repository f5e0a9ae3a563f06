"""The checkpoint actor: what the model is told next, and what the adapter shows."""
