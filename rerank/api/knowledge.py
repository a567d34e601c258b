from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from rerank.knowledge.importing import import_file
from rerank.knowledge.writing import remember, save_chunk
from rerank.models import MAX_CHUNK_CHARS, MAX_TITLE_CHARS, Chunk, Document, Fact, Memory
from voicelab.directory.finding import get_or_create_contact
from voicelab.directory.numbers import normalise_loosely
from voicelab.files.text import read_to_limit
from voicelab.web.api.checking import StrictSerializer, checked_body, checked_query
from voicelab.web.api.fields import NumberField
from voicelab.web.api.rows import WorkspaceRows
from voicelab.workspaces.access import current_workspace

NO_PUT = ["get", "post", "patch", "delete", "head", "options"]


class ChunkSerializer(StrictSerializer):
    id = serializers.IntegerField(read_only=True)
    text = serializers.CharField(max_length=MAX_CHUNK_CHARS)
    embedded = serializers.SerializerMethodField(help_text="Whether the task has stored its vector yet.")
    created_at = serializers.DateTimeField(read_only=True)

    def get_embedded(self, chunk: Chunk) -> bool:
        return chunk.vector is not None


class FactSerializer(ChunkSerializer):
    title = serializers.CharField(max_length=MAX_TITLE_CHARS, allow_blank=True, required=False)
    pinned = serializers.BooleanField(required=False, help_text="Also goes into the instructions of every call.")
    file = serializers.IntegerField(source="document_id", read_only=True, allow_null=True)

    def create(self, validated_data: dict[str, Any]) -> Fact:
        return save_chunk(Fact(workspace=current_workspace(self.context["request"]), **validated_data))

    def update(self, instance: Fact, validated_data: dict[str, Any]) -> Fact:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        return save_chunk(instance)


class MemorySerializer(ChunkSerializer):
    contact = NumberField("A number; created if new.", source="contact.number")

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Memory:
        workspace = current_workspace(self.context["request"])
        contact = get_or_create_contact(workspace, validated_data["contact"]["number"])
        return remember(workspace, contact, validated_data["text"])

    @transaction.atomic
    def update(self, instance: Memory, validated_data: dict[str, Any]) -> Memory:
        if "contact" in validated_data:
            instance.contact = get_or_create_contact(instance.workspace, validated_data["contact"]["number"])
        instance.text = validated_data.get("text", instance.text)
        return save_chunk(instance)


class DocumentSerializer(serializers.Serializer[Document]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    uploaded_at = serializers.DateTimeField()
    facts = serializers.IntegerField(source="facts_held")


class UploadSerializer(StrictSerializer):
    file = serializers.FileField(help_text="Text, Markdown, CSV or TSV.")
    replace = serializers.BooleanField(default=False, help_text="Remove facts that an earlier copy had and this lacks.")


class ImportedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="document.pk")
    name = serializers.CharField(source="document.name")
    added = serializers.IntegerField()
    kept = serializers.IntegerField()
    removed = serializers.IntegerField()


class SearchSerializer(serializers.Serializer[Any]):
    search = serializers.CharField(required=False, allow_blank=True, help_text="Only facts that contain these letters.")


class ContactFilterSerializer(serializers.Serializer[Any]):
    contact = NumberField("Only this number's.", required=False, allow_blank=True)


@extend_schema_view(list=extend_schema(parameters=[SearchSerializer]))
class FactViewSet(WorkspaceRows[Fact], viewsets.ModelViewSet[Fact]):
    """What the agent knows. A fact can be found from the next turn on."""

    queryset = Fact.objects.order_by("-id")
    serializer_class = FactSerializer
    http_method_names = NO_PUT

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        search = checked_query(SearchSerializer, self.request).get("search")
        return queryset.filter(Q(text__icontains=search) | Q(title__icontains=search)) if search else queryset


@extend_schema_view(list=extend_schema(parameters=[ContactFilterSerializer]))
class MemoryViewSet(WorkspaceRows[Memory], viewsets.ModelViewSet[Memory]):
    """What the agent remembers of one contact. It reaches that contact's turns and no others."""

    queryset = Memory.objects.select_related("contact").order_by("-id")
    serializer_class = MemorySerializer
    http_method_names = NO_PUT

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if number := checked_query(ContactFilterSerializer, self.request).get("contact"):
            return queryset.filter(contact__number=normalise_loosely(number, current_workspace(self.request).region))
        return queryset


class DocumentViewSet(WorkspaceRows[Document], mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Document]):
    """Imported files. Deleting one deletes its facts."""

    queryset = Document.objects.annotate(facts_held=Count("facts")).order_by("-id")
    serializer_class = DocumentSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadSerializer, responses={201: ImportedSerializer})
    def create(self, request: Request) -> Response:
        """Cut a file into facts. Nothing is stored unless all of it can be read."""
        given = checked_body(UploadSerializer, request)
        upload, replace = given["file"], given["replace"]
        imported = import_file(current_workspace(request).pk, upload.name, read_to_limit(upload), replace=replace)
        return Response(ImportedSerializer(imported).data, status.HTTP_201_CREATED)
