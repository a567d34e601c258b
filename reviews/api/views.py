import json
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from calls.agents.finding import STAFF_ONLY, of_agent_named
from calls.models import Call
from calls.search.finding import is_cut_short, saying
from calls.session.dialling import hang_up, place_test_call
from reviews.api import serializers
from reviews.ingest.importing import ImportOptions, import_uploads
from reviews.lifecycle.backlog import choose_sides
from reviews.lifecycle.writing import relabel_overlap
from reviews.models import Review
from voicelab.directory.finding import get_or_create_contact, line_for, read_number
from voicelab.directory.models import Line
from voicelab.web.api.checking import checked_body, checked_query
from voicelab.web.api.paging import Paging
from voicelab.web.api.rows import WorkspaceRows
from voicelab.web.parsers import BoundedJSONParser
from voicelab.workspaces.access import acting_user, current_workspace, is_platform_staff

MOST_IDS_IN_A_QUERY = 500


def _shown_as(calls: QuerySet[Call], status: str) -> QuerySet[Call]:
    """A call that is done is shown as running until it has a review."""
    if status not in (Call.Status.RUNNING, Call.Status.DONE):
        return calls.filter(status=status)
    is_reviewed = Exists(Review.objects.current().filter(call=OuterRef("pk")))
    unreviewed = calls.filter(~is_reviewed, status=Call.Status.DONE).order_by().values_list("pk", flat=True)
    # There are usually few, and as a list they are searched for once, not for the count and again for the page.
    few = list(unreviewed[:MOST_IDS_IN_A_QUERY])
    awaits_review = Q(pk__in=few if len(few) < MOST_IDS_IN_A_QUERY else unreviewed)
    has_status = Q(status=status)
    return calls.filter(has_status | awaits_review if status == Call.Status.RUNNING else has_status & ~awaits_review)


class SearchPaging(Paging):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        page["properties"]["is_cut_short"] = {"type": "boolean", "description": "Older calls may match `q` too."}
        return page


class CallView(WorkspaceRows[Call]):
    queryset = Call.objects.all()
    serializer_class: type[BaseSerializer[Call]] = serializers.CallSerializer

    def show(self, call: Call, status: int = HTTPStatus.OK) -> Response:
        return Response(serializers.CallSerializer(call).data, status)


@extend_schema_view(get=extend_schema(parameters=[serializers.CallFilterSerializer]))
class Calls(CallView, generics.ListAPIView[Call]):
    """GET lists calls, newest first. POST places a test call with a scripted caller."""

    serializer_class = serializers.CallSummarySerializer
    pagination_class = SearchPaging
    is_cut_short = False

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        wanted = checked_query(serializers.CallFilterSerializer, self.request)
        status, agent, words = (wanted.pop(name, "") for name in ("status", "agent", "q"))
        calls = queryset.filter(of_agent_named(current_workspace(self.request), agent) if agent else Q(), **wanted)
        if status:
            calls = _shown_as(calls, status)
        if words:
            found = saying(calls, words)
            calls, self.is_cut_short = Call.objects.filter(pk__in=found), is_cut_short(found)
        return calls.defer("snapshot").prefetch_related("agent").order_by("-started_at", "-pk")

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        # Reviews are read for the page alone. As subqueries they would be read for every row that is skipped too.
        page = list(super().paginate_queryset(queryset) or ())
        reviews = Review.objects.current().filter(call__in=page).values("call", *serializers.FIGURES)
        figures = {review.pop("call"): review for review in reviews}
        for call in page:
            serializers.attach_figures(call, figures.get(call.pk))
        return page

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        response.data["is_cut_short"] = self.is_cut_short
        return response

    @extend_schema(request=serializers.PlaceCallSerializer, responses={201: serializers.CallSerializer})
    def post(self, request: Request) -> Response:
        workspace, given = current_workspace(request), checked_body(serializers.PlaceCallSerializer, request)
        if "agent_url" in given and not is_platform_staff(request.user):
            raise PermissionDenied(STAFF_ONLY)
        user, line = acting_user(request), given["line"] and read_number(workspace, Line, given["line"])
        call = place_test_call(
            workspace,
            scenario=given["scenario"],
            overrides=given["set"],
            draft=given.get("draft"),
            purpose=given["purpose"] or None,
            line=line_for(workspace, line, user) if line else None,
            contact=get_or_create_contact(workspace, given["contact"]) if given["contact"] else None,
            agent=given.get("agent") or given.get("agent_url"),
            user=user,
            label=given["label"],
        )
        return self.show(call, HTTPStatus.CREATED)


class OneCall(CallView, generics.RetrieveAPIView[Call]):
    """One call, with its snapshot and its review."""


class HangUp(CallView):
    """Ends a call that the Lab is holding, or cancels one that is queued."""

    @extend_schema(request=None)
    def post(self, request: Request, pk: UUID) -> Response:
        hang_up(self.get_object())
        return self.show(self.get_object())


class Relabel(CallView):
    """Says what an overlap really was, and recomputes the review."""

    @extend_schema(request=serializers.RelabelSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        call = self.get_object()
        relabel_overlap(call, **checked_body(serializers.RelabelSerializer, request))
        return self.show(call)


class SidesView(CallView):
    """Says where the caller is in a recording from outside, and reviews the call again."""

    @extend_schema(request=serializers.SidesSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        call = self.get_object()
        choose_sides(call, **checked_body(serializers.SidesSerializer, request))
        return self.show(call)


class Import(CallView):
    """Imports recordings, exports and ZIPs of them, and queues their reviews. It answers 400 if none could be read.

    A JSON body is read as one export: a platform's webhook body, a call, or a list of calls.
    """

    parser_classes = [MultiPartParser, BoundedJSONParser]

    @extend_schema(
        request={"multipart/form-data": serializers.CallImportSerializer, "application/json": OpenApiTypes.OBJECT},
        responses=dict.fromkeys((200, 201), serializers.CallImportResultSerializer),
    )
    def post(self, request: Request) -> Response:
        given: dict[str, Any]
        if request.content_type.startswith("application/json"):
            given = {"files": [SimpleUploadedFile("webhook.json", json.dumps(request.data).encode())], "paths": []}
        else:
            given = checked_body(serializers.CallImportSerializer, request)
        workspace, files, paths = current_workspace(request), given.pop("files"), given.pop("paths")
        imported = import_uploads(workspace, files, ImportOptions(**given), acting_user(request), paths)
        if not imported.calls:
            return Response({"detail": " ".join(imported.problems), **imported.as_json()}, HTTPStatus.BAD_REQUEST)
        return Response(
            imported.as_json(), HTTPStatus.CREATED if any(call.created for call in imported.calls) else HTTPStatus.OK
        )
