"""What the agents' installers share."""
