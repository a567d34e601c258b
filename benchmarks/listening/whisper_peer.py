"""Transcribe each track of each file with faster-whisper's batched pipeline, on the Lab's own converted model."""

import json
import os
import sys

from faster_whisper import BatchedInferencePipeline, WhisperModel

from reviews.listening.pipeline import read_tracks
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.modelserver.store import ensure_model

if __name__ == "__main__":
    folder = ensure_model(DEFAULT_MODELS["transcription"])
    pipeline = BatchedInferencePipeline(WhisperModel(str(folder), compute_type="int8", cpu_threads=os.cpu_count()))
    for path in sys.argv[1:]:
        lines = [
            {"speaker": speaker, "text": segment.text}
            for speaker, track in zip(("caller", "voice"), read_tracks(path, "left"), strict=True)
            # Greedy, as the Lab is; its default of five beams is slower.
            for segment in pipeline.transcribe(track.clip(0, track.duration_s), language="en", beam_size=1)[0]
        ]
        print(json.dumps({"file": path, "transcript": lines}))
