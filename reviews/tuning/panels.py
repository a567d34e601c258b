"""What tuning adds to the pages of reviews, drafts and profiles."""

from urllib.parse import urlencode

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse

from calls.vendors.models import VendorAccount
from reviews.models import Review
from reviews.tuning.prompt_prices import remembered_prices
from reviews.tuning.what_if import prediction_for
from voicelab.directory.models import Line
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.briefs.brief import Brief
from voicelab.profiles.controls import EngineKind
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Draft, Profile
from voicelab.web.panels import PromptPriceNote
from voicelab.workspaces.access import Right, has_role


def _panel(request: HttpRequest, workspace_id: int, subject: dict[str, int | str | None], **context: object) -> str:
    query = urlencode({name: row_id for name, row_id in subject.items() if row_id})
    context |= {"query": query, "may_act": has_role(request, workspace_id, Right.PLACE_CALLS)}
    return render_to_string("tuning/panel.html", context, request)


def after_a_review(request: HttpRequest, review: Review) -> str:
    call = review.call
    # The draft may have been aimed at another line since, and implies its own.
    draft_has_line = call.draft and call.draft.scope == Layer.LINE
    subject: dict[str, int | str | None] = {"draft": call.draft_id, "line": None if draft_has_line else call.line_id}
    # The forms offer saved agents only, and must not turn to the Lab's own engine unasked.
    is_tunable = bool(call.agent or not call.snapshot.get("agent_url"))
    subject["agent"] = call.agent.name if call.agent else None
    return _panel(
        request, call.workspace_id, subject, review=review, is_unsaved=not is_tunable, predicted=prediction_for(call)
    )


def for_a_draft(request: HttpRequest, draft: Draft) -> str:
    return _panel(
        request,
        draft.workspace_id,
        {"draft": draft.pk, "agent": draft.agent},
        draft=draft,
        is_unsaved=":" in draft.agent,
    )


def for_a_profile(request: HttpRequest, profile: Profile) -> str:
    lines = Line.objects.filter(workspace=profile.workspace_id, number=profile.target)
    if profile.scope not in (Layer.DEFAULT, Layer.LINE):
        return ""
    return _panel(request, profile.workspace_id, {"line": lines.values_list("pk", flat=True).first()})


def price_in_the_editor(brief: Brief) -> PromptPriceNote:
    """The warm price, since that is what every turn pays."""
    workspace_id, page = brief.workspace.pk, reverse("tuning:prompt_prices")
    model = str(brief.settings["model"].value) or _usual_model(workspace_id, brief.engine)
    price = next((p for p in remembered_prices(workspace_id) if p.model == model and not p.cold), None)
    if price is None or price.ms_per_1000_chars is None:
        return PromptPriceNote(None, "Too few calls to price these characters in time.", page)
    if not price.is_clear:
        return PromptPriceNote(None, f"On {price.calls} calls to {model}, length made no measurable difference.", page)
    note = f"Times are what each block adds to every turn's first token, fitted to {price.calls} calls to {model}."
    return PromptPriceNote(price.ms_per_1000_chars / 1000, note, page)


def _usual_model(workspace_id: int, engine: str) -> str | None:
    if engine == EngineKind.CASCADE:
        return endpoints_for(workspace_id).chat.model
    return VendorAccount.objects.filter(workspace=workspace_id, vendor=engine).values_list("model", flat=True).first()
