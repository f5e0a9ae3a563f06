"""Running the daemon under systemd."""
