"""Calls held by an agent hosted elsewhere."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from calls.models.agents import MAX_NAME_CHARS, MAX_VERSION_CHARS
from calls.record.events import MOMENT_FIELDS, Event
from reviews.api.serializers import AddressedSerializer, CallSerializer, ListeningSerializer
from reviews.api.views import CallView
from reviews.ingest import external
from reviews.ingest.importing import ImportOptions
from voicelab.audio.limits import MAX_DURATION_S
from voicelab.profiles.controls.platforms import PLATFORM_NAMES
from voicelab.web.api.checking import StrictSerializer, checked_body
from voicelab.web.api.typed import TypedField
from voicelab.web.downloads import ranged_response
from voicelab.workspaces.access import acting_user, current_workspace

RECORDING_TYPES = ("audio/*", "video/*", "application/octet-stream")
SHOWN_UNLESS_IN_CONFLICT = {200: CallSerializer, 409: None}
MOST_EVENTS_A_REQUEST = 1000
MOST_EVENTS_A_CALL = 100_000


class OpenCallSerializer(AddressedSerializer):
    key = serializers.CharField(
        default="", allow_blank=True, max_length=100, help_text="Your id for the call. Opening it twice gives one call."
    )
    agent = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=MAX_NAME_CHARS,
        help_text="Its name, saved if new. The snapshot then holds only what a layer sets, and none of the defaults.",
    )
    version = serializers.CharField(default="", allow_blank=True, max_length=MAX_VERSION_CHARS)
    platform = serializers.ChoiceField(list(PLATFORM_NAMES), default="", allow_blank=True)


class EventField(TypedField):
    def describe(self, direction: str) -> dict[str, Any]:
        """With the latest moment that `external.post_events` takes."""
        schema = super().describe(direction)
        for event in schema["oneOf"]:
            for name in event["properties"].keys() & MOMENT_FIELDS:
                moment = event["properties"][name]
                moment.get("anyOf", [moment])[0]["maximum"] = MAX_DURATION_S
        return schema


class CallEventsSerializer(StrictSerializer):
    first_seq = serializers.IntegerField(
        min_value=0, max_value=MOST_EVENTS_A_CALL, help_text="The number of the first event; the rest follow it."
    )
    events = serializers.ListField(child=EventField(Event), max_length=MOST_EVENTS_A_REQUEST)


class EventsStoredSerializer(serializers.Serializer[Any]):
    next_seq = serializers.IntegerField()


class CallRecordingSerializer(ListeningSerializer):
    file = serializers.FileField(help_text="Two channels or, with voice_file, the caller's track.")
    voice_file = serializers.FileField(required=False)


class FinishCallSerializer(StrictSerializer):
    failure = serializers.CharField(
        default="", allow_blank=True, max_length=2000, help_text="Why it failed, if it did."
    )


class Open(CallView):
    """For an agent hosted elsewhere: opens a call, and returns the snapshot that it is to start from."""

    @extend_schema(request=OpenCallSerializer, responses=dict.fromkeys((200, 201), CallSerializer))
    def post(self, request: Request) -> Response:
        given = checked_body(OpenCallSerializer, request)
        call, created = external.open_external_call(current_workspace(request), user=acting_user(request), **given)
        return self.show(call, HTTPStatus.CREATED if created else HTTPStatus.OK)


class Events(CallView):
    """Stores numbered events. Repeating them changes nothing; reusing a number for another event answers 409."""

    @extend_schema(request=CallEventsSerializer, responses={200: EventsStoredSerializer, 409: None})
    def post(self, request: Request, pk: UUID) -> Response:
        call, given = self.get_object(), checked_body(CallEventsSerializer, request)
        external.post_events(call, **given)
        return Response({"next_seq": given["first_seq"] + len(given["events"])})


class RecordingView(CallView):
    """GET gives the audio, with the caller on the left. POST ends an opened call with it, and queues the review."""

    parser_classes = [MultiPartParser]

    @extend_schema(
        parameters=[OpenApiParameter("Range", location="header", description="One range of bytes.")],
        responses={
            **{(status, kind): OpenApiTypes.BINARY for status in (200, 206) for kind in RECORDING_TYPES},
            416: OpenApiResponse(description="The range is outside the recording."),
        },
    )
    def get(self, request: Request, pk: UUID) -> HttpResponseBase:
        call = self.get_object()
        if not call.recording:
            raise Http404("This call has no recording.")
        return ranged_response(request, call.recording)

    @extend_schema(request=CallRecordingSerializer, responses=SHOWN_UNLESS_IN_CONFLICT)
    def post(self, request: Request, pk: UUID) -> Response:
        call, given = self.get_object(), checked_body(CallRecordingSerializer, request)
        files = [given.pop(name) for name in ("file", "voice_file") if name in given]
        external.post_recording(call, files, ImportOptions(**given))
        return self.show(call)


class Finish(CallView):
    """Ends an opened call that has no recording. Its words are reviewed, but nothing is measured."""

    @extend_schema(request=FinishCallSerializer, responses=SHOWN_UNLESS_IN_CONFLICT)
    def post(self, request: Request, pk: UUID) -> Response:
        call = self.get_object()
        external.finish_without_recording(call, **checked_body(FinishCallSerializer, request))
        return self.show(call)
