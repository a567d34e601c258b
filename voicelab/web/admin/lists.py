"""Keeps the admin's lists quick however many rows they have."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.views import ChangeList


class RowList(ChangeList):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._query_strings: dict[str, str] = {}
        super().__init__(*args, **kwargs)

    def get_results(self, request: HttpRequest) -> None:
        """Sorts and skips bare keys, and only then fetches the page's rows with all that is joined to them."""
        rows: QuerySet[Any] = self.queryset
        self.queryset = rows.values_list("pk", flat=True)
        super().get_results(request)
        self.queryset = rows
        self.result_list = self.rows_of(list(self.result_list))
        if not (self.query or self.get_filters_params()):
            # Or Unfold would offer "Show all" over a list that hides nothing.
            self.full_result_count = self.result_count

    def rows_of(self, keys: list[Any]) -> Any:
        return self.queryset.filter(pk__in=keys)

    def get_query_string(self, new_params: Any = None, remove: Any = None) -> str:
        # Unfold works out every column's three sorting links again for each row.
        if (asked := repr((new_params, remove))) not in self._query_strings:
            self._query_strings[asked] = super().get_query_string(new_params, remove)
        return self._query_strings[asked]


class OwnPageList(RowList):
    def url_for_result(self, result: Any) -> str:
        return str(result.get_absolute_url())
