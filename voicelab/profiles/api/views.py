from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from voicelab.directory.finding import read_target
from voicelab.profiles import applying, drafts
from voicelab.profiles.api import serializers
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.controls import CONTROLS, NEVER_SUPPORTED
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.web.api.checking import checked_body, checked_query
from voicelab.web.api.rows import WorkspaceRows
from voicelab.workspaces.access import Right, acting_user, current_workspace


@extend_schema_view(get=extend_schema(parameters=[serializers.LayerFilterSerializer]))
class LayerList(WorkspaceRows[Any], generics.ListAPIView[Any]):
    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        wanted = checked_query(serializers.LayerFilterSerializer, self.request)
        if target := wanted.pop("target", ""):
            wanted["target"] = read_target(current_workspace(self.request), wanted.get("scope", ""), target)
        return queryset.filter(**wanted)


class Profiles(LayerList):
    """Live profiles. Posting one replaces the profile for that target, and needs an administrator."""

    queryset = Profile.objects.order_by("-scope", "-target")
    serializer_class = serializers.ProfileSerializer
    write_role = Right.CHANGE_LIVE

    @extend_schema(responses={201: serializers.WrittenProfileSerializer})
    def post(self, request: Request) -> Response:
        given = checked_body(self.serializer_class, request)
        profile = put_profile(current_workspace(request), user=acting_user(request), **given)
        return Response(serializers.WrittenProfileSerializer(profile).data, status.HTTP_201_CREATED)


class Resolve(APIView):
    """The settings and instructions that a call would start with. Nothing is stored."""

    @extend_schema(parameters=[serializers.ResolveQuerySerializer], responses=serializers.BriefSerializer)
    def get(self, request: Request) -> Response:
        brief = build_brief(current_workspace(request), **checked_query(serializers.ResolveQuerySerializer, request))
        return Response(serializers.describe_brief(brief))


class Controls(APIView):
    """Every control, with what it is on each engine."""

    @extend_schema(responses=serializers.CatalogueSerializer)
    def get(self, request: Request) -> Response:
        catalogue = {"controls": CONTROLS.values(), "unsupported": NEVER_SUPPORTED}
        return Response(serializers.CatalogueSerializer(catalogue).data)


class DraftRows(WorkspaceRows[Draft]):
    queryset = Draft.objects.with_live_settings()
    serializer_class = serializers.DraftSerializer


class Drafts(DraftRows, LayerList):
    """Drafts, most recently edited first."""

    @extend_schema(responses={201: serializers.DraftSerializer})
    def post(self, request: Request) -> Response:
        given = checked_body(self.serializer_class, request)
        draft = drafts.create_draft(current_workspace(request), user=acting_user(request), **given)
        return Response(self.serializer_class(draft).data, status.HTTP_201_CREATED)


class OneDraft(DraftRows, generics.RetrieveAPIView[Draft]):
    """One draft."""

    @extend_schema(request=serializers.DraftChangesSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        draft = self.get_object()
        changes = checked_body(serializers.DraftChangesSerializer, request)["settings"]
        return Response(self.serializer_class(drafts.change_draft(draft, changes, acting_user(request))).data)


class Apply(DraftRows):
    """GET previews applying a draft. POST applies it, or answers 409 if the draft or live profile has changed."""

    write_role = Right.CHANGE_LIVE

    @extend_schema(responses=serializers.ApplyPreviewSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(serializers.ApplyPreviewSerializer(applying.preview_apply(self.get_object())).data)

    @extend_schema(request=serializers.ApplySerializer, responses={200: serializers.WrittenChangeSerializer, 409: None})
    def post(self, request: Request, pk: int) -> Response:
        draft = self.get_object()
        change = applying.apply_draft(draft, acting_user(request), **checked_body(serializers.ApplySerializer, request))
        return Response(serializers.WrittenChangeSerializer(change).data)


class ChangeRows(WorkspaceRows[Change]):
    queryset = Change.objects.all()
    serializer_class = serializers.ChangeSerializer


class Changes(ChangeRows, LayerList):
    """Every change to a live profile, a draft, a line, a preset or the language table, newest first."""


class Undo(ChangeRows):
    """Undoes a change and returns the new one, or answers 409 if one of its controls has changed again."""

    @extend_schema(request=None, responses={200: serializers.WrittenChangeSerializer, 409: None})
    def post(self, request: Request, pk: int) -> Response:
        reversal = applying.undo(self.get_object(), acting_user(request))
        return Response(serializers.WrittenChangeSerializer(reversal).data)
