import io
import json
import logging

import httpx
import hypothesis
import pytest
from hypothesis import strategies as st
from rest_framework.exceptions import ParseError
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.servers import serve_asgi
from voicelab.runtime.logs import OneLineFormatter, RepeatFilter
from voicelab.web.guards import same_origin_only
from voicelab.web.parsers import MAX_JSON_DEPTH, BoundedJSONParser


@pytest.fixture
def sign_in(client, operator):
    operator.set_password("right")
    operator.save()

    def sign_in(password, name="operator", address="192.0.2.1"):
        return client.post("/admin/login/", {"username": name, "password": password}, REMOTE_ADDR=address).status_code

    return sign_in


def test_ten_wrong_passwords_stop_that_address_but_not_the_user(sign_in):
    assert {sign_in("wrong") for _ in range(10)} == {200}

    assert sign_in("right") == 429
    assert sign_in("right", name=" ｏperator ") == 429
    assert sign_in("right", address="192.0.2.2") == 302


def test_signing_in_rightly_is_never_limited(sign_in):
    assert {sign_in("right") for _ in range(12)} == {302}


def test_the_api_limit_counts_refused_requests_too(client, db, settings):
    settings.API_REQUESTS_PER_MINUTE = 3

    answers = [client.get("/api/schema/", headers={"Authorization": "Bearer wrong"}) for _ in range(4)]

    assert [answer.status_code for answer in answers] == [401, 401, 401, 429]
    assert answers[-1]["Retry-After"] == "60"
    assert client.get("/healthz/live").status_code == 200


def parse(text):
    return BoundedJSONParser().parse(io.BytesIO(text.encode()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * (MAX_JSON_DEPTH + 1) + "]" * (MAX_JSON_DEPTH + 1), "nested"),
        ('{"a":' * 100_000, "nested"),
        (r'{"name": "a\u0000"}', "null character"),
        (r'{"\ud800": 1}', "surrogate"),
        ("[1e999]", "too large"),
        ("[NaN]", "parse error"),
    ],
    ids=["deep", "very deep", "null", "surrogate", "overflow", "nan"],
)
def test_json_that_could_do_harm_is_refused_with_the_cause(text, cause):
    with pytest.raises(ParseError, match=cause):
        parse(text)


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT


@hypothesis.settings(max_examples=30)
@hypothesis.given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=10))
def test_ordinary_json_passes_unchanged(document):
    assert parse(json.dumps(document)) == document


def test_a_large_body_is_refused_whether_or_not_its_size_is_declared(live_url, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.MAX_UPLOAD_BYTES = 1000, 5000
    token = {"Authorization": "Bearer wrong"}

    with httpx.Client(base_url=live_url, trust_env=False, timeout=60) as client:
        declared = client.post("/api/schema/", json="x" * 1000, headers=token)
        assert (declared.status_code, "1,000 bytes" in declared.text) == (413, True)
        assert client.post("/api/schema/", content=iter([b"x" * 600] * 2)).status_code == 413
        assert client.post("/api/schema/", files={"file": b"x" * 2000}).status_code == 413
        assert client.post("/api/schema/", files={"file": b"x" * 2000}, headers=token).status_code == 401
        assert client.post("/api/schema/", files={"file": b"x" * 6000}, headers=token).status_code == 413


def test_a_socket_opens_only_from_the_labs_own_pages_or_from_no_page():
    async def greet(scope, receive, send):
        await receive()
        await send({"type": "websocket.accept"})
        await send({"type": "websocket.send", "text": "hello"})
        await receive()

    with serve_asgi(same_origin_only(greet)) as url:
        socket_url = url.replace("http", "ws")
        for origin in (url, None):
            with connect(socket_url, origin=origin, proxy=None) as socket:
                assert socket.recv() == "hello"
        for origin in ("https://elsewhere.example", "http://127.0.0.1:1", "null"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(socket_url, origin=origin, proxy=None)


def test_a_logged_name_stays_on_its_line():
    record = logging.makeLogRecord({"msg": "Imported %s", "args": ("a.wav\nERROR forged\x1b[2J",)})

    assert OneLineFormatter().format(record) == r"Imported a.wav\nERROR forged\x1b[2J"


def test_only_a_repeated_warning_is_left_out_of_the_log():
    lines = [
        (logging.WARNING, "Redis"),
        (logging.WARNING, "Redis"),
        (logging.WARNING, "disk"),
        *[(logging.ERROR, "x")] * 2,
    ]
    records = [logging.makeLogRecord({"levelno": level, "msg": "%s failed", "args": (part,)}) for level, part in lines]

    assert list(map(RepeatFilter().filter, records)) == [True, False, True, True, True]
