from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from voicelab.profiles import applying, drafts
from voicelab.profiles.access import Role, acting_user, current_workspace
from voicelab.profiles.api import serializers
from voicelab.profiles.api.paging import Paging
from voicelab.profiles.brief import build_brief
from voicelab.profiles.controls import CONTROLS, NEVER_SUPPORTED
from voicelab.profiles.directory import read_target
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.profiles.scopes import Scope, read_scope

_BY_LAYER = extend_schema(
    parameters=[OpenApiParameter("scope", enum=Scope.values), OpenApiParameter("target", description="Needs scope.")]
)


def _validated(serializer: type[BaseSerializer[Any]], data: Any) -> dict[str, Any]:
    checked = serializer(data=data)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)


class LayerRows(generics.GenericAPIView[Any]):
    """Rows of the caller's workspace, narrowed by `scope` and `target`."""

    pagination_class = Paging

    def get_queryset(self) -> QuerySet[Any]:
        workspace = current_workspace(self.request)
        rows = super().get_queryset().filter(workspace=workspace)
        scope, target = self.request.query_params.get("scope"), self.request.query_params.get("target")
        if target:
            rows = rows.filter(target=read_target(workspace, scope or "", target))
        return rows.filter(scope=read_scope(scope)) if scope else rows


@extend_schema_view(get=_BY_LAYER)
class Profiles(LayerRows, generics.ListAPIView[Profile]):
    """Live profiles. Posting one replaces the profile for that target, and needs an administrator."""

    queryset = Profile.objects.order_by("-scope", "-target")
    serializer_class = serializers.ProfileSerializer
    write_role = Role.ADMINISTRATOR

    @extend_schema(responses={201: serializer_class})
    def post(self, request: Request) -> Response:
        given = _validated(self.serializer_class, request.data)
        profile = put_profile(current_workspace(request), user=acting_user(request), **given)
        return Response(self.serializer_class(profile).data, status.HTTP_201_CREATED)


class Resolve(APIView):
    """The settings and instructions that a call would start with. Nothing is stored."""

    @extend_schema(parameters=[serializers.ResolveQuerySerializer], responses=serializers.BriefSerializer)
    def get(self, request: Request) -> Response:
        workspace = current_workspace(request)
        query = _validated(serializers.ResolveQuerySerializer, request.query_params)
        if "draft" in query:
            query["draft"] = get_object_or_404(Draft, workspace=workspace, pk=query["draft"])
        return Response(serializers.describe_brief(build_brief(workspace, **query)))


class Controls(APIView):
    """Every control, with what it is on each engine."""

    @extend_schema(responses=serializers.CatalogueSerializer)
    def get(self, request: Request) -> Response:
        catalogue = {"controls": CONTROLS.values(), "unsupported": NEVER_SUPPORTED}
        return Response(serializers.CatalogueSerializer(catalogue).data)


class DraftRows(LayerRows):
    queryset = Draft.objects.all()
    serializer_class = serializers.DraftSerializer


@extend_schema_view(get=_BY_LAYER)
class Drafts(DraftRows, generics.ListAPIView[Draft]):
    """Drafts, most recently edited first."""

    @extend_schema(responses={201: serializers.DraftSerializer})
    def post(self, request: Request) -> Response:
        given = _validated(self.serializer_class, request.data)
        draft = drafts.create_draft(current_workspace(request), user=acting_user(request), **given)
        return Response(self.serializer_class(draft).data, status.HTTP_201_CREATED)


class OneDraft(DraftRows, generics.RetrieveAPIView[Draft]):
    """One draft."""

    @extend_schema(request=serializers.DraftChangesSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        draft = self.get_object()
        changes = _validated(serializers.DraftChangesSerializer, request.data)["settings"]
        return Response(self.serializer_class(drafts.change_draft(draft, changes, acting_user(request))).data)


class Apply(DraftRows):
    """GET previews applying a draft. POST applies it, or answers 409 if the draft or live profile has changed."""

    write_role = Role.ADMINISTRATOR

    @extend_schema(responses=serializers.ApplyPreviewSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(serializers.ApplyPreviewSerializer(applying.preview_apply(self.get_object())).data)

    @extend_schema(request=serializers.ApplySerializer, responses=serializers.ChangeSerializer)
    def post(self, request: Request, pk: int) -> Response:
        draft = self.get_object()
        change = applying.apply_draft(
            draft, acting_user(request), **_validated(serializers.ApplySerializer, request.data)
        )
        return Response(serializers.ChangeSerializer(change).data)


class ChangeRows(LayerRows):
    queryset = Change.objects.all()
    serializer_class = serializers.ChangeSerializer


@extend_schema_view(get=_BY_LAYER)
class Changes(ChangeRows, generics.ListAPIView[Change]):
    """Every change to a live profile or a draft, newest first."""


class Undo(ChangeRows):
    """Undoes a change and returns the new one, or answers 409 if one of its controls has changed again."""

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        return Response(self.serializer_class(applying.undo(self.get_object(), acting_user(request))).data)
