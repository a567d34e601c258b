"""Asks the models that a call's checks need: a better transcriber for near misses, and a judge for questions."""

from collections.abc import Callable

from django.conf import settings

from calls.models import Call
from reviews.lifecycle.hearings import local_recording
from reviews.lifecycle.judge import ask_judge
from reviews.lifecycle.second_hearing import hear_doubts, wanted_clips
from reviews.listening import UnreadableAudio
from reviews.report import CheckKind, Report
from reviews.verdicts.consulted import Consulted, Ruling
from reviews.verdicts.judging import digest_of, messages_for
from voicelab.inference.faults import ModelFault
from voicelab.modelserver.catalog import names_for
from voicelab.modelserver.errors import ModelUnavailable, RequestRefused

# Room for a model that thinks before it answers.
MOST_RULING_TOKENS = 1500


def consult(call: Call, review: Callable[[Consulted], Report], consulted: Consulted) -> Consulted:
    """Nothing is asked twice. What could not be asked is tried again by the next review."""
    report = review(consulted)
    if call.recording and wanted_clips(report.checks, consulted):
        consulted = _heard_again(call, review, consulted)
    return _judged(call, report, consulted)


def _heard_again(call: Call, review: Callable[[Consulted], Report], consulted: Consulted) -> Consulted:
    model, offered = settings.SECOND_HEARING_MODEL, names_for("transcription")
    fault = f"Set SECOND_HEARING_MODEL to one of {', '.join(offered)}."
    try:
        if model in offered:
            with local_recording(call) as path:
                return hear_doubts(
                    path, lambda known: review(known).checks, consulted, model, call.read_snapshot().language
                )
    except (FileNotFoundError, UnreadableAudio):
        fault = "The recording could not be read."
    except (ModelUnavailable, RequestRefused) as error:
        fault = str(error)
    return consulted.model_copy(update={"hearing_fault": f"It could not be heard a second time. {fault}"})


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
