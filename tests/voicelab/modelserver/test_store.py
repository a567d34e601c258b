"""The store, through the real hub client, against a stand-in for the hub."""

import hashlib
import os
import subprocess
import sys
from collections import Counter

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.support.servers import serve_asgi


class Hub:
    def __init__(self, cache):
        self.cache = cache
        self.requests = Counter()
        self.refused = ""

    async def serve(self, request):
        file = request.path_params["file"]
        self.requests[request.method, file.rpartition("/")[2]] += 1
        if self.refused and file.endswith(self.refused):
            return Response(status_code=403)
        etag = hashlib.sha1(file.encode()).hexdigest()
        return Response(file, headers={"ETag": f'"{etag}"', "X-Repo-Commit": "0" * 40})

    def start(self, call):
        environment = {"HF_ENDPOINT": self.url, "VOICELAB_MODEL_CACHE": str(self.cache), "NO_PROXY": "127.0.0.1"}
        return subprocess.Popen(
            [sys.executable, "-c", f"from voicelab.modelserver import store; store.{call}"],
            env=os.environ | environment | {"HF_HOME": str(self.cache.parent / "hub"), "HF_HUB_OFFLINE": "0"},
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, call):
        process = self.start(call)
        return process.communicate()[1], process.returncode

    def folders(self):
        return [path.name for path in self.cache.iterdir() if path.is_dir()]


@pytest.fixture
def hub(tmp_path):
    hub = Hub(tmp_path / "models")
    with serve_asgi(Starlette(routes=[Route("/{owner}/{name}/resolve/main/{file:path}", hub.serve)])) as hub.url:
        yield hub


def test_two_processes_download_once_and_a_third_needs_no_network(hub):
    for process in [hub.start("ensure_voice('john')") for _ in range(2)]:
        process.communicate()
        assert process.returncode == 0
    assert hub.requests["GET", "en_US-john-medium.onnx"] == 1
    assert hub.folders() == ["en_US-john-medium-v1"]
    hub.requests.clear()

    assert hub.run("ensure_voice('john')") == ("", 0)
    assert not hub.requests


def test_a_failed_download_says_what_to_do_and_the_next_fetches_only_the_rest(hub):
    hub.refused = ".onnx"
    message, _ = hub.run("ensure_voice('john')")
    assert "Could not download en/en_US/john/medium/en_US-john-medium.onnx" in message
    assert "Check the network connection" in message

    hub.refused = ""
    assert hub.run("ensure_voice('john')")[1] == 0
    assert hub.requests["GET", "en_US-john-medium.onnx.json"] == 1


def test_files_that_cannot_be_converted_leave_nothing_behind(hub):
    message, _ = hub.run("ensure_model('ms-marco-TinyBERT-L2-v2')")

    assert "Could not convert ms-marco-TinyBERT-L2-v2" in message
    assert hub.folders() == []


def test_a_cache_that_cannot_be_written_names_the_setting(hub):
    hub.cache.write_text("a file in the way")

    assert "set VOICELAB_MODEL_CACHE" in hub.run("ensure_voice('john')")[0]
