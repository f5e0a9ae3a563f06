"""The socket protocol: framing, messages and their schema. Nothing here does I/O."""

# It changes only when an old adapter would misunderstand; new fields and methods don't count.
PROTOCOL = 1
