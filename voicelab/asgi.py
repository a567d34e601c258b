"""The web application: Django, plus the sockets and plain ASGI routes in each app's `routing` module."""

import os
from typing import Any

from django.core.asgi import get_asgi_application
from django.urls import re_path
from starlette.websockets import WebSocketClose

from voicelab.runtime.discovery import modules_named
from voicelab.web.guards import limit_bodies, same_origin_only

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voicelab.settings")
django_application: Any = get_asgi_application()

# These import models, so Django must be set up first.
from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402

from voicelab.web.socket_watch import close_when_signed_out  # noqa: E402


def _router(name: str, otherwise: Any) -> Any:
    routes: list[Any] = [route for module in modules_named("routing") for route in getattr(module, name, ())]
    return URLRouter([*routes, re_path(r"", otherwise)])


application = ProtocolTypeRouter(
    {
        "http": limit_bodies(_router("http_urlpatterns", django_application)),
        "websocket": same_origin_only(
            AuthMiddlewareStack(close_when_signed_out(_router("websocket_urlpatterns", WebSocketClose())))
        ),
    }
)
