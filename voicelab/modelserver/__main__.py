import argparse
import asyncio
import os
import socket
import sys
from contextlib import suppress

from voicelab.modelserver.errors import ModelUnavailable
from voicelab.modelserver.store import ensure_models


def main() -> None:
    parser = argparse.ArgumentParser("python -m voicelab.modelserver", description="Serve the built-in models.")
    parser.add_argument("--port", type=int, default=8001)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; the server has no login")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="a name that clients use")
    arguments = parser.parse_args()

    # Read as the libraries load: none of them may keep idle threads spinning on the cores that the rest need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # With prompts read in chunks, onnxruntime's tiled attention is the slower one.
    os.environ.setdefault("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")
    from voicelab.modelserver.server import serve

    try:
        listener = _bind(arguments.host, arguments.port)
    except (OSError, OverflowError) as error:
        sys.exit(f"The model server cannot use {arguments.host}:{arguments.port}: {error}. Choose another --port.")
    try:
        ensure_models()
        asyncio.run(serve(listener, [arguments.host, *arguments.allow_host]))
    except ModelUnavailable as error:
        sys.exit(str(error))


def _bind(host: str, port: int) -> socket.socket:
    """Bound at once, so that a busy port is reported early; it listens only when the models are ready."""
    # Naming the protocol is what makes asyncio turn off Nagle's delay on each connection.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((host, port))
    return listener


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
