import socket
from argparse import ArgumentTypeError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000


def free_port(port: int = 0, host: str = LOOPBACK) -> int:
    """Check that a port can be listened on, or find a free one for 0. Raises OSError if it cannot."""
    with socket.create_server((host, port)) as listener:
        return int(listener.getsockname()[1])


def is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def port_number(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 65535):
        raise ArgumentTypeError(f"a port is a number from 1 to 65535, not {text!r}")
    return int(text)
