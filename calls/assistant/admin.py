import asyncio
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.utils.text import Truncator

from calls.assistant.board import store
from calls.assistant.board.reading import describe
from calls.assistant.latency import server_half
from calls.assistant.models import LATEST_TURNS, Conversation, SpeakerCheck, TurnRecord, Upload
from calls.assistant.stages import Stage
from calls.search.finding import SEARCH_HELP, say_if_cut_short, saying
from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.secret_forms import SecretField
from voicelab.web.plots import PlotAxis
from voicelab.workspaces.access import Right, current_workspace, is_platform_staff


class HistoryAdmin(WorkspaceAdmin):
    """What happened is never edited. Each row's page is drawn by one template."""

    class Media:
        css = {"all": ["assistant/records.css"]}

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_add_permission

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return []


@admin.register(Conversation)
class ConversationAdmin(HistoryAdmin):
    when_empty = "Say or type something on the Talk page, and the conversation is kept here."
    list_display = ["__str__", "kind", "contact", "created_at", "active_at"]
    list_filter = ["kind"]
    list_select_related = ["contact", "workspace"]
    search_fields = ["contact__name", "contact__number"]
    ordering = ["-active_at"]
    change_form_before_template = "assistant/conversation.html"  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(first_words=Subquery(TurnRecord.words_in(OuterRef("pk"))[:1]))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Conversation], search_term: str) -> Any:
        """By who spoke, or by what was said."""
        by_contact, _ = super().get_search_results(request, queryset, search_term)
        turns = saying(TurnRecord.objects.filter(workspace=current_workspace(request)), search_term)
        say_if_cut_short(request, turns)
        said_in = list(TurnRecord.objects.filter(pk__in=turns).values_list("conversation", flat=True))
        return (by_contact | queryset.filter(pk__in=said_in) if said_in else by_contact), False

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        conversation = context["original"]
        takes = conversation.uploads.filter(kind=Upload.Kind.TAKE).select_related("archive")
        context |= {
            "title": str(conversation),
            "subtitle": None,
            "turns": conversation.latest_turns,
            "board": describe(store.board_of(conversation.pk, [conversation.workspace_id]), None),
            "takes": takes.order_by("-created_at")[:LATEST_TURNS],
        }
        return super().render_change_form(request, context, *args, **kwargs)


@admin.register(TurnRecord)
class TurnAdmin(HistoryAdmin):
    when_empty = "Say or type something on the Talk page, and each question and answer is kept here."
    list_display = ["said", "lane", "reranker", "first_text", "outcome", "created_at"]
    list_filter = ["lane", "outcome", "from_stranger", "conversation__kind"]
    list_select_related = ["workspace"]
    search_fields = ["text", "reply"]
    search_help_text = SEARCH_HELP
    ordering = ["-id"]
    sortable_by = ["created_at"]
    change_form_before_template = "assistant/turn.html"  # type: ignore[assignment]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[TurnRecord], search_term: str) -> Any:
        if not search_term:
            return queryset, False
        say_if_cut_short(request, turns := saying(queryset, search_term))
        return queryset.filter(pk__in=turns), False

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        turn = context["original"]
        half = server_half({Stage(stage): at_s for stage, at_s in turn.prep["marks"].items()})
        # With room at the end for a last stage so short that its bar is drawn at the least width.
        axis = PlotAxis(0, 1.02 * max(half.entered.values()))
        stages = [
            {
                "name": stage.replace("_", " "),
                "at_ms": half.entered[stage] * 1000,
                "took_ms": took_s * 1000,
                "left": axis.percent(half.entered[stage]),
                "width": axis.percent_long(took_s),
            }
            for stage, took_s in half.stages_s.items()
        ]
        context |= {"title": str(turn), "subtitle": None, "stages": stages}
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description="Said")
    def said(self, turn: TurnRecord) -> str:
        return Truncator(turn.text).chars(70) or "(a photo)"

    @admin.display(description="Reranker")
    def reranker(self, turn: TurnRecord) -> str | None:
        return "Fell back" if turn.prep["fallback_reason"] else turn.prep["reranker"]

    @admin.display(description="First text")
    def first_text(self, turn: TurnRecord) -> str:
        at_s = turn.prep["marks"].get(Stage.WRITING)
        return "not measured" if at_s is None else f"{at_s * 1000:,.0f} ms"


class SpeakerCheckForm(forms.ModelForm[SpeakerCheck]):
    """The key is no model field of this form, so no page or history entry can show it."""

    new_key = SecretField(
        "API key", "Sent as a Bearer token, and never shown again. Left empty, it is kept unless the address changes."
    )

    class Meta:
        model = SpeakerCheck
        fields = ["url", "timeout_s"]

    def save(self, commit: bool = True) -> SpeakerCheck:
        if self.cleaned_data["new_key"] or "url" in self.changed_data:
            self.instance.api_key = self.cleaned_data["new_key"]
        return super().save(commit)


@admin.register(SpeakerCheck)
class SpeakerCheckAdmin(ConnectionAdmin):
    """The Lab posts people's voices to this address from inside its network, so only platform staff may set it."""

    when_empty = "Add a service that recognises voices, to check who is speaking to the assistant."
    form = SpeakerCheckForm
    read_role = Right.USE_SERVERS
    list_display = ["url", "timeout_s"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_platform_staff(request.user)

    has_change_permission = has_delete_permission = has_add_permission

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["url", "timeout_s", *(["new_key"] if is_platform_staff(request.user) else [])]

    def try_row(self, row: SpeakerCheck) -> ConnectionTest:
        return try_speaker(row)


def try_speaker(check: SpeakerCheck) -> ConnectionTest:
    # Deferred: it loads the audio stack.
    from calls.assistant.chat.speaker import try_speaker_check

    problem = asyncio.run(try_speaker_check(check))
    return ConnectionTest(problem is None, problem or "It answered about a silent take.")
