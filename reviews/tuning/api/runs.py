"""Starting runs of calls, and following them."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calls.agents.api import AgentField
from calls.scenarios.files.shapes import MOST_REPEATS, Thresholds
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs import running, starting
from reviews.tuning.runs.experiment import ExperimentResult
from reviews.tuning.runs.suite import SuiteResult
from reviews.tuning.runs.tune import TuneResult
from voicelab.directory.models import Line
from voicelab.directory.numbers import normalise_loosely
from voicelab.profiles.models import Draft
from voicelab.web.api.checking import StrictSerializer, checked_body
from voicelab.web.api.fields import NumberField, OwnRow, SettingsField
from voicelab.web.api.rows import WorkspaceRows
from voicelab.web.api.typed import TypedField
from voicelab.workspaces.access import acting_user, current_workspace


class LineSerializer(StrictSerializer):
    line = NumberField("A line's number.", required=False)

    def validate_line(self, number: str) -> Line:
        workspace = current_workspace(self.context["request"])
        found = Line.objects.filter(workspace=workspace, number=normalise_loosely(number, workspace.region)).first()
        if found is None:
            raise serializers.ValidationError("The workspace has no such line.")
        return found


class MeasureSerializer(StrictSerializer):
    max_cost = serializers.FloatField(required=False, min_value=0, help_text="Dollars; only a paid engine needs any.")


class TuneSerializer(LineSerializer, MeasureSerializer):
    draft = OwnRow(Draft, required=False)
    set = SettingsField(source="settings", required=False)
    agent = AgentField(required=False)
    scenarios = serializers.ListField(child=serializers.CharField(), required=False, max_length=30)
    max_calls = serializers.IntegerField(required=False, min_value=1, max_value=starting.MOST_TUNING_CALLS)


class ExperimentSerializer(LineSerializer, MeasureSerializer):
    drafts = serializers.ListField(child=OwnRow(Draft), required=False, min_length=1, max_length=starting.MOST_ARMS)
    agents = serializers.ListField(
        child=AgentField(),
        required=False,
        max_length=starting.MOST_ARMS,
        help_text="One, whose drafts they are, or several to compare.",
    )
    set = SettingsField(source="settings", required=False, help_text="One more side.")
    against_live = serializers.BooleanField(required=False)
    scenarios = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    calls_a_side = serializers.IntegerField(required=False, min_value=2, max_value=starting.MOST_CALLS_A_SIDE)


class SuiteRunSerializer(MeasureSerializer):
    suite = serializers.CharField(required=False, help_text="A stored suite's name.")
    scenarios = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    agent = AgentField(required=False)
    repeat = serializers.IntegerField(required=False, min_value=1, max_value=MOST_REPEATS)
    thresholds = TypedField(Thresholds, required=False)
    set = SettingsField(source="settings", required=False)

    def validate_suite(self, name: str) -> Suite:
        return starting.find_suite(current_workspace(self.context["request"]), name)

    def validate_thresholds(self, thresholds: Thresholds) -> dict[str, Any]:
        return thresholds.model_dump(exclude_unset=True)


class RunSummarySerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields = ["id", "kind", "name", "status", "reason", "draft", "created_at"]


class RunSerializer(RunSummarySerializer):
    calls = serializers.SerializerMethodField()
    most_calls = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField(help_text="What its finished calls show; the shape depends on `kind`.")

    class Meta(RunSummarySerializer.Meta):
        fields = [*RunSummarySerializer.Meta.fields, "calls", "most_calls", "result"]

    def get_calls(self, run: Run) -> list[UUID]:
        return list(run.steps.exclude(call=None).values_list("call", flat=True))

    def get_most_calls(self, run: Run) -> int:
        return running.plan_of(run).most_calls

    @extend_schema_field(TypedField(TuneResult | ExperimentResult | SuiteResult | None))
    def get_result(self, run: Run) -> dict[str, Any] | None:
        # Looking at an experiment until it happens to show a winner would make that verdict unsound.
        is_early = (run.kind, run.status) == (Run.Kind.EXPERIMENT, Run.Status.RUNNING)
        result = None if is_early else running.result_of(run)
        return result.model_dump(mode="json") if result else None


def _starter(serializer: type[serializers.Serializer[Any]], start: Any, description: str) -> Any:
    class Start(APIView):
        @extend_schema(request=serializer, responses={201: RunSerializer}, description=description)
        def post(self, request: Request) -> Response:
            arguments = checked_body(serializer, request)
            run = start(current_workspace(request), user=acting_user(request), **arguments)
            return Response(RunSerializer(run).data, HTTPStatus.CREATED)

    return Start.as_view()


start_tuning = _starter(TuneSerializer, starting.start_tuning, "Tunes a new draft. Nothing is applied.")
start_experiment = _starter(ExperimentSerializer, starting.start_experiment, "Calls drafts in turn and compares them.")
start_suite = _starter(SuiteRunSerializer, starting.start_suite, "Calls scenarios and holds them to thresholds.")
start_measuring = _starter(MeasureSerializer, starting.start_measuring, "Calls at several lengths of instructions.")


class RunView(WorkspaceRows[Run]):
    queryset = Run.objects.all()
    serializer_class: type[serializers.BaseSerializer[Run]] = RunSerializer


class Runs(RunView, generics.ListAPIView[Run]):
    """Runs, newest first."""

    serializer_class = RunSummarySerializer


class OneRun(RunView, generics.RetrieveAPIView[Run]):
    """A run's progress, and what its finished calls show."""


class Cancel(RunView):
    """Stops a run. Its finished calls are kept."""

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        running.cancel(run := self.get_object())
        return Response(RunSerializer(run).data)


class Junit(RunView):
    """A suite's result as JUnit XML."""

    @extend_schema(responses={(200, "application/xml"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> HttpResponse:
        result = running.result_of(run := self.get_object())
        if not isinstance(result, SuiteResult):
            raise Http404("Only a suite's run has a JUnit report.")
        return HttpResponse(result.junit_xml(run.name), content_type="application/xml")
