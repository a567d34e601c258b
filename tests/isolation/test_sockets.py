"""No socket in the routing tables serves a stranger, or another workspace's rows."""

from contextlib import suppress

from django.conf import settings
from django.test import Client
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.isolation.routes import routes
from tests.isolation.rows import NOBODY, OURS, THEIRS
from voicelab.discovery import modules_named

REFUSED = "refused"


def sockets():
    return list(
        routes([route for module in modules_named("routing") for route in getattr(module, "websocket_urlpatterns", ())])
    )


def first_message(live_url, path, headers):
    with (
        suppress(InvalidStatus, ConnectionClosed),
        connect(live_url.replace("http", "ws") + path, additional_headers=headers, proxy=None) as socket,
    ):
        return socket.recv(timeout=60)
    return REFUSED


def test_a_socket_refuses_strangers_and_treats_their_row_as_one_that_does_not_exist(member, live_url):
    client = Client()
    client.force_login(member)
    cookie = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"}
    naming_rows = [route for route in sockets() if route.names_a_row]

    for route in sockets():
        assert first_message(live_url, route.path(THEIRS), {}) == REFUSED, route.pattern
    for route in naming_rows:
        ours, theirs, nobody = (first_message(live_url, route.path(each), cookie) for each in (OURS, THEIRS, NOBODY))
        assert theirs == nobody, route.pattern
        assert ours != nobody, f"{route.pattern} was not exercised"
    assert naming_rows
