"""The built-in model server, started for the length of a benchmark."""

import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

from voicelab.modelserver.store import ensure_models
from voicelab.web.network import LOOPBACK, free_port


@contextmanager
def built_in_server():
    """Gives an HTTP client for its /v1, and its process."""
    ensure_models()
    port = free_port()
    process = subprocess.Popen([sys.executable, "-m", "voicelab.modelserver", "--port", str(port)])
    try:
        with httpx.Client(base_url=f"http://{LOOPBACK}:{port}/v1", timeout=300, trust_env=False) as http:
            while not _answers(http):
                if process.poll() is not None:
                    sys.exit("The model server stopped as it started.")
                time.sleep(0.05)
            yield http, process
    finally:
        process.terminate()
        process.wait()


def _answers(http):
    try:
        return http.get("models").is_success
    except httpx.TransportError:
        return False
