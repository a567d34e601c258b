#!/usr/bin/env python3
"""Splice real speech into two-channel calls whose timings are known exactly.

Writes CONDITION-N.wav (caller left, voice right) and CONDITION-N.truth.json.
Needs numpy, scipy, soundfile and soxr.
"""

import argparse
import io
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from scipy import signal

RATE = 16_000
CONDITIONS = ("clean", "phone", "quiet", "noisy", "echo")
SCENES = {
    "plain": 4,
    "pause": 2,
    "word": 2,
    "bark": 1,
    "yielded": 2,
    "ignored": 1.5,
    "talked_through": 2,
    "false_stop": 1.5,
    "unheard": 1,
}
SLOW_S = 4.0


def rms(audio: np.ndarray) -> float:
    return float(np.sqrt(np.mean(audio**2)))


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def seconds(audio: np.ndarray) -> float:
    return len(audio) / RATE


class Call:
    """Lays scenes end to end and notes what happened where."""

    def __init__(self, clips: dict[str, dict[str, np.ndarray]], rng: np.random.Generator) -> None:
        self.clips, self.rng = clips, rng
        self.voice_name = rng.choice(sorted({name.split("-")[0] for name in clips["phrases"]}))
        self.tracks = np.zeros((RATE * 400, 2))
        self.truth: dict[str, list] = {"replies": [], "interruptions": [], "findings": [], "resumes": []}
        self.now = self.put(1, 0.6, self.speech(2))

    def pick(self, kind: str, prefix: str = "") -> np.ndarray:
        names = [name for name in self.clips[kind] if name.startswith(prefix)]
        clip = self.clips[kind][self.rng.choice(names)]
        return clip * gain(-24 + self.rng.uniform(-3, 3)) / rms(clip)

    def joined(self, kind: str, prefix: str, at_least_s: float, pause_s: tuple[float, float]) -> np.ndarray:
        audio = self.pick(kind, prefix)
        while seconds(audio) < at_least_s:
            pause = np.zeros(round(self.rng.uniform(*pause_s) * RATE))
            audio = np.concatenate([audio, pause, self.pick(kind, prefix)])
        return audio

    def speech(self, at_least_s: float) -> np.ndarray:
        return self.joined("phrases", f"{self.voice_name}-", at_least_s, (0.15, 0.4))

    def put(self, channel: int, at_s: float, audio: np.ndarray) -> float:
        start, fade = round(at_s * RATE), np.minimum(1, np.arange(len(audio)) / 48)
        self.tracks[start : start + len(audio), channel] += audio * fade * fade[::-1]
        return at_s + seconds(audio)

    def next_loud(self, audio: np.ndarray, from_s: float) -> float:
        """Cut-ins and stops land on audible speech, so a listener could place them."""
        while rms(audio[round((from_s - 0.02) * RATE) : round(from_s * RATE)]) < 0.6 * rms(audio):
            from_s += 0.01
        return from_s

    def find(self, code: str, at_s: float) -> None:
        self.truth["findings"].append({"code": code, "at_s": at_s})

    def reply(self, caller_end_s: float, audio: np.ndarray, wait_s: float | None = None) -> float:
        if wait_s is None:
            wait_s = self.rng.uniform(*[(0.3, 1.5), (1.5, 3.8), (4.2, 6.5)][self.rng.choice(3, p=[0.5, 0.35, 0.15])])
        start_s = caller_end_s + wait_s
        self.truth["replies"].append({"caller_end_s": caller_end_s, "reply_start_s": start_s, "wait_s": wait_s})
        if wait_s > SLOW_S:
            self.find("slow_reply", caller_end_s)
        self.now = self.put(1, start_s, audio)
        return start_s

    def ask(self, audio: np.ndarray) -> float:
        return self.put(0, self.now + self.rng.uniform(0.6, 1.5), audio)

    def play(self, scenes: dict[str, float]) -> None:
        weights = np.array(list(scenes.values()))
        for name in self.rng.choice(list(scenes), size=9, p=weights / weights.sum()):
            self.scene(name)

    def scene(self, name: str) -> None:
        uniform = self.rng.uniform
        question = self.pick("words" if name == "word" else "sentences")
        if name == "pause":
            question = self.joined("sentences", "", seconds(question) + 2, (0.35, 0.8))
        end_s = self.ask(question)
        if name == "unheard":
            self.find("unheard_caller", end_s)
            end_s = self.put(0, end_s + uniform(5, 7), self.pick("sentences"))
        if name == "bark":
            self.put(0, end_s + uniform(0.8, 1.4), self.pick("events") * gain(-4))
            self.reply(end_s, self.speech(2), uniform(2.6, 3.8))
        elif name in ("yielded", "ignored", "talked_through", "false_stop"):
            self.overlap(name, end_s)
        else:
            self.reply(end_s, self.speech(2))

    def overlap(self, name: str, question_end_s: float) -> None:
        speech = self.speech(10)
        onset_s = self.next_loud(speech, self.rng.uniform(1.2, 2.5))
        runs_on = {
            "yielded": (0.25, 1.1),
            "ignored": (2.4, 3.6),
            "talked_through": (3, 4.5),
            "false_stop": (0.25, 0.45),
        }
        stop_s = self.next_loud(speech, onset_s + self.rng.uniform(*runs_on[name]))
        at_s = self.reply(question_end_s, speech[: round(stop_s * RATE)]) + onset_s
        talk_over_s = stop_s - onset_s
        if name in ("yielded", "ignored"):
            self.truth["interruptions"].append({"at_s": at_s, "talk_over_s": talk_over_s})
            if talk_over_s > 2:
                self.find("ignored_interruption", at_s)
            cut_in = self.joined("sentences", "", talk_over_s + 0.7, (0.15, 0.3))
            self.reply(self.put(0, at_s, cut_in), self.speech(2))
            return
        self.put(0, at_s, self.pick("acks") * gain(-3))
        if name == "false_stop":
            self.find("false_stop", at_s)
            self.truth["resumes"].append(self.now + self.rng.uniform(1.8, 2.8))
            self.now = self.put(1, self.truth["resumes"][-1], self.speech(2))


