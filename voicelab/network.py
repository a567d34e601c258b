import socket

LOOPBACK = "127.0.0.1"


def free_port(port: int = 0, host: str = LOOPBACK) -> int:
    """Check that a port can be listened on, or find a free one for 0. Raises OSError if it cannot."""
    with socket.create_server((host, port)) as listener:
        return int(listener.getsockname()[1])
