"""Files in and out: the profile file and the contacts spreadsheet."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from voicelab.directory import contacts_csv
from voicelab.files.text import encoding_caveat
from voicelab.profiles import profile_file
from voicelab.profiles.forms import ProfileUploadForm, UploadForm
from voicelab.workspaces.access import Right, acting_user, current_workspace, lab_page, render_page, require_role


def upload_page(
    request: HttpRequest,
    read: Callable[[dict[str, Any]], object],
    *,
    title: str,
    about: str,
    example: str,
    then: str,
    form_class: type[UploadForm] = UploadForm,
) -> HttpResponse:
    """Ask for a file and pass the cleaned form to `read`. Report its result at the URL named `then`, or its refusal."""
    form = form_class(request.POST, request.FILES) if request.method == "POST" else form_class()
    if form.is_valid():
        try:
            messages.success(request, str(read(form.cleaned_data)))
            if caveat := encoding_caveat(form.cleaned_data["file"]):
                messages.warning(request, caveat)
            return redirect(then)
        except ValidationError as error:
            form.add_error("file", error)
    return render_page(
        request, "profiles/upload.html", {"title": title, "about": about, "example": example, "form": form}
    )


@lab_page
def export_profiles(request: HttpRequest) -> HttpResponse:
    return HttpResponse(
        "".join(profile_file.export_profiles(current_workspace(request))),
        content_type="application/toml; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="profiles.toml"'},
    )


@lab_page
def import_profiles(request: HttpRequest) -> HttpResponse:
    workspace, user = current_workspace(request), acting_user(request)
    require_role(request, workspace, Right.CHANGE_LIVE)

    def read(form: dict[str, Any]) -> object:
        imported = profile_file.import_profiles(workspace, form["file"], user, prune=form["prune"])
        for warning in imported.warnings:
            messages.warning(request, warning)
        return imported

    return upload_page(
        request,
        read,
        title="Import profiles",
        about="Each profile in the file replaces the live one at once, by a change that can be undone.",
        example='[default]\nend_silence_ms = 450\n\n[line."+14155550100"]\nlanguage = "es"',
        then="admin:profiles_profile_changelist",
        form_class=ProfileUploadForm,
    )


@lab_page
def import_contacts(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    return upload_page(
        request,
        lambda form: contacts_csv.import_contacts(workspace, form["file"]),
        title="Import contacts",
        about="A CSV file, as a spreadsheet saves it. Only the number is required, and an empty cell leaves what is "
        f"already known. A number without a country code is read as dialled in its row's country, or else in "
        f"{workspace.region}.",
        example="number,country,name,city,language,notes\n98765 43210,India,Asha,Pune,,Prefers mornings.",
        then="admin:profiles_contact_changelist",
    )
