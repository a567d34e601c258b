"""The pages that import and export scenarios and suites."""

import io
from typing import IO, Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from calls.scenarios.drafting import draft_from_knowledge
from calls.scenarios.files.reading import read_uploads
from calls.scenarios.files.writing import text_of
from reviews.tuning.models import SuiteCaller
from reviews.tuning.suites.exchange import download, export_files, import_files
from voicelab.web.downloads import ranged_response
from voicelab.workspaces.access import Right, current_workspace, lab_page, open_row, render_page, require_role


class PastedForm(forms.Form):
    text = forms.CharField(
        required=False,
        strip=False,
        label="Or paste one here",
        widget=forms.Textarea({"rows": 16, "spellcheck": "false"}),
    )


@lab_page
def import_page(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    form = PastedForm(request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"title": "Import scenarios", "form": form}
    try:
        if form.is_bound:
            require_role(request, workspace, Right.EDIT_CONTENT)
        elif "from_knowledge" in request.GET:
            form.initial["text"] = text_of(draft_from_knowledge(workspace))
            context["is_draft"] = True
        if form.is_valid():
            uploads: list[tuple[str, IO[bytes]]] = [(file.name or "", file) for file in request.FILES.getlist("files")]
            if form.cleaned_data["text"].strip():
                uploads.append(("pasted.yaml", io.BytesIO(form.cleaned_data["text"].encode())))
            messages.success(request, import_files(workspace, read_uploads(uploads)).in_words)
            return redirect("admin:calls_scenario_changelist")
    except ValidationError as error:
        context["mistakes"] = error.messages
    return render_page(request, "tuning/import_scenarios.html", context)


@lab_page
@require_safe
def export(request: HttpRequest) -> HttpResponse:
    scenarios, suites = (
        [name for name in request.GET.getlist(key) if name.isprintable()] for key in ("scenario", "suite")
    )
    try:
        return download(export_files(current_workspace(request), scenarios, suites))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect("admin:calls_scenario_changelist")


@lab_page
@require_safe
def caller_noise(request: HttpRequest, pk: int) -> HttpResponseBase:
    return ranged_response(request, open_row(request, SuiteCaller, pk=pk, noise__gt="").noise)
