import re
import subprocess
import sys

import pytest

from voicelab.modelserver.catalog import DEFAULT_MODELS

REQUESTS = {
    "chat/completions": ("chat", {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 2}),
    "audio/speech": ("speech", {"input": "Hi"}),
    "embeddings": ("embedding", {"input": "Hi"}),
    "rerank": ("rerank", {"query": "Hi", "documents": ["Hi"]}),
}


def test_models_are_listed_with_their_role_and_abilities(client):
    models = list(client.models.list())

    assert {model.role: model.id for model in models if model.default} == DEFAULT_MODELS
    chat = client.models.retrieve(DEFAULT_MODELS["chat"])
    assert chat.capabilities == {"tools": False, "images": False, "thinking": False}


@pytest.mark.parametrize("path", REQUESTS)
def test_responses_carry_server_timing(http, path):
    role, body = REQUESTS[path]

    response = http.post(path, json=body | {"model": DEFAULT_MODELS[role]}).raise_for_status()

    assert re.fullmatch(r"\w+;dur=[\d.]+(, \w+;dur=[\d.]+)*", response.headers["server-timing"])


@pytest.mark.parametrize("name", ["no-such-model", DEFAULT_MODELS["transcription"]])
@pytest.mark.parametrize("path", REQUESTS)
def test_a_model_not_listed_for_the_role_is_refused_with_the_choices(http, path, name):
    role, body = REQUESTS[path]

    response = http.post(path, json=body | {"model": name})

    assert (response.status_code, response.json()["error"]["code"]) == (404, "model_not_found")
    assert DEFAULT_MODELS[role] in response.json()["error"]["message"]


@pytest.mark.parametrize("path", [*REQUESTS, "audio/transcriptions"])
def test_malformed_bodies_are_refused(http, path):
    for content in (b"", b"[]", b"\xff", b"[" * 5000, b'{"model": "\\ud800"}'):
        response = http.post(path, content=content)
        assert (response.status_code, response.json()["error"]["type"]) == (400, "invalid_request_error")


@pytest.mark.parametrize("declared", [True, False])
def test_an_oversized_body_is_refused(http, declared):
    content = b" " * (4 * 2**20 + 1)

    response = http.post("embeddings", content=content if declared else iter([content]))

    assert (response.status_code, response.json()["error"]["message"]) == (413, "The request is larger than 4 MB.")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
    ],
)
def test_only_local_programs_are_answered(http, headers, status):
    assert http.get("models", headers=headers).status_code == status


def test_a_busy_port_says_what_to_do(http):
    command = [sys.executable, "-m", "voicelab.modelserver", "--port", str(http.base_url.port)]

    finished = subprocess.run(command, capture_output=True, text=True)

    assert finished.returncode == 1
    assert "Choose another --port" in finished.stderr
