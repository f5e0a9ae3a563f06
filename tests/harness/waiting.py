import time

# Generous, since it only runs out when a test is about to fail anyway.
PATIENCE = 60


def wait_until(condition, explain=lambda: "", timeout=PATIENCE):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition never held\n{explain()}"
        time.sleep(0.02)
    return value
