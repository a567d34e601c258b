from typing import TypeVar

from django.db.models import Model, QuerySet
from rest_framework import generics

from voicelab.workspaces.access import current_workspace

ModelT = TypeVar("ModelT", bound=Model)


class WorkspaceRows(generics.GenericAPIView[ModelT]):
    """Narrows `queryset` to the request's workspace."""

    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[ModelT]:
        return super().get_queryset().filter(workspace=current_workspace(self.request))
