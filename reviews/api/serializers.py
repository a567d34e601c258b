from typing import Any

import pydantic
from rest_framework import serializers

from calls.events import EVENT, Event
from calls.models import Call
from calls.scenarios import DEFAULT_SCENARIO
from calls.snapshot import Snapshot
from reviews.api import schema  # noqa: F401 (registers the description of TypedField)
from reviews.importing import ImportOptions
from reviews.platforms import PLATFORM_NAMES
from reviews.report import Report
from reviews.services import latest_report
from reviews.timeline import OverlapKind
from voicelab.profiles.api.serializers import SettingsField, StrictSerializer

MOST_EVENTS_A_REQUEST = 1000
MOST_EVENTS_A_CALL = 100_000


class TypedField(serializers.JSONField):
    """JSON whose shape is a pydantic type."""

    def __init__(self, kind: Any, **kwargs: Any) -> None:
        self.kind = kind
        super().__init__(**kwargs)


class CallSummarySerializer(serializers.ModelSerializer[Call]):
    source = serializers.CharField(help_text=", ".join(Call.Source.values))  # type: ignore[assignment]
    status = serializers.CharField(
        source="shown_status", help_text=f"{', '.join(Call.Status.values)}. A call is done only once it has a review."
    )
    url = serializers.CharField(source="get_absolute_url", help_text="The call's page, as a path.")
    score = serializers.IntegerField(allow_null=True)
    raw_score = serializers.IntegerField(allow_null=True)
    median_wait_s = serializers.FloatField(allow_null=True)

    class Meta:
        model = Call
        fields = [
            *("id", "status", "label", "source", "is_test", "failure", "duration_s", "created_at", "ended_at", "url"),
            *("score", "raw_score", "median_wait_s", "likely_cost"),
        ]


class CallSerializer(CallSummarySerializer):
    snapshot = TypedField(Snapshot)
    review = TypedField(Report, allow_null=True, help_text="Null until the call has ended and been reviewed.")

    class Meta(CallSummarySerializer.Meta):
        fields = [*CallSummarySerializer.Meta.fields, "snapshot", "review"]

    def to_representation(self, instance: Call) -> dict[str, Any]:
        report = None if instance.is_open else latest_report(instance.pk)
        awaits_review = instance.status == Call.Status.DONE and report is None
        vars(instance).update(
            shown_status=Call.Status.RUNNING.value if awaits_review else instance.status,
            review=report and report.model_dump(mode="json"),
            score=report and report.score,
            raw_score=report and report.raw_score,
            median_wait_s=report and report.summary.median_wait_s,
        )
        return super().to_representation(instance)


class CallFilterSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Call.Status.choices, required=False)
    source = serializers.ChoiceField(Call.Source.choices, required=False)  # type: ignore[assignment]


class AddressedSerializer(StrictSerializer):
    # Every field is optional, so a misspelt one would otherwise give a call under the wrong settings.
    label = serializers.CharField(default="", allow_blank=True, max_length=255)  # type: ignore[assignment]
    purpose = serializers.CharField(default="", allow_blank=True, max_length=40)
    line = serializers.CharField(default="", allow_blank=True, max_length=40, help_text="A number, created if new.")
    contact = serializers.CharField(default="", allow_blank=True, max_length=40, help_text="A number, created if new.")


class PlaceCallSerializer(AddressedSerializer):
    scenario = serializers.CharField(default=DEFAULT_SCENARIO, max_length=80)
    set = SettingsField(default=dict, help_text="Settings for this call only.")
    draft = serializers.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    agent_url = serializers.CharField(
        required=False, max_length=500, help_text="An agent that speaks Twilio Media Streams. Platform staff only."
    )


class OpenCallSerializer(AddressedSerializer):
    key = serializers.CharField(
        default="", allow_blank=True, max_length=100, help_text="Your id for the call. Opening it twice gives one call."
    )


class CallEventsSerializer(serializers.Serializer[Any]):
    first_seq = serializers.IntegerField(
        min_value=0, max_value=MOST_EVENTS_A_CALL, help_text="The number of the first event; the rest follow it."
    )
    events = serializers.ListField(child=TypedField(Event), max_length=MOST_EVENTS_A_REQUEST)

    def validate_events(self, bodies: list[Any]) -> list[Event]:
        events = []
        for index, body in enumerate(bodies):
            try:
                events.append(EVENT.validate_python(body))
            except pydantic.ValidationError as error:
                fault = error.errors()[0]
                place = ".".join(map(str, (index, *fault["loc"][1:])))
                raise serializers.ValidationError(f"events.{place}: {fault['msg']}") from error
        return events


class EventsStoredSerializer(serializers.Serializer[Any]):
    next_seq = serializers.IntegerField()


class ListeningSerializer(serializers.Serializer[Any]):
    caller_channel = serializers.ChoiceField(["left", "right"], default="left")
    timing_only = serializers.BooleanField(default=False, help_text="Skip transcription and judge by sound alone.")

    def options(self) -> ImportOptions:
        given = self.validated_data
        return ImportOptions(given["caller_channel"], given["timing_only"], given.get("platform"))


class CallRecordingSerializer(ListeningSerializer):
    file = serializers.FileField(help_text="Two channels or, with voice_file, the caller's track.")
    voice_file = serializers.FileField(required=False)


class CallImportSerializer(ListeningSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    platform = serializers.ChoiceField(list(PLATFORM_NAMES), required=False, help_text="Give advice in its terms.")


class ImportedCallSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    label = serializers.CharField()  # type: ignore[assignment]
    url = serializers.CharField()
    created = serializers.BooleanField(help_text="False if these files had been imported before.")


class CallImportResultSerializer(serializers.Serializer[Any]):
    calls = ImportedCallSerializer(many=True)
    problems = serializers.ListField(child=serializers.CharField(), help_text="Each names a file and the cause.")


class FinishCallSerializer(serializers.Serializer[Any]):
    failure = serializers.CharField(
        default="", allow_blank=True, max_length=2000, help_text="Why it failed, if it did."
    )


class RelabelSerializer(serializers.Serializer[Any]):
    at_s = serializers.FloatField(help_text="As in the review's interruptions or backchannels.")
    kind = TypedField(OverlapKind, allow_null=True, help_text="Null withdraws an earlier label.")

    def validate_kind(self, kind: Any) -> OverlapKind | None:
        if kind is not None and kind not in list(OverlapKind):
            raise serializers.ValidationError(f"Must be one of {', '.join(OverlapKind)}, or null.")
        return None if kind is None else OverlapKind(kind)
