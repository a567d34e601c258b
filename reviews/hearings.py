"""Listens to a stored call."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calls.events import StepPlayed, VoiceSaid
from calls.models import Call
from calls.records import events_of
from calls.turns.errors import ModelServerError
from rerank.servers import endpoints_for
from reviews.listening import Heard, hear, waveform_peaks
from reviews.models import Hearing
from reviews.pages.charts import peak_count
from reviews.timeline import Speech


@contextmanager
def local_recording(call: Call) -> Iterator[Path]:
    """A copy on this machine's disk, wherever the recording is stored."""
    name = call.recording.name or ""
    with tempfile.TemporaryDirectory(prefix="voicelab-") as folder:
        path = Path(folder) / Path(name).name
        with call.recording.storage.open(name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def listen_to_call(call: Call, *, timing_only: bool = False) -> Hearing:
    """An unsaved hearing. Raises UnreadableAudio; a transcription server's fault costs only the words."""
    hearing = Hearing(call=call, workspace_id=call.workspace_id)
    scripted = _scripted_words(call)
    transcriber = _ServerTranscriber(call)
    with local_recording(call) as path:
        heard: Heard = hear(path, transcribe=None if timing_only or scripted else transcriber)
        hearing.peaks = waveform_peaks(path, count=peak_count(heard.duration_s))
    if transcriber.fault:
        hearing.words_fault = f"Overlaps were judged by sound alone, as transcription failed. {transcriber.fault}"
        unworded = tuple(Speech(speech.start_s, speech.end_s) for speech in heard.unattributed)
        scripted = {"caller_words": (), "voice_words": (), "unattributed": unworded}
    hearing.heard = heard.model_copy(update=scripted).model_dump(mode="json")
    return hearing


def _scripted_words(call: Call) -> dict[str, tuple[Speech, ...]]:
    """When the Lab spoke both sides it knows the words, and transcribing them could only add mistakes."""
    events = events_of(call)
    steps = [event for event in events if isinstance(event, StepPlayed) and event.end_s and event.end_s > event.at_s]
    replies = [event for event in events if isinstance(event, VoiceSaid)]
    if not steps or not replies or not all(step.text for step in steps):
        return {}

    def spoken(lines: list[StepPlayed] | list[VoiceSaid]) -> tuple[Speech, ...]:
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
        except ModelServerError as error:
            self.fault = str(error)
        return [""] * len(clips)

    async def _transcribe(self, clips: list[NDArray[np.float32]]) -> list[str]:
        from calls.turns.speech import Speech as SpeechServer  # Loads the openai package.

        server = SpeechServer(self._endpoints)
        try:
            return [(await server.transcribe(clip)).text for clip in clips]
        finally:
            await server.aclose()
