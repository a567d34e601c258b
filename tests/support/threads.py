"""Lets a test that blocks use a stand-in that is async."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal


@contextmanager
def in_thread(stand_in):
    """Keeps it serving, and gives its address."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(stand_in.serving()) as address:
        yield address
