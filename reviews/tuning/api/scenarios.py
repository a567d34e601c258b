"""Scenarios and suites, as files."""

from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calls.models import Scenario
from calls.scenarios.files.reading import read_uploads
from calls.scenarios.shipped import install_shipped
from reviews.tuning.suites.exchange import download, export_files, import_files
from voicelab.web.api.checking import StrictSerializer, checked_body, checked_query
from voicelab.web.api.rows import WorkspaceRows
from voicelab.workspaces.access import current_workspace


class ScenarioSerializer(serializers.ModelSerializer[Scenario]):
    class Meta:
        model = Scenario
        fields = ["id", "name", "description"]


class ScenarioImportSerializer(StrictSerializer):
    files = serializers.ListField(
        child=serializers.FileField(), min_length=1, help_text="YAML files and their recordings, or a ZIP file of them."
    )


class ImportedNamesSerializer(serializers.Serializer[Any]):
    scenarios = serializers.ListField(child=serializers.CharField())
    suites = serializers.ListField(child=serializers.CharField())
    replaced = serializers.ListField(child=serializers.CharField())


class ScenarioExportSerializer(StrictSerializer):
    refuses_unknown_fields = False

    scenario = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)
    suite = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)


class Scenarios(WorkspaceRows[Scenario], generics.ListAPIView[Scenario]):
    """Scenarios, by name."""

    queryset = Scenario.objects.all()
    serializer_class = ScenarioSerializer

    def filter_queryset(self, queryset: QuerySet[Scenario]) -> QuerySet[Scenario]:  # type: ignore[override]
        install_shipped(current_workspace(self.request))
        return queryset


class ImportScenarios(APIView):
    """Stores scenario and suite files, all or none. Each replaces the one of its name."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=ScenarioImportSerializer, responses={201: ImportedNamesSerializer})
    def post(self, request: Request) -> Response:
        files = read_uploads((file.name, file) for file in checked_body(ScenarioImportSerializer, request)["files"])
        return Response(asdict(import_files(current_workspace(request), files)), HTTPStatus.CREATED)


class ExportScenarios(APIView):
    """The named scenarios and suites, or else all: one YAML file, or a ZIP file of several with their recordings."""

    @extend_schema(
        parameters=[ScenarioExportSerializer],
        responses={(200, "application/yaml"): OpenApiTypes.ANY, (200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> HttpResponse:
        given = checked_query(ScenarioExportSerializer, request)
        scenarios, suites = (list(filter(None, given.get(key, ()))) for key in ("scenario", "suite"))
        return download(export_files(current_workspace(request), scenarios, suites))
