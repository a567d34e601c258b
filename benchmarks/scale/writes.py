"""The writes that a call makes, that an operator makes while tuning, or whose work could grow with the calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count

from calls.models import Call
from calls.session.dialling import place_test_call
from reviews.ingest.external import open_external_call
from reviews.lifecycle.writing import latest_report
from tests.support.scale.subjects import Subjects
from voicelab.directory.models import Contact
from voicelab.profiles.applying import apply_draft
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.models import Draft


@dataclass(frozen=True)
class Write:
    method: str
    pattern: str
    body: dict[str, Any] = field(default_factory=dict)
    # Gives the row to write to. It is called, untimed, before each request.
    row: Callable[[], Any] | None = None
    note: str = ""
    # Its work is the rows that it names, so its queries grow with them and no page's target applies.
    is_bulk: bool = False


def writes_of(subjects: Subjects) -> list[Write]:
    workspace, report = subjects.workspace, latest_report(subjects.call.pk)
    overlap = {"at_s": (*report.interruptions, *report.backchannels)[0].at_s, "kind": "interruption"}
    events = [{"type": "caller_said", "at_s": at_s, "text": "When do you open?"} for at_s in range(10)]
    setting = {"settings": {"end_silence_ms": 650}}
    confirmed = {"post": "yes"}

    def reviewed() -> Call:
        return subjects.call

    def queued() -> Call:
        return place_test_call(workspace)

    def opened() -> Call:
        return open_external_call(workspace, key="", label="", purpose="", line="", contact="")[0]

    def drafted() -> Draft:
        return create_draft(workspace, settings={"goal": f"Goal {Draft.objects.count()}"})

    def copied() -> Call:
        return subjects.rows(Call).exclude(contact=None).latest("created_at")

    def caller() -> Contact:
        return subjects.rows(Contact).alias(held=Count("calls")).filter(held__lte=5).order_by("-held", "pk")[0]

    everything = {"action": "export_csv", "select_across": 1, "index": 0, "_selected_action": 1}
    return [
        Write("POST", "api/calls/"),
        Write("POST", "api/calls/open/"),
        Write("POST", "api/calls/<uuid:pk>/events/", {"first_seq": 0, "events": events}, opened),
        Write("POST", "api/calls/<uuid:pk>/finish/", row=opened),
        Write("POST", "api/calls/<uuid:pk>/hang-up/", row=queued),
        Write("POST", "lab/live/<uuid:pk>/hang-up/", row=queued),
        Write("POST", "api/calls/<uuid:pk>/relabel/", overlap, reviewed),
        Write("POST", "lab/reviews/<uuid:pk>/relabel/", overlap, reviewed),
        Write("POST", "lab/reviews/<uuid:pk>/again/", row=reviewed),
        Write("POST", "lab/needs-you/", {"decision": "dismiss", "setting": "interrupt_min_ms"}),
        Write("POST", "lab/share/", {"call": subjects.call.pk}),
        Write("POST", "api/drafts/", setting),
        Write("PATCH", "api/drafts/<int:pk>/", setting, drafted),
        Write("POST", "api/drafts/<int:pk>/apply/", row=drafted),
        Write("POST", "api/changes/<int:pk>/undo/", row=lambda: apply_draft(drafted(), None)),
        Write("POST", "admin/calls/call/", everything, note="export all as CSV", is_bulk=True),
        *(
            [
                Write("POST", "admin/calls/call/<path:object_id>/delete/", confirmed, copied),
                Write("POST", "admin/profiles/contact/<path:object_id>/delete/", confirmed, caller, is_bulk=True),
            ]
            if subjects.rows(Call).exclude(contact=None).exists()
            else []
        ),
    ]
