import hashlib
import json
from itertools import islice
from typing import Any

from django.db import migrations
from django.db.models import Q

AT_ONCE = 200
TEXT_FIELDS = {"caller_said": "text", "voice_said": "text", "ended": "reason"}
WORD_FIELDS = ("caller_words", "voice_words")


def note_how_calls_came_in(apps: Any, _: Any) -> None:
    """Until now the caller was on the left of whatever was stored, and an export's id was not kept."""
    call_model, intake_model = apps.get_model("calls", "Call"), apps.get_model("reviews", "Intake")
    from_outside = call_model.objects.filter(Q(source="import") | Q(source="external") & ~Q(recording=""))
    calls = from_outside.select_related("hearing").prefetch_related("events").order_by().iterator(AT_ONCE)
    while some := list(islice(calls, AT_ONCE)):
        intake_model.objects.bulk_create(
            intake_model(
                call=call,
                workspace_id=call.workspace_id,
                caller_channel="left",
                timing_only=_was_timing_only(getattr(call, "hearing", None)),
                export_key=_words_key(call) if call.source == "import" else "",
            )
            for call in some
        )
    apps.get_model("reviews", "Hearing").objects.update(is_stale=True)


def _was_timing_only(hearing: Any) -> bool:
    if hearing is None or hearing.words_fault:
        return False
    phrases = (phrase for name in (*WORD_FIELDS, "unattributed") for phrase in hearing.heard.get(name, ()))
    return not any(phrase.get("text") for phrase in phrases)


def _words_key(call: Any) -> str:
    bodies = [event.body for event in sorted(call.events.all(), key=lambda event: event.seq)]
    lines = [[float(body["at_s"]), body[TEXT_FIELDS[body["type"]]]] for body in bodies if body["type"] in TEXT_FIELDS]
    spoken = [line for line in lines if line[1] != "..."]
    digest = hashlib.sha256(json.dumps([call.snapshot.get("platform"), spoken]).encode()).hexdigest()
    return f"words:{digest}" if bodies else ""


class Migration(migrations.Migration):
    dependencies = [("reviews", "0006_intakes")]

    operations = [migrations.RunPython(note_how_calls_came_in, migrations.RunPython.noop)]
