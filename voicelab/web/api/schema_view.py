from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request
from rest_framework.views import APIView


@cache
def _rendered(renderer_class: Any) -> bytes:
    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(renderer_class().render(schema, renderer_context={}))


class SchemaView(APIView):
    """The OpenAPI schema. It depends only on the code, so a process builds it once for each format."""

    renderer_classes = SpectacularAPIView.renderer_classes
    schema = None

    def get(self, request: Request) -> HttpResponse:
        renderer: Any = request.accepted_renderer
        return HttpResponse(_rendered(renderer.__class__), content_type=f"{renderer.media_type}; charset=utf-8")
