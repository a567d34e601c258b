"""Build two-channel recordings from the built-in voices, with every moment known exactly."""

from functools import cache

import av
import numpy as np
import soxr

from calls.audio.pauses import tighten
from voicelab.audio.pcm import RATE_HZ, gain, samples, seconds
from voicelab.modelserver.catalog import CALLER_VOICE, DEFAULT_VOICE
from voicelab.modelserver.runtime import Ticket
from voicelab.modelserver.speech import Synthesiser
from voicelab.modelserver.store import ensure_voice

QUESTION = "Can you tell me when the shop opens?"
ANSWER = "We open at nine every morning."
LONG_ANSWER = (
    "We open at nine every morning and close at six in the evening, although on Sundays we stay closed all day."
)
OBJECTION = "Wait, listen, that is the wrong day."
GREETING = "Thanks for calling the bike shop. How can I help you today?"
DIALOGUE = [
    ("I would like to book a repair.", "Of course. Which day would suit you best for that?"),
    ("Some time on Friday morning.", "There is a free place at ten, and another at half past eleven."),
    ("How much does it cost?", "A full service costs forty pounds, with parts charged on top."),
    ("Then put me down for ten.", "That is booked, and we will send a message to remind you."),
]
WAITS_S = [1.6, 0.7, 4.5, 2.2]
CALLER, VOICE = 0, 1


@cache
def _speaker(voice):
    return Synthesiser(ensure_voice(voice))


@cache
def speech(text, voice):
    """The same samples every time, from the first audible one to the last."""
    speaker = _speaker(voice)
    audio = soxr.resample(np.concatenate(list(speaker.speak(text, 1, Ticket()))), speaker.sample_rate, RATE_HZ)
    audio = tighten(audio, longest_pause_s=0.3)
    return audio * gain(-24) / audio.std()


class Recording:
    """Each method that places a sound returns the second at which it ends."""

    def __init__(self):
        self.tracks = np.zeros((0, 2), np.float32)

    def caller_says(self, text, at_s, *, level_db=0):
        return self.put(CALLER, at_s, speech(text, CALLER_VOICE) * gain(level_db))

    def voice_says(self, text, at_s, *, stop_s=None):
        """With `stop_s`, playback is stopped at the first loud moment from then on."""
        audio = speech(text, DEFAULT_VOICE)
        if stop_s is not None:
            stop = samples(stop_s - at_s)
            while audio[stop - 160 : stop].std() < gain(-27):
                stop += 80
            audio = audio[:stop]
        return self.put(VOICE, at_s, audio)

    def exchange(self, at_s, wait_s):
        return self.voice_says(ANSWER, self.caller_says(QUESTION, at_s) + wait_s)

    def converse(self, exchanges=3, *, at_s=0.5, greeting=GREETING):
        """A greeting, and then different words each turn. The waits are `WAITS_S`."""
        now_s = self.voice_says(greeting, at_s)
        for (asked, answer), wait_s in zip(DIALOGUE[:exchanges], WAITS_S, strict=False):
            now_s = self.voice_says(answer, self.caller_says(asked, now_s + 1) + wait_s)
        return now_s

    def put(self, channel, at_s, audio):
        start = samples(at_s)
        missing = start + len(audio) + RATE_HZ - len(self.tracks)
        self.tracks = np.pad(self.tracks, ((0, max(missing, 0)), (0, 0)))
        self.tracks[start : start + len(audio), channel] += audio
        return at_s + seconds(audio)

    def add_noise(self, level_db, *, slope=0.5):
        """On the caller's side. A slope of 0 is white, 0.5 pink and 1 brown."""
        spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=len(self.tracks)))
        noise = np.fft.irfft(
            spectrum / (np.fft.rfftfreq(len(self.tracks), 1 / RATE_HZ) + 50) ** slope, len(self.tracks)
        )
        self.tracks[:, CALLER] += noise / noise.std() * gain(level_db)

    def add_echo(self, level_db, delay_s, *, distort=lambda audio: audio):
        self.tracks[samples(delay_s) :, CALLER] += distort(self.tracks[: -samples(delay_s), VOICE]) * gain(level_db)

    def save(self, path, *, rate=RATE_HZ, codec="pcm_s16le"):
        return write_audio(path, self.tracks, rate=rate, codec=codec)


def write_audio(path, tracks, *, rate=RATE_HZ, codec="pcm_s16le"):
    """`tracks` is 16 kHz, with a column for each channel. The container follows the path's suffix."""
    audio = soxr.resample(tracks, RATE_HZ, rate).clip(-1, 1).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 3: "2.1"}[audio.shape[1]]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio.T), format="fltp", layout=layout)
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def bark():
    time_s = np.arange(samples(0.3)) / RATE_HZ
    phase = 2 * np.pi * np.cumsum(700 - 600 * time_s) / RATE_HZ
    return 0.15 * (np.sin(phase) + 0.5 * np.sin(2 * phase)) * np.exp(-12 * time_s)


def click():
    return 0.3 * np.random.default_rng(2).normal(size=400) * np.exp(-np.arange(400) / 60)


def typing(length_s):
    rng, audio = np.random.default_rng(4), np.zeros(samples(length_s))
    for start in np.cumsum(rng.integers(1200, 3200, 200)):
        stroke = (rng.uniform(0.1, 0.4) * click())[: max(len(audio) - start, 0)]
        audio[start : start + len(stroke)] += stroke
    return audio


def music(length_s):
    """Plucked triads, 8 dB under the speech."""
    rng, time_s = np.random.default_rng(5), np.arange(samples(0.45)) / RATE_HZ
    chords = [
        sum(
            np.sin(2 * np.pi * 196 * 2 ** ((root + step) / 12) * k * time_s) / k**2
            for step in (0, 3, 7)
            for k in (1, 2)
        )
        * np.exp(-2 * time_s)
        for root in rng.integers(0, 12, 16)
    ]
    audio = np.resize(np.concatenate(chords), samples(length_s))
    return audio * gain(-32) / audio.std()


def beeps(length_s):
    time_s = np.arange(samples(length_s)) / RATE_HZ
    return 0.06 * np.sin(2 * np.pi * 300 * time_s) * (time_s % 0.6 < 0.25)


def ringing(length_s):
    time_s = np.arange(samples(length_s)) / RATE_HZ
    return 0.05 * (np.sin(2 * np.pi * 440 * time_s) + np.sin(2 * np.pi * 480 * time_s)) * (time_s % 6 < 2)
