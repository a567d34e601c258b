from http import HTTPStatus
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Case, CharField, Exists, F, OuterRef, QuerySet, Subquery, Value, When
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from calls.dialling import hang_up, place_test_call
from calls.downloads import ranged_response
from calls.models import Call
from reviews import external
from reviews.api import serializers
from reviews.importing import import_uploads
from reviews.models import Review
from reviews.services import relabel_overlap
from voicelab.profiles.access import acting_user, current_workspace, is_platform_staff
from voicelab.profiles.api.paging import Paging
from voicelab.profiles.directory import get_or_create_contact, get_or_create_line
from voicelab.profiles.models import Draft

SerializerT = TypeVar("SerializerT", bound=BaseSerializer[Any])


def _checked(serializer: type[SerializerT], data: Any) -> SerializerT:
    checked = serializer(data=data)
    checked.is_valid(raise_exception=True)
    return checked


class CallView(generics.GenericAPIView[Call]):
    queryset = Call.objects.all()
    serializer_class: type[BaseSerializer[Call]] = serializers.CallSerializer

    def get_queryset(self) -> QuerySet[Call]:
        return super().get_queryset().filter(workspace=current_workspace(self.request))

    def show(self, call: Call, status: int = HTTPStatus.OK) -> Response:
        return Response(serializers.CallSerializer(call).data, status)


@extend_schema_view(get=extend_schema(parameters=[serializers.CallFilterSerializer]))
class Calls(CallView, generics.ListAPIView[Call]):
    """GET lists calls, newest first. POST places a test call with a scripted caller."""

    serializer_class = serializers.CallSummarySerializer
    pagination_class = Paging

    def get_queryset(self) -> QuerySet[Call]:
        review = Review.objects.current().filter(call=OuterRef("pk")).order_by()
        figures = {name: Subquery(review.values(name)) for name in ("score", "raw_score", "median_wait_s")}
        wanted = _checked(serializers.CallFilterSerializer, self.request.query_params).validated_data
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
        workspace, given = (
            current_workspace(request),
            _checked(serializers.PlaceCallSerializer, request.data).validated_data,
        )
        if "agent_url" in given and not is_platform_staff(request.user):
            raise PermissionDenied("Only platform staff, signed in or on the command line, may call an address.")
        call = place_test_call(
            workspace,
            scenario=given["scenario"],
            overrides=given["set"],
            draft=get_object_or_404(Draft, workspace=workspace, pk=given["draft"]) if "draft" in given else None,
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
        relabel_overlap(call, **_checked(serializers.RelabelSerializer, request.data).validated_data)
        return self.show(call)


class Import(CallView):
    """Imports recordings and platforms' exports, and queues their reviews. It answers 400 if none could be read."""

    parser_classes = [MultiPartParser]

    @extend_schema(
        request=serializers.CallImportSerializer,
        responses=dict.fromkeys((200, 201), serializers.CallImportResultSerializer),
    )
    def post(self, request: Request) -> Response:
        given = _checked(serializers.CallImportSerializer, request.data)
        files = given.validated_data["files"]
        imported = import_uploads(current_workspace(request), files, given.options(), acting_user(request))
        if not imported.calls:
            return Response({"detail": " ".join(imported.problems), **imported.as_json()}, HTTPStatus.BAD_REQUEST)
        return Response(
            imported.as_json(), HTTPStatus.CREATED if any(new for _, new in imported.calls) else HTTPStatus.OK
        )


class Open(CallView):
    """For an agent hosted elsewhere: opens a call, and returns the snapshot that it is to start from."""

    @extend_schema(
        request=serializers.OpenCallSerializer, responses=dict.fromkeys((200, 201), serializers.CallSerializer)
    )
    def post(self, request: Request) -> Response:
        given = _checked(serializers.OpenCallSerializer, request.data).validated_data
        call, created = external.open_external_call(current_workspace(request), **given)
        return self.show(call, HTTPStatus.CREATED if created else HTTPStatus.OK)


class Events(CallView):
    """Stores numbered events. Repeating them changes nothing; reusing a number for another event answers 409."""

    @extend_schema(request=serializers.CallEventsSerializer, responses=serializers.EventsStoredSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        call, given = self.get_object(), _checked(serializers.CallEventsSerializer, request.data).validated_data
        external.post_events(call, **given)
        return Response({"next_seq": given["first_seq"] + len(given["events"])})


class Recording(CallView):
    """GET gives the audio, with the caller on the left. POST ends an opened call with it, and queues the review."""

    parser_classes = [MultiPartParser]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # A player asks for audio, which is no reason to refuse it.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(status, "audio/*"): OpenApiTypes.BINARY for status in (200, 206)})
    def get(self, request: Request, pk: UUID) -> HttpResponseBase:
        call = self.get_object()
        if not call.recording:
            raise Http404("This call has no recording.")
        return ranged_response(request, call.recording)

    @extend_schema(request=serializers.CallRecordingSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        call, given = self.get_object(), _checked(serializers.CallRecordingSerializer, request.data)
        files = [given.validated_data[name] for name in ("file", "voice_file") if name in given.validated_data]
        external.post_recording(call, files, given.options())
        return self.show(call)


class Finish(CallView):
    """Ends an opened call that has no recording. Its words are reviewed, but nothing is measured."""

    @extend_schema(request=serializers.FinishCallSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        call = self.get_object()
        external.finish_without_recording(
            call, **_checked(serializers.FinishCallSerializer, request.data).validated_data
        )
        return self.show(call)
