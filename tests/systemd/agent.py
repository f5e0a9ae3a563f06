"""A session for the daemon under test. It stops with each argument, then stays attached."""

import sys

from supervisor.client import Agent, Session

with Session("under-systemd", Agent("script", headless=True)) as session:
    print("attached" if session.attached else "detached", flush=True)
    for words in sys.argv[1:]:
        session.prompt("go")
        nudge = session.stop(words)
        print("nudged" if nudge else "left alone", flush=True)
    sys.stdin.read()
