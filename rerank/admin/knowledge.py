from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from rerank.knowledge.embedding import count_pending
from rerank.knowledge.writing import save_chunk
from rerank.models import Chunk, Document, Fact, Memory
from voicelab.directory.models import Contact
from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.web.panels import register_panel
from voicelab.workspaces.access import current_workspace

PANEL_MEMORIES = 10


class ChunkAdmin(WorkspaceAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = (
            super().get_queryset(request).defer("vector").annotate(is_embedded=Q(vector__isnull=False))
        )
        return rows

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        save_chunk(obj)

    @admin.display(description="Text")
    def excerpt(self, chunk: Chunk) -> str:
        return Truncator(chunk.text).chars(160)

    @admin.display(boolean=True, description="Searchable")
    def embedded(self, chunk: Any) -> bool:
        return bool(chunk.is_embedded)


@admin.register(Fact)
class FactAdmin(ChunkAdmin):
    when_empty = "Facts are what answers are drawn from. Add one, or upload a file."
    fields = ["title", "text", "pinned", "document"]
    readonly_fields = ["document"]
    list_display = ["excerpt", "title", "document", "pin", "embedded"]
    list_filter = ["pinned", "document"]
    list_select_related = ["document", "workspace"]
    search_fields = ["title", "text"]
    list_before_template: Any = "rerank/admin/knowledge_bar.html"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        pending = count_pending(current_workspace(request).pk)
        context: dict[str, Any] = {**(extra_context or {}), "pending": pending}
        return super().changelist_view(request, context)

    @admin.display(description="Pinned", ordering="pinned")
    def pin(self, fact: Fact) -> str:
        return "Yes" if fact.pinned else "No"


@admin.register(Memory)
class MemoryAdmin(ChunkAdmin):
    when_empty = "A memory is something known about one contact. Add one, or ask the assistant to remember it."
    fields = ["contact", "text"]
    autocomplete_fields = ["contact"]
    list_display = ["excerpt", "contact", "created_at", "embedded"]
    list_select_related = ["contact", "workspace"]
    search_fields = ["text", "contact__name", "contact__number"]

    # The admin's history would keep a memory's words after it, or its contact, is deleted.
    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return None

    log_change = log_addition

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        return []


@admin.register(Document)
class DocumentAdmin(WorkspaceAdmin):
    when_empty = "Upload a file, and it is split into facts."
    fields = ["name", "uploaded_at", "fact_count"]
    readonly_fields = ["name", "uploaded_at", "fact_count"]
    list_display = ["name", "uploaded_at", "fact_count"]
    search_fields = ["name"]
    ordering = ["name", "pk"]
    list_before_template: Any = "rerank/admin/knowledge_bar.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request).annotate(facts_held=Count("facts"))
        return rows

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        context: dict[str, Any] = {**(extra_context or {}), "lists_files": True}
        return super().changelist_view(request, context)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="Facts")
    def fact_count(self, document: Any) -> str:
        facts_url = reverse("admin:rerank_fact_changelist", query={"document__id__exact": document.pk})
        return format_html('<a class="lab-link" href="{}">{}</a>', facts_url, f"{document.facts_held:,}")


def memories_panel(request: HttpRequest, contact: Contact) -> str:
    memories = Memory.objects.filter(contact=contact).defer("vector").order_by("-id")
    context = {
        "contact": contact,
        "memories": memories[:PANEL_MEMORIES],
        "count": memories.count(),
    }
    return render_to_string("rerank/admin/memories_panel.html", context, request)


register_panel(Contact, memories_panel)
