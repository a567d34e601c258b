#!/usr/bin/env python3
"""Splice calls whose agent sounds as deployed ones do: ambience, typing, hold music, ringing, cut-ins and stalls.

Writes CONDITION-N.wav (caller left, agent right) and CONDITION-N.truth.json, as splice_calls.py does.
"""

import numpy as np
from splice_calls import RATE, SCENES, Call, gain, rms, through_line, write_calls

CONDITIONS = ("ambience", "typing", "music", "ringing")
FIELD_SCENES = {**SCENES, "bark": 0, "starts_over": 2, "stall": 1.5}
RINGING_S = 13.0


class FieldCall(Call):
    def scene(self, name: str) -> None:
        uniform = self.rng.uniform
        if name == "starts_over":
            question, blurt = self.joined("sentences", "", 5, (0.1, 0.2)), self.speech(3)
            end_s = self.ask(question)
            at_s = end_s - len(question) / RATE + self.next_loud(question, uniform(1.0, 2.0))
            self.put(1, at_s, blurt[: round(self.next_loud(blurt, uniform(0.7, 1.5)) * RATE)])
            self.find("cut_in", at_s)
            self.truth["resumes"].append(at_s)
            self.reply(end_s, self.speech(2))
        elif name == "stall":
            speech = self.speech(7)
            broken = round(self.next_loud(speech, uniform(2.0, 3.0)) * RATE)
            self.reply(self.ask(self.pick("sentences")), speech[:broken])
            self.find("stalled_reply", self.now)
            self.truth["resumes"].append(self.now + uniform(3, 7))
            self.now = self.put(1, self.truth["resumes"][-1], speech[broken:])
        else:
            super().scene(name)

    def loop(self, clip: np.ndarray, length_s: float, level_db: float) -> np.ndarray:
        looped = np.resize(np.roll(clip, self.rng.integers(len(clip))), round(length_s * RATE))
        return looped * gain(level_db) / rms(clip)

    def while_thinking(self, clip: np.ndarray, level_db: float) -> None:
        """Played from 0.3 s into each longer wait until the reply, as a framework's thinking sound is."""
        for reply in self.truth["replies"]:
            if reply["wait_s"] > 1.2:
                self.put(1, reply["caller_end_s"] + 0.3, self.loop(clip, reply["wait_s"] - 0.3, level_db))


def chords(rng: np.random.Generator) -> np.ndarray:
    """Plucked triads, for material that has no recorded music."""
    time = np.arange(round(rng.uniform(0.3, 0.6) * RATE)) / RATE
    notes = [220 * 2 ** ((root + np.array([0, 4, 7])) / 12) for root in rng.integers(0, 12, 32)]
    return np.concatenate(
        [
            sum(np.sin(2 * np.pi * hz * k * time) / k**2 for hz in chord for k in (1, 2, 3)) * np.exp(-3 * time)
            for chord in notes
        ]
    )


def after_ringing(tracks: np.ndarray, truth: dict, rng: np.random.Generator) -> np.ndarray:
    time = np.arange(round(RINGING_S * RATE)) / RATE
    pitches, on_s, every_s = [((440, 480), 2, 6), ((425,), 1, 5), ((400, 450), 0.4, 3)][rng.integers(3)]
    ringing = np.zeros((len(time), 2))
    ringing[:, rng.integers(2)] = sum(0.05 * np.sin(2 * np.pi * hz * time) for hz in pitches) * (time % every_s < on_s)
    truth["resumes"] = [at_s + RINGING_S for at_s in truth["resumes"]]
    for item in truth["replies"] + truth["interruptions"] + truth["findings"]:
        for key in item.keys() & {"at_s", "caller_end_s", "reply_start_s"}:
            item[key] += RINGING_S
    return np.concatenate([ringing, tracks])


def field_call(clips: dict, rng: np.random.Generator, condition: str, n: int) -> tuple[np.ndarray, int, dict]:
    call, thinking = FieldCall(clips, rng), clips["thinking"]
    call.play(FIELD_SCENES)
    beds = list(clips.get("ambience", clips["noise"]).values())
    if condition in ("ambience", "typing"):
        level_db = rng.uniform(-50, -40) if condition == "ambience" else -62
        call.put(1, 0, call.loop(beds[n % len(beds)], call.now + 1, level_db))
    if condition == "typing":
        call.while_thinking(thinking["typing"], rng.uniform(-50, -34))
    if condition == "music":
        call.while_thinking(thinking["music"] if "music" in thinking else chords(rng), rng.uniform(-40, -30))
    tracks = call.tracks[: round((call.now + 1) * RATE)]
    if condition == "ringing":
        tracks = after_ringing(tracks, call.truth, rng)
    return *through_line(tracks, ("clean", "phone")[n % 2], beds[0], rng), call.truth


if __name__ == "__main__":
    write_calls(__doc__, CONDITIONS, field_call)
