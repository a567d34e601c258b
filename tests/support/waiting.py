import time


def wait_until(condition, what="the condition", timeout_s=120):
    """Poll until `condition()` is true, and return its value. The limit only ends a test that has already failed."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what} after {timeout_s} s"
        time.sleep(0.1)
    return value