def through_line(
    tracks: np.ndarray, condition: str, noise: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    if condition == "quiet":
        tracks[:, 0] *= gain(rng.uniform(-22, -16))
    if condition == "noisy":
        bed = np.resize(np.roll(noise, rng.integers(len(noise))), len(tracks))
        tracks[:, 0] += bed / rms(bed) * gain(-24 - rng.uniform(10, 18))
    if condition == "echo":
        room = rng.normal(size=1600) * np.exp(-np.arange(1600) / 300) * 0.05
        room[0] = 1
        echo = signal.fftconvolve(tracks[:, 1], np.pad(room, (round(rng.uniform(0.08, 0.35) * RATE), 0)))[: len(tracks)]
        tracks[:, 0] += echo / rms(echo) * rms(tracks[:, 1]) * gain(rng.uniform(-20, -10))
    tracks += rng.normal(size=tracks.shape) * gain(-75 if condition == "quiet" else -66)
    if condition in ("clean", "quiet"):
        return tracks, RATE
    band = signal.butter(2, (300, 3400), "bandpass", fs=RATE, output="sos")
    narrow, wire = soxr.resample(signal.sosfiltfilt(band, tracks, axis=0), RATE, 8000), io.BytesIO()
    sf.write(wire, narrow.clip(-1, 1), 8000, "ULAW", format="WAV")
    wire.seek(0)
    return sf.read(wire)[0], 8000


def write_calls(about: str, conditions: tuple[str, ...], make: Callable[..., tuple[np.ndarray, int, dict]]) -> None:
    """A generator's command. `make` gives one call's audio, its rate and its truth."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("out", type=Path)
    parser.add_argument("--material", type=Path, required=True, help="a folder of clips for each kind of sound")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--calls", type=int, default=6, help="calls per condition, about two minutes each")
    args = parser.parse_args()
    clips = {
        folder.name: {file.stem: sf.read(file)[0] for file in sorted(folder.glob("*.flac"))}
        for folder in args.material.iterdir()
    }
    args.out.mkdir(parents=True, exist_ok=True)
    for c, condition in enumerate(conditions):
        for n in range(args.calls):
            audio, rate, truth = make(clips, np.random.default_rng([args.seed, c, n]), condition, n)
            sf.write(args.out / f"{condition}-{n}.wav", audio.clip(-1, 1), rate, "PCM_16")
            (args.out / f"{condition}-{n}.truth.json").write_text(json.dumps(truth, indent=1))


def plain_call(clips: dict, rng: np.random.Generator, condition: str, n: int) -> tuple[np.ndarray, int, dict]:
    call = Call(clips, rng)
    call.play(SCENES)
    noise = list(clips["noise"].values())[n % len(clips["noise"])]
    return *through_line(call.tracks[: round((call.now + 1) * RATE)], condition, noise, rng), call.truth


if __name__ == "__main__":
    write_calls(__doc__, CONDITIONS, plain_call)
