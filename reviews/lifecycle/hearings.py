"""Listens to a stored call."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from calls.models import Call
from calls.record.events import AgentSaid, Event, StepPlayed
from calls.record.recordings import store_recording
from calls.record.records import events_of
from calls.record.unwanted_files import erase_after_commit
from reviews.display.charts import peak_count
from reviews.ingest.stored_audio import as_recording
from reviews.listening import CallerChannel, Heard, hear, waveform_peaks
from reviews.models import Hearing, Intake
from reviews.timeline import Speech
from voicelab.inference.faults import ModelFault
from voicelab.inference.servers import endpoints_for
from voicelab.inference.speech import SpeechModels


@contextmanager
def local_recording(call: Call) -> Iterator[Path]:
    """A copy on this machine's disk, wherever the recording is stored."""
    name = call.recording.name or ""
    with tempfile.TemporaryDirectory(prefix="voicelab-") as folder:
        path = Path(folder) / Path(name).name
        with call.recording.storage.open(name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


@dataclass(frozen=True)
class Listened:
    """What is yet to be stored."""

    hearing: Hearing
    # A copy in storage with the channels exchanged, if the stored recording proved to have the caller on the right.
    turned_recording: str = ""

    def keep(self, call: Call) -> None:
        heard = Heard.model_validate(self.hearing.heard)
        fields = {name: getattr(self.hearing, name) for name in ("workspace_id", "heard", "peaks", "words_fault")}
        earlier = Hearing.objects.filter(call=call).values_list("heard__sides__caller", flat=True).first()
        if self.turned_recording or (earlier and heard.sides and heard.sides.caller != earlier):
            # They were labels for the other speaker's sounds.
            fields["relabels"] = {}
        Hearing.objects.update_or_create(call=call, defaults=fields | {"is_stale": False})
        if self.turned_recording:
            erase_after_commit(call.recording.name or "")
            Call.objects.filter(pk=call.pk).update(recording=self.turned_recording)
            Intake.objects.filter(call=call).update(is_swapped=not call.intake.is_swapped)

    def discard(self) -> None:
        if self.turned_recording:
            erase_after_commit(self.turned_recording)


def listen_to_call(call: Call, *, timing_only: bool = False) -> Listened:
    """Raises UnreadableAudio or ModelUnavailable; a transcription server's fault costs only the words."""
    hearing, events = Hearing(call=call, workspace_id=call.workspace_id), events_of(call)
    intake: Intake | None = getattr(call, "intake", None)
    scripted, transcriber = _scripted_words(events), _ServerTranscriber(call)
    was_swapped = bool(intake and intake.is_swapped)
    with ExitStack() as stack:
        stored = stack.enter_context(local_recording(call))
        # The sides are named as they were in the files that were given.
        as_given = stack.enter_context(as_recording([stored], "right")) if was_swapped else None
        path = as_given.path if as_given else stored
        heard = hear(
            path,
            caller_channel=cast(CallerChannel, intake.caller_channel) if intake else "left",
            transcribe=None if timing_only or scripted else transcriber,
            events=events,
            side_lengths_s=intake.side_lengths_s if intake else (),
            damaged_s=list(map(tuple, intake.damaged_s)) if intake else (),
        )
        caller_channel = (heard.sides and heard.sides.caller_channel) or ("right" if was_swapped else "left")
        hearing.peaks = waveform_peaks(path, caller_channel=caller_channel, count=peak_count(heard.duration_s))
        turned = ""
        if was_swapped != (caller_channel == "right"):
            turned = store_recording(call, (as_given or stack.enter_context(as_recording([stored], "right"))).file)
    if transcriber.fault:
        hearing.words_fault = f"Overlaps were judged by sound alone, as transcription failed. {transcriber.fault}"
        unworded = tuple(Speech(speech.start_s, speech.end_s) for speech in heard.unattributed)
        scripted = {"caller_words": (), "voice_words": (), "unattributed": unworded}
    # In the Lab's own calls there is no choice of sides to show.
    hearing.heard = heard.model_copy(update={**scripted, "sides": intake and heard.sides}).model_dump(mode="json")
    return Listened(hearing, turned)


def _scripted_words(events: Sequence[Event]) -> dict[str, tuple[Speech, ...]]:
    """When the Lab spoke both sides it knows the words, and transcribing them could only add mistakes."""
    steps = [event for event in events if isinstance(event, StepPlayed) and event.end_s and event.end_s > event.at_s]
    replies = [event for event in events if isinstance(event, AgentSaid)]
    if not steps or not replies or not all(step.text for step in steps):
        return {}

    def spoken(lines: list[StepPlayed] | list[AgentSaid]) -> tuple[Speech, ...]:
        found = (Speech(line.at_s, line.end_s or line.at_s, line.text) for line in lines)
        return tuple(sorted(found, key=lambda speech: speech.start_s))

    # A backchannel that missed its moment is never played.
    played = [step for step in steps if step.exercised or step.action != "backchannel"]
    return {"caller_words": spoken(played), "voice_words": spoken(replies)}


class _ServerTranscriber:
    """Transcribes through the workspace's model server, and remembers a fault instead of raising it."""

    def __init__(self, call: Call) -> None:
        self._endpoints = endpoints_for(call.workspace_id)
        self.fault = ""

    def __call__(self, clips: list[NDArray[np.float32]]) -> list[str]:
        try:
            if not self.fault:
                return asyncio.run(self._transcribe(clips))
        except ModelFault as error:
            self.fault = str(error)
        return [""] * len(clips)

    async def _transcribe(self, clips: list[NDArray[np.float32]]) -> list[str]:
        async with aclosing(SpeechModels(self._endpoints)) as server:
            return [(await server.transcribe(clip)).text for clip in clips]
