from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from rerank.compare.outcome import Query
from rerank.compare.report import ComparisonReport, report_of
from rerank.compare.running import MAX_SUPPLIED_QUERIES, start_comparison
from rerank.models import MAX_CHUNK_CHARS, MAX_QUERY_CHARS, Comparison
from rerank.retrieval.picks import effective_picks
from voicelab.web.api.checking import StrictSerializer, checked_body
from voicelab.web.api.rows import WorkspaceRows
from voicelab.workspaces.access import current_workspace


class ComparisonQuerySerializer(StrictSerializer):
    text = serializers.CharField(max_length=MAX_QUERY_CHARS)
    labels = serializers.ListField(
        child=serializers.CharField(max_length=MAX_CHUNK_CHARS),
        required=False,
        max_length=20,
        help_text="The titles of the facts that answer it, or phrases in them.",
    )


class NewComparisonSerializer(StrictSerializer):
    queries = serializers.ListField(
        child=ComparisonQuerySerializer(),
        required=False,
        max_length=MAX_SUPPLIED_QUERIES,
        help_text="Leave out to use the most recent real queries.",
    )


class ComparisonSerializer(serializers.Serializer[Comparison]):
    id = serializers.IntegerField()
    status = serializers.ChoiceField(Comparison.Status.values)
    steps_done = serializers.IntegerField()
    steps = serializers.IntegerField()
    failure = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()


class ReportedComparisonSerializer(ComparisonSerializer):
    report = serializers.SerializerMethodField(allow_null=True, help_text="Null until it is done.")

    @extend_schema_field(ComparisonReport)  # type: ignore[arg-type]  # Pydantic models are supported, though not in the stubs.
    def get_report(self, comparison: Comparison) -> dict[str, Any] | None:
        if comparison.outcome is None:
            return None
        return report_of(comparison, effective_picks(comparison.workspace_id).written).model_dump(mode="json")


class ComparisonViewSet(WorkspaceRows[Comparison], viewsets.ReadOnlyModelViewSet[Comparison]):
    """What each listed reranker costs and keeps. The last ten comparisons are kept."""

    queryset = Comparison.objects.defer("outcome", "supplied")
    pagination_class = None

    def get_serializer_class(self) -> type[ComparisonSerializer]:
        return ComparisonSerializer if self.action == "list" else ReportedComparisonSerializer

    @extend_schema(request=NewComparisonSerializer, responses={202: ReportedComparisonSerializer})
    def create(self, request: Request) -> Response:
        """Start a comparison, which a task runs."""
        given = checked_body(NewComparisonSerializer, request)
        queries = [Query.model_validate(query) for query in given.get("queries", ())]
        comparison = start_comparison(current_workspace(request).pk, queries)
        return Response(ReportedComparisonSerializer(comparison).data, status.HTTP_202_ACCEPTED)
