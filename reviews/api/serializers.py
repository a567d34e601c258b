from collections.abc import Mapping
from typing import Any, get_args

from django.conf import settings
from rest_framework import serializers

from calls.agents.api import AgentField
from calls.models import Call
from calls.record.snapshot import Snapshot
from calls.scenarios.shipped import DEFAULT_SCENARIO
from calls.search.finding import MOST_FOUND, SEARCH_HELP
from calls.session.dialling import place_in_line
from reviews.ingest.importing import Addition
from reviews.lifecycle.writing import latest_report
from reviews.listening import CallerChannel
from reviews.report import Report, Verdict
from reviews.timeline import OverlapKind
from voicelab.profiles.controls.platforms import PLATFORM_NAMES
from voicelab.profiles.models import Draft
from voicelab.web.api.checking import StrictSerializer
from voicelab.web.api.fields import NumberField, OwnRow, PurposeField, SettingsField
from voicelab.web.api.typed import TypedField

FIGURES = ("verdict", "score", "raw_score", "median_wait_s")
SIDES_HELP = "Where the caller is in the file that was given. In one mixed track, they speak first or second."


def attach_figures(call: Call, figures: Mapping[str, Any] | None) -> None:
    """Gives a call what `CallSummarySerializer` shows of its review. `figures` is None if it has no review."""
    awaits_review = call.status == Call.Status.DONE and figures is None
    shown_status = Call.Status.RUNNING.value if awaits_review else call.status
    vars(call).update(figures or dict.fromkeys(FIGURES), shown_status=shown_status)


class CallSummarySerializer(serializers.ModelSerializer[Call]):
    status = serializers.ChoiceField(
        Call.Status.values, source="shown_status", help_text="A call is done only once it has a review."
    )
    url = serializers.CharField(source="get_absolute_url", help_text="The call's page, as a path.")
    verdict = serializers.ChoiceField([each.value for each in Verdict], allow_null=True)
    agent = serializers.CharField(source="agent.name", allow_null=True, help_text="A saved agent's name.")
    score = serializers.IntegerField(allow_null=True)
    raw_score = serializers.IntegerField(allow_null=True)
    median_wait_s = serializers.FloatField(allow_null=True)

    class Meta:
        model = Call
        fields = [
            *("id", "status", "label", "source", "is_test", "failure", "duration_s", "started_at", "created_at"),
            *("ended_at", "url", *FIGURES, "likely_cost", "agent", "agent_version"),
        ]


class CallSerializer(CallSummarySerializer):
    snapshot = TypedField(Snapshot)
    review = TypedField(Report, allow_null=True, help_text="Null until the call has ended and been reviewed.")
    place_in_line = serializers.IntegerField(allow_null=True, help_text="1 is dialled next. Null unless it is queued.")

    class Meta(CallSummarySerializer.Meta):
        fields = [*CallSummarySerializer.Meta.fields, "place_in_line", "snapshot", "review"]

    def to_representation(self, instance: Call) -> dict[str, Any]:
        report = None if instance.is_open else latest_report(instance.pk)
        figures = (report.verdict, report.score, report.raw_score, report.summary.median_wait_s) if report else None
        attach_figures(instance, dict(zip(FIGURES, figures, strict=True)) if figures else None)
        vars(instance).update(place_in_line=place_in_line(instance), review=report and report.model_dump(mode="json"))
        return super().to_representation(instance)


class CallFilterSerializer(serializers.Serializer[Any]):
    q = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text=f"{SEARCH_HELP} Finds the {MOST_FOUND} stored last, and sets `is_cut_short` if it stopped there.",
    )
    agent = serializers.CharField(required=False, allow_blank=True, help_text="A saved agent's name.")
    status = serializers.ChoiceField(Call.Status.choices, required=False)
    source = serializers.ChoiceField(Call.Source.choices, required=False)  # type: ignore[assignment]


class AddressedSerializer(StrictSerializer):
    label = serializers.CharField(default="", allow_blank=True, max_length=255)  # type: ignore[assignment]
    purpose = PurposeField(default="")
    line = NumberField("A number, created if new.", default="", allow_blank=True)
    contact = NumberField("A number, created if new.", default="", allow_blank=True)


class PlaceCallSerializer(AddressedSerializer):
    scenario = serializers.CharField(default=DEFAULT_SCENARIO, max_length=80)
    set = SettingsField(default=dict, help_text="Settings for this call only.")
    draft = OwnRow(Draft, required=False)
    agent = AgentField(required=False)
    agent_url = serializers.CharField(
        required=False, max_length=500, help_text="An address that is not saved. Only for platform staff, signed in."
    )


class SidesSerializer(StrictSerializer):
    caller_channel = serializers.ChoiceField(get_args(CallerChannel), help_text=SIDES_HELP)


class ListeningSerializer(StrictSerializer):
    caller_channel = serializers.ChoiceField(get_args(CallerChannel), default="auto", help_text=SIDES_HELP)
    timing_only = serializers.BooleanField(default=False, help_text="Skip transcription and judge by sound alone.")


class CallImportSerializer(ListeningSerializer):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        max_length=settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    )
    paths = serializers.ListField(
        child=serializers.CharField(max_length=1000),
        default=list,
        help_text="For each file in turn, its name with its folders. Only files of one folder are joined by name.",
    )
    platform = serializers.ChoiceField(list(PLATFORM_NAMES), required=False, help_text="Give advice in its terms.")


class ImportedCallSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    label = serializers.CharField()  # type: ignore[assignment]
    url = serializers.CharField()
    created = serializers.BooleanField(help_text="False if some of this call had been imported before.")
    changes = serializers.ListField(child=TypedField(Addition), help_text="What was then done to it, if anything.")


class CallImportResultSerializer(serializers.Serializer[Any]):
    calls = ImportedCallSerializer(many=True)
    problems = serializers.ListField(child=serializers.CharField(), help_text="Each names a file and the cause.")


class RelabelSerializer(StrictSerializer):
    at_s = serializers.FloatField(help_text="As in the review's interruptions or backchannels.")
    kind = TypedField(OverlapKind, allow_null=True, help_text="Null withdraws an earlier label.")
