from typing import Any

from channels.auth import AuthMiddlewareStack
from django.urls import path

import calls.assistant.services  # noqa: F401  Only the web process loads routes, and its first turn should not wait for this.
from calls.assistant.board.sockets import StageConsumer, long_poll

_consumer: Any = StageConsumer.as_asgi()
_waiter: Any = long_poll
_long_poll: Any = AuthMiddlewareStack(_waiter)

websocket_urlpatterns = [path("ws/stages/<uuid:conversation_id>/", _consumer)]
http_urlpatterns = [path(f"api/chat/stage/<uuid:conversation_id>{slash}", _long_poll) for slash in ("", "/")]
