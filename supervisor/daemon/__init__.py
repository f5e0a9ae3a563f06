"""The daemon: its socket, its connections and the running of each session."""
