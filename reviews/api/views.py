from http import HTTPStatus
from uuid import UUID

from django.db.models import Case, CharField, Exists, F, OuterRef, QuerySet, Subquery, Value, When
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from calls.dialling import hang_up, place_test_call
from calls.models import Call
from reviews.api import serializers
from reviews.importing import ImportOptions, import_uploads
from reviews.models import Review
from reviews.services import relabel_overlap
from voicelab.profiles.access import acting_user, current_workspace, is_platform_staff
from voicelab.profiles.api.checking import checked_body, checked_query
from voicelab.profiles.api.rows import WorkspaceRows
from voicelab.profiles.directory import get_or_create_contact, get_or_create_line


class CallView(WorkspaceRows[Call]):
    queryset = Call.objects.all()
    serializer_class: type[BaseSerializer[Call]] = serializers.CallSerializer

    def show(self, call: Call, status: int = HTTPStatus.OK) -> Response:
        return Response(serializers.CallSerializer(call).data, status)


@extend_schema_view(get=extend_schema(parameters=[serializers.CallFilterSerializer]))
class Calls(CallView, generics.ListAPIView[Call]):
    """GET lists calls, newest first. POST places a test call with a scripted caller."""

    serializer_class = serializers.CallSummarySerializer

    def get_queryset(self) -> QuerySet[Call]:
        review = Review.objects.current().filter(call=OuterRef("pk")).order_by()
        figures = {name: Subquery(review.values(name)) for name in ("score", "raw_score", "median_wait_s")}
        wanted = checked_query(serializers.CallFilterSerializer, self.request)
        status = Case(
            When(~Exists(review), status=Call.Status.DONE, then=Value(Call.Status.RUNNING.value)),
            default=F("status"),
            output_field=CharField(),
        )
        lookups = {"shown_status" if name == "status" else name: value for name, value in wanted.items()}
        calls: QuerySet[Call] = (
            super().get_queryset().defer("snapshot").annotate(shown_status=status, **figures).filter(**lookups)
        )
        return calls

    @extend_schema(request=serializers.PlaceCallSerializer, responses={201: serializers.CallSerializer})
    def post(self, request: Request) -> Response:
        workspace, given = current_workspace(request), checked_body(serializers.PlaceCallSerializer, request)
        if "agent_url" in given and not is_platform_staff(request.user):
            raise PermissionDenied("Only platform staff, signed in or on the command line, may call an address.")
        call = place_test_call(
            workspace,
            scenario=given["scenario"],
            overrides=given["set"],
            draft=given.get("draft"),
            purpose=given["purpose"] or None,
            line=get_or_create_line(workspace, given["line"]) if given["line"] else None,
            contact=get_or_create_contact(workspace, given["contact"]) if given["contact"] else None,
            agent_url=given.get("agent_url"),
            user=acting_user(request),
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


class Import(CallView):
    """Imports recordings and platforms' exports, and queues their reviews. It answers 400 if none could be read."""

    parser_classes = [MultiPartParser]

    @extend_schema(
        request=serializers.CallImportSerializer,
        responses=dict.fromkeys((200, 201), serializers.CallImportResultSerializer),
    )
    def post(self, request: Request) -> Response:
        given = checked_body(serializers.CallImportSerializer, request)
        files = given.pop("files")
        imported = import_uploads(current_workspace(request), files, ImportOptions(**given), acting_user(request))
        if not imported.calls:
            return Response({"detail": " ".join(imported.problems), **imported.as_json()}, HTTPStatus.BAD_REQUEST)
        return Response(
            imported.as_json(), HTTPStatus.CREATED if any(new for _, new in imported.calls) else HTTPStatus.OK
        )
