"""The actors, their messages and their rules: all of heeler's policy and none of its I/O."""
