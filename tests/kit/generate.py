"""Writes the JavaScript adapters' types and sizes. Run it after any change to the protocol."""

from supervisor.hosts.install.bundle import HOSTS
from supervisor.wire import javascript

GENERATED = HOSTS / "kit" / "protocol.mjs"

if __name__ == "__main__":
    GENERATED.write_text(javascript.module())
