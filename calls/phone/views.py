from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from calls.phone import outbound
from calls.phone.models import OperatorPhone, TwilioAccount
from calls.session.caveats import NotYetAccepted, ask_first
from voicelab.profiles.models import Draft
from voicelab.workspaces.access import acting_user, current_workspace, lab_page, render_page


@lab_page
def my_phone(request: HttpRequest) -> HttpResponse:
    workspace, user, form = current_workspace(request), acting_user(request), request.POST
    drafts = Draft.objects.filter(workspace=workspace)
    errors: list[str] = []
    caveats = ""
    if request.method == "POST":
        try:
            if "number" in form:
                outbound.send_code(workspace, user, form.get("number", ""))
            elif "code" in form:
                outbound.confirm_number(workspace, user, form.get("code", ""))
            else:
                draft = forms.ModelChoiceField(drafts, required=False).clean(form.get("draft"))
                return redirect(outbound.call_my_phone(workspace, user, draft, ask_first(form)))
            return redirect(request.get_full_path())
        except NotYetAccepted as unaccepted:
            caveats = str(unaccepted)
        except ValidationError as error:
            errors = error.messages
    context = {
        "title": "Call my phone",
        "errors": errors,
        "has_account": TwilioAccount.objects.filter(workspace=workspace).exists(),
        "is_reachable": bool(settings.PUBLIC_URL),
        "phone": OperatorPhone.objects.filter(workspace=workspace, user=user).first(),
        "drafts": drafts,
        "chosen_draft": form.get("draft") or request.GET.get("draft"),
        "caveats": caveats,
    }
    return render_page(request, "phone/my_phone.html", context)
