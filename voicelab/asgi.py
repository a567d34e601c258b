"""The web application: Django, plus the sockets and plain ASGI routes in each app's `routing` module."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import re_path
from starlette.websockets import WebSocketClose

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voicelab.settings")
django_application: Any = get_asgi_application()

# These import models, so Django must be set up first.
from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402

from voicelab.guards import same_origin_only  # noqa: E402


def _router(name: str, otherwise: Any) -> URLRouter:
    modules = [import_module(f"{app}.routing") for app in settings.LAB_APPS if find_spec(f"{app}.routing")]
    routes: list[Any] = [route for module in modules for route in getattr(module, name, ())]
    return URLRouter([*routes, re_path(r"", otherwise)])


application = ProtocolTypeRouter(
    {
        "http": _router("http_urlpatterns", django_application),
        "websocket": same_origin_only(AuthMiddlewareStack(_router("websocket_urlpatterns", WebSocketClose()))),
    }
)
