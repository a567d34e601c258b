"""Asks the models that a call's checks need: a better transcriber for near misses, and a judge for questions."""

from dataclasses import asdict
from itertools import accumulate

from django.conf import settings

from calls.models import Call
from reviews.lifecycle.hearings import local_recording
from reviews.lifecycle.judge import ask_judge
from reviews.listening import UnreadableAudio, hear_again
from reviews.listening.transcribers import built_in_transcriber
from reviews.report import CheckKind, Report
from reviews.verdicts.consulted import Consulted, Ruling, SecondHearing
from reviews.verdicts.judging import digest_of, messages_for
from voicelab.inference.faults import ModelFault
from voicelab.modelserver.catalog import names_for
from voicelab.modelserver.errors import ModelUnavailable, RequestRefused

# Bounds the work that one call can cause. What lies beyond stays unjudged until the call is reviewed again.
MOST_HEARD_AGAIN_S = 300
# Room for a model that thinks before it answers.
MOST_RULING_TOKENS = 1500


def consult(call: Call, report: Report, consulted: Consulted) -> Consulted:
    """Nothing is asked twice. What could not be asked is tried again by the next review."""
    return _judged(call, report, _heard_again(call, report, consulted))


def _heard_again(call: Call, report: Report, consulted: Consulted) -> Consulted:
    wanted = dict.fromkeys(clip for check in report.checks for clip in check.clips if not consulted.heard_again(clip))
    totals_s = accumulate(end_s - start_s for start_s, end_s in wanted)
    clips = [clip for clip, total_s in zip(wanted, totals_s, strict=True) if total_s <= MOST_HEARD_AGAIN_S]
    if not (clips and call.recording):
        return consulted
    if (model := settings.SECOND_HEARING_MODEL) not in (offered := names_for("transcription")):
        return consulted.model_copy(
            update={"hearing_fault": f"Set SECOND_HEARING_MODEL to one of {', '.join(offered)}."}
        )
    try:
        with local_recording(call) as path:
            words = hear_again(path, clips, built_in_transcriber(model, call.read_snapshot().language))
    except (FileNotFoundError, UnreadableAudio):
        return consulted.model_copy(update={"hearing_fault": "The recording could not be read for a second hearing."})
    except (ModelUnavailable, RequestRefused) as error:
        return consulted.model_copy(update={"hearing_fault": f"It could not be heard a second time. {error}"})
    heard = (SecondHearing(**asdict(speech), model=model) for speech in words)
    return consulted.model_copy(update={"second_hearings": (*consulted.second_hearings, *heard), "hearing_fault": ""})


def _judged(call: Call, report: Report, consulted: Consulted) -> Consulted:
    rulings, fault = dict(consulted.rulings), ""
    skipped = {row.step for row in report.steps if row.outcome == "not_exercised"}
    for check in report.checks:
        is_asked = check.kind is CheckKind.JUDGE and check.step not in skipped
        if is_asked and (messages := messages_for(check, report.transcript)) and digest_of(messages) not in rulings:
            try:
                model, answer = ask_judge(call.workspace_id, messages, MOST_RULING_TOKENS)
            except ModelFault as error:
                fault = error.cause
                break
            rulings[digest_of(messages)] = Ruling(model=model, answer=answer)
    return consulted.model_copy(update={"rulings": rulings, "judge_fault": fault})
