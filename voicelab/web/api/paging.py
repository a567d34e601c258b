from typing import Any

from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request

from voicelab.web.api.checking import checked_query

USUAL_ROWS = 100
MOST_ROWS = 1000


class PageSerializer(serializers.Serializer[Any]):
    limit = serializers.IntegerField(default=USUAL_ROWS, min_value=1, help_text=f"A page holds {MOST_ROWS:,} at most.")
    offset = serializers.IntegerField(default=0, min_value=0, help_text="How many rows to skip.")


class Paging(LimitOffsetPagination):
    """Refuses a limit or an offset that it cannot read, where DRF would answer with the first page."""

    def get_limit(self, request: Request) -> int:
        return min(int(checked_query(PageSerializer, request)["limit"]), MOST_ROWS)

    def get_offset(self, request: Request) -> int:
        return int(checked_query(PageSerializer, request)["offset"])

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        return [
            {
                "name": name,
                "in": "query",
                "description": field.help_text,
                "schema": {"type": "integer", "minimum": vars(field)["min_value"], "default": field.default},
            }
            for name, field in PageSerializer().fields.items()
        ]
