"""No socket in the routing tables serves a stranger, or another workspace's rows."""

from contextlib import ExitStack, suppress
from itertools import islice

import pytest
from django.conf import settings
from django.test import Client
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.isolation.rows import NOBODY, OURS, THEIRS
from tests.support.routes import routes
from voicelab.runtime.discovery import modules_named
from voicelab.web import socket_watch
from voicelab.workspaces.models import ApiToken, Membership
from voicelab.workspaces.tokens import issue_token, revoke_tokens

REFUSED = "refused"


def sockets():
    return list(
        routes([route for module in modules_named("routing") for route in getattr(module, "websocket_urlpatterns", ())])
    )


def sign_in(user):
    client = Client()
    client.force_login(user)
    return client, {"Cookie": f"{settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"}


def first_message(live_url, path, headers):
    with (
        suppress(InvalidStatus, ConnectionClosed),
        connect(live_url.replace("http", "ws") + path, additional_headers=headers, proxy=None) as socket,
    ):
        return socket.recv(timeout=60)
    return REFUSED


def test_a_socket_refuses_strangers_and_treats_their_row_as_one_that_does_not_exist(member, live_url):
    _, cookie = sign_in(member)
    naming_rows = [route for route in sockets() if route.names_a_row]

    for route in sockets():
        assert first_message(live_url, route.path(THEIRS), {}) == REFUSED, route.pattern
    for route in naming_rows:
        ours, theirs, nobody = (first_message(live_url, route.path(each), cookie) for each in (OURS, THEIRS, NOBODY))
        assert theirs == nobody, route.pattern
        assert ours != nobody, f"{route.pattern} was not exercised"
    assert naming_rows


def test_a_socket_ends_with_the_sign_in_token_or_membership_that_opened_it(workspace, operator, live_url, monkeypatch):
    monkeypatch.setattr(socket_watch, "CHECK_EVERY_S", 0.05)
    (leaving, first_cookie), (_, second_cookie) = sign_in(operator), sign_in(operator)
    endings = [
        (first_cookie, lambda: leaving.post("/admin/logout/")),
        (
            {"Authorization": f"Bearer {issue_token(workspace, operator)}"},
            lambda: revoke_tokens(ApiToken.objects.all()),
        ),
        (second_cookie, Membership.objects.all().delete),
    ]
    url = f"{live_url.replace('http', 'ws')}/ws/stages/{OURS.uuid}/"

    with ExitStack() as stack:
        opened = [stack.enter_context(connect(url, additional_headers=sent, proxy=None)) for sent, _ in endings]
        assert all(socket.recv(timeout=60) for socket in opened)
        for socket, (_, end) in zip(opened, endings, strict=True):
            assert socket.ping().wait(60), "another's ending closed it"
            end()
            with pytest.raises(ConnectionClosed, match="1008"):
                list(islice(socket, 3))  # Heartbeats, if it were left open.
