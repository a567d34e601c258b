"""Draws a shared report from what is stored now."""

import socket
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from calls.models import Call
from calls.record.snapshot import Snapshot
from reviews.lifecycle.hearings import local_recording
from reviews.lifecycle.writing import latest_report
from reviews.models import Hearing
from reviews.pages.layout import lay_out
from reviews.pages.standalone import audio_url, html_parts
from reviews.report import Code, Report
from reviews.sharing.conclusions import is_private, lead_of
from reviews.sharing.masking import CANNOT_PROMISE, Masker
from reviews.sharing.models import Share
from voicelab.audio.limits import UnreadableAudio
from voicelab.directory.models import Contact

# About 11 MB of MP3, and some seconds of work.
MOST_AUDIO_S = 30 * 60
SNAPSHOT_FIELDS = {
    "engine",
    "platform",
    "purpose",
    "language",
    "models",
    "agent",
    "agent_version",
    "instructions_chars",
}


def report_html(share: Share) -> str:
    lead = lead_of(share)
    found = Call.objects.filter(workspace=share.workspace_id).in_bulk(lead.calls)
    calls = {heading: found[pk] for pk, heading in lead.calls.items() if pk in found}
    masker = _masker(share, list(calls.values()))
    lead = replace(
        lead,
        title=replace(masker, masks_people=False).prose(lead.title),
        conclusion=masker.prose(lead.conclusion),
        details=[masker.prose(detail) for detail in lead.details],
        # A week's holds only the Lab's own figures.
        table=masker.throughout(lead.table) if share.run_id else lead.table,
    )
    frame = {"lead": lead, "masking_note": CANNOT_PROMISE if share.is_masked else ""}
    return "".join(html_parts(frame, _pages(share, calls, masker)))


def _masker(share: Share, calls: list[Call]) -> Masker:
    addresses = [settings.PUBLIC_URL, settings.MODEL_SERVER_URL, *(call.snapshot.get("agent_url") for call in calls)]
    hosts = [urlsplit(address).hostname or "" for address in addresses if address]
    # Only a label with a dot in it, since a label such as "call" would take a word out of every sentence.
    files = [call.label for call in calls if "." in call.label]
    voices: list[Any] = [(call.snapshot.get("scenario") or {}).get("contact_id") for call in calls]
    contact_ids = [pk for pk in (*(call.contact_id for call in calls), *voices) if pk]
    contacts = Contact.objects.filter(workspace=share.workspace_id, pk__in=contact_ids)
    language = next((call.snapshot["language"] for call in calls if call.snapshot.get("language")), None)
    return Masker(
        share.is_masked,
        [*hosts, *files, socket.gethostname()],
        list(contacts.values_list("name", flat=True)),
        language or share.workspace.language,
    )


def _pages(share: Share, calls: dict[str, Call], masker: Masker) -> Iterator[dict[str, Any]]:
    audio_left_s: float = MOST_AUDIO_S
    for heading, call in calls.items():
        if (stored := latest_report(call.pk)) is None:
            continue
        # The platform's summary retells the call in its own words, and with names that the Lab does not know.
        fields = _without_prompts(stored).model_dump(
            mode="json", exclude={"platform_account"} if share.is_masked else set()
        )
        report, audio = Report.model_validate(masker.throughout(fields)), ""
        if share.with_audio and call.recording:
            audio_left_s -= report.duration_s
            if not (audio := _audio_of(call) if audio_left_s >= 0 else ""):
                why = (
                    "could not be read" if audio_left_s >= 0 else f"would pass the {MOST_AUDIO_S // 60} minutes allowed"
                )
                report = report.model_copy(update={"notices": (*report.notices, f"Its audio {why}.")})
        peaks = Hearing.objects.filter(call=call).values_list("peaks", flat=True).first() or ()
        yield lay_out(report, _snapshot_of(call, masker), peaks) | {"heading": heading, "audio_url": audio}


def _without_prompts(report: Report) -> Report:
    """The proof of a setting quotes it, and so does the finding that it was not honoured."""
    private = {proof.key for proof in report.proofs if is_private(proof.key, proof.value)}
    findings = [
        finding.model_copy(update={"evidence": f"The call did not honour {key}."})
        if finding.code is Code.SETTING_NOT_HONOURED and (key := finding.evidence.split()[0]) in private
        else finding
        for finding in report.findings
    ]
    proofs = tuple(proof for proof in report.proofs if proof.key not in private)
    return report.model_copy(update={"proofs": proofs, "findings": tuple(findings)})


def _snapshot_of(call: Call, masker: Masker) -> Snapshot:
    """Without prompts, addresses, numbers and tags."""
    snapshot = call.read_snapshot()
    fields = snapshot.model_dump(mode="json", include={*SNAPSHOT_FIELDS, "settings"})
    fields["settings"] = {
        key: setting for key, setting in fields["settings"].items() if not is_private(key, setting["value"])
    }
    return Snapshot.model_validate(masker.throughout(fields)).model_copy(update={"targets": snapshot.targets})


def _audio_of(call: Call) -> str:
    try:
        with local_recording(call) as path:
            return audio_url([path], "left")
    except (OSError, UnreadableAudio):
        return ""
