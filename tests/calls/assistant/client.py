"""The chat API as a client uses it."""

import json
from contextlib import contextmanager
from uuid import uuid4

import httpx
from websockets.sync.client import connect

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(200))


class Chat:
    """One conversation. `fields` go with every request."""

    def __init__(self, http, **fields):
        self.http = http
        self.id = fields.pop("conversation_id", None) or str(uuid4())
        self.fields = {"conversation_id": self.id, **fields}

    def another(self, **fields):
        return Chat(self.http, **fields)

    def body(self, text, **fields):
        self.request_id = fields.pop("request_id", None) or str(uuid4())
        return {**self.fields, "request_id": self.request_id, "text": text, **fields}

    def post(self, text, **fields):
        return self.http.post("/api/chat/", json=self.body(text, **fields))

    def say(self, text, **fields):
        """The `done` event."""
        response = self.post(text, **fields)
        assert response.status_code == 200, response.text
        *texts, done = map(json.loads, response.text.splitlines())
        assert "".join(event["text"] for event in texts) == done["text"]
        return done

    @contextmanager
    def saying(self, text, **fields):
        with self.http.stream("POST", "/api/chat/", json=self.body(text, **fields)) as response:
            yield map(json.loads, response.iter_lines())

    def upload(self, route, content):
        return self.http.post(f"/api/chat/{route}/", data=self.fields, files={"file": ("file", content)})

    def stage(self, **query):
        return self.http.get(f"/api/chat/stage/{self.id}", params=query).raise_for_status().json()

    def reach(self, stage):
        """Long-polls until the latest request is at `stage`."""
        entry = self.stage(request_id=self.request_id)
        while entry["stage"] != stage:
            assert entry["stage"] != "done", entry
            entry = self.stage(request_id=self.request_id, seq=entry["seq"])
        return entry

    def publish(self, request_id, stage, **fields):
        body = {"request_id": str(request_id), "stage": stage, **fields}
        return self.http.post(f"/api/chat/stage/{self.id}", json=body)

    def socket(self, query=""):
        url = f"{str(self.http.base_url).replace('http', 'ws').rstrip('/')}/ws/stages/{self.id}/{query}"
        headers = {"Authorization": self.http.headers["Authorization"]}
        # With a full queue of unread messages, closing would wait out its timeout.
        return connect(url, additional_headers=headers, proxy=None, max_queue=None)


def http_client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)


def receive_until(socket, condition):
    while not condition(entry := json.loads(socket.recv(timeout=60))):
        pass
    return entry
