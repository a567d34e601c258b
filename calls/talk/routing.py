from typing import Any

from django.urls import path

from calls.talk.arrivals import count_arrivals
from calls.talk.calling import call_socket

UPLOAD_ROUTES = ("api/chat/photos/", "api/chat/recordings/", "api/chat/recordings/<uuid:recording_id>/archive/")

_call_socket: Any = call_socket
_count_arrivals: Any = count_arrivals

websocket_urlpatterns = [path("ws/talk/call/", _call_socket)]
http_urlpatterns = [path(route, _count_arrivals) for route in UPLOAD_ROUTES]
