"""Which signs tell a turn's end from a pause in it? python -m benchmarks.calls.turn_end_signs DATA SMART_TURN_ONNX

Each sign is read at every pause of 0.4 s or more, and at every end. Its figure is the area under the ROC curve: the
chance that it ranks an end above a pause, so 0.5 is a coin's. The model is in the `pipecat-ai` wheel.
"""

import argparse
from pathlib import Path

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from scipy.special import softmax
from scipy.stats import mannwhitneyu

from benchmarks.calls.real_callers import PAUSE_S, RATE, groups_of, sounding
from calls.audio.drawl import HOP_SAMPLES, WINDOW_SAMPLES, _semitones
from calls.engines.cascade.endings import judge_ending
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.modelserver.chat.model import LocalChatModel
from voicelab.modelserver.runtime import Ticket, open_session
from voicelab.modelserver.store import ensure_model
from voicelab.modelserver.transcription import Transcriber

LAST_HOPS = 20


def stops_in(clip):
    """The speech up to each stop, with the 0.2 s after it, and whether the turn ends there."""
    times = sounding(clip, 30)
    padded = np.pad(clip, (0, RATE))
    for at_s in (*times[:-1][np.diff(times) >= PAUSE_S], times[-1]):
        yield padded[: round((at_s + 0.2) * RATE)], at_s == times[-1]


def smart_turn(session, speech):
    window = np.pad(speech, (8 * RATE, 0))[-8 * RATE :]
    features = FeatureExtractor()((window - window.mean()) / np.sqrt(window.var() + 1e-7), padding=0)
    return session.run(None, {"input_features": features[None].astype(np.float32)})[0].item()


def falls(speech):
    """How far the last 0.2 s of voice lies under the rest: in pitch, and in level."""
    windows = np.lib.stride_tricks.sliding_window_view(speech, WINDOW_SAMPLES)[::HOP_SAMPLES]
    level_db = 20 * np.log10(windows.std(axis=1) + 1e-9)
    audible = level_db > level_db.max() - 30
    pitch = _semitones(windows[audible])
    series = pitch[~np.isnan(pitch)], level_db[audible]
    return [np.median(values) - np.median(values[-LAST_HOPS:]) if len(values) else 0 for values in series]


def chance_of_ending(model, text):
    """That the chat model closes the user's message here."""
    prompt = model.format.tokens([("assistant", "Hello, how can I help?"), ("user", text)])
    reading = model.prefill(prompt[: np.flatnonzero(prompt == model.format.message_end)[-1]], ticket := Ticket())
    try:
        while True:
            next(reading)
    except StopIteration as done:
        ticket.finished = True
        return softmax(done.value[0])[model.format.message_end]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="as for benchmarks.calls.letting_finish")
    parser.add_argument("smart_turn", type=Path)
    options = parser.parse_args()
    session, transcriber = open_session(options.smart_turn), Transcriber()
    model = LocalChatModel(ensure_model(DEFAULT_MODELS["chat"]))

    def signs(speech):
        text = transcriber.transcribe(speech)
        return {
            "rules": -judge_ending(text, speech, "").share_of_patience,
            "Smart Turn": smart_turn(session, speech),
            **dict(zip(("pitch fall", "level fall"), falls(speech), strict=True)),
            "language model": chance_of_ending(model, text),
        }

    for name, clips in groups_of(options.data):
        read = [(signs(speech), is_end) for clip in clips for speech, is_end in stops_in(clip)]
        ends, pauses = ([found for found, is_end in read if is_end == wanted] for wanted in (True, False))
        areas = {
            sign: mannwhitneyu([at[sign] for at in ends], [at[sign] for at in pauses]).statistic
            / (len(ends) * len(pauses))
            for sign in ends[0]
        }
        figures = ", ".join(f"{sign} {area:.2f}" for sign, area in areas.items())
        print(f"{name}: {len(ends)} ends, {len(pauses)} pauses. {figures}", flush=True)


if __name__ == "__main__":
    main()
