"""Turn people's whole turns, pauses and all, into scenarios, and score an agent's turn-taking on them.

python -m benchmarks.calls.real_callers make BANK_CALLS OUT       writes OUT/callers-N.yaml and their clips
python -m benchmarks.calls.real_callers score OUT RECORDING...    one recording for each scenario, in order

BANK_CALLS holds two-channel calls of the Harper Valley corpus, caller left, and their `segments.csv`.
A cut-in is a turn during which the agent began to speak. The agent's track must be silent between its replies.
"""

import csv
import json
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

RATE, TURNS_A_CALL, LONGEST_PAUSE_S = 16_000, 9, 1.6
PAUSE_S, NEVER_ANSWERED_S = 0.4, 15.0


def sounding(track, below_peak_db):
    """The times, in 10 ms steps, at which the track is within that much of its peak."""
    level = np.sqrt((track[: len(track) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1))
    return np.flatnonzero(level > level.max() * 10 ** (-below_peak_db / 20)) / 100


def track_of(path, channel=0):
    audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(audio[:, channel], rate, RATE)


def trimmed(clip):
    times = sounding(clip, 30)
    clip = clip[round(times[0] * RATE) : round((times[-1] + 0.01) * RATE)]
    return clip * 0.5 / np.abs(clip).max()


def is_one_turn(clip):
    return len(clip) >= RATE and np.diff(sounding(clip, 30)).max() <= LONGEST_PAUSE_S


def turns_of(source, wanted_role="caller"):
    """The corpus's other role is `agent`, a person too."""
    with (source / "segments.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["text"][:1].isalpha()]
    for (call, role), group in groupby(rows, key=lambda row: (row["call"], row["role"])):
        parts = list(group)
        audio, rate = soundfile.read(source / f"{call}.flac", dtype="float32")
        start, stop = round(float(parts[0]["start_s"]) * rate), round(float(parts[-1]["end_s"]) * rate)
        clip = soxr.resample(audio[start:stop, int(role != "caller")], rate, RATE)
        if role == wanted_role and is_one_turn(clip):
            yield trimmed(clip)


def turns_on(track):
    """Of a side with no transcript: whatever lies between pauses too long for a turn."""
    times = sounding(track, 30)
    for run in np.split(times, np.flatnonzero(np.diff(times) > LONGEST_PAUSE_S) + 1):
        if is_one_turn(clip := track[round(run[0] * RATE) : round((run[-1] + 0.01) * RATE)]):
            yield trimmed(clip)


def groups_of(data):
    """The rules were adjusted on the bank's calls, and on no other speech."""

    def turns_in(pattern, channel=0):
        return [clip for path in sorted(data.glob(pattern)) for clip in turns_on(track_of(path, channel))]

    yield "Bank callers, tuned on", list(turns_of(data / "bank-calls"))
    yield "Bank clerks, tuned on", list(turns_of(data / "bank-calls", "agent"))
    yield "People, held out", turns_in("splice/sentences/*.flac") + turns_in("barge-in-clips/*.flac")
    yield "A synthetic patient, held out", turns_in("agent-calls/*.mp3", 1)


def in_calls(turns):
    return [turns[first : first + TURNS_A_CALL] for first in range(0, len(turns), TURNS_A_CALL)]


def waits_s(clips, caller, agent):
    """The wait after each clip, or None where the agent cut in on it."""
    heard = sounding(agent, 40)
    onsets = heard[np.r_[True, np.diff(heard) > 0.4]]
    for clip in clips:
        start_s = signal.correlate(caller, clip, "valid", "fft").argmax() / RATE
        end_s = start_s + len(clip) / RATE
        was_cut = ((onsets > start_s) & (onsets < end_s)).any()
        yield None if was_cut else float(min([*onsets[onsets >= end_s] - end_s, NEVER_ANSWERED_S]))


def figures(clips, all_waits_s):
    answered_s = [wait_s for wait_s in all_waits_s if wait_s is not None]
    return {
        "turns": len(clips),
        "with_a_pause": sum(bool(np.diff(sounding(clip, 30)).max() >= PAUSE_S) for clip in clips),
        "cut_ins": len(all_waits_s) - len(answered_s),
        "median_wait_s": round(float(np.median(answered_s)), 2),
        "mean_wait_s": round(float(np.mean(answered_s)), 2),
        "p90_wait_s": round(float(np.percentile(answered_s, 90)), 2),
        "waits_over_2_s": sum(wait_s > 2 for wait_s in answered_s),
    }


def make(source, out):
    out.mkdir(parents=True, exist_ok=True)
    names = []
    for clip in turns_of(source):
        names.append(f"turn-{len(names):02}.flac")
        soundfile.write(out / names[-1], clip, RATE)
    for n, part in enumerate(in_calls(names)):
        steps = "".join(f"  - {{say: '', recording: {name}}}\n" for name in part)
        (out / f"callers-{n}.yaml").write_text(f"name: callers-{n}\nsteps:\n{steps}")


def clips_in(folder):
    return [soundfile.read(file, dtype="float32")[0] for file in sorted(folder.glob("turn-*.flac"))]


def score(folder, recordings):
    clips, waits = clips_in(folder), []
    for part, recording in zip(in_calls(clips), recordings, strict=True):
        audio, rate = soundfile.read(recording)
        waits += waits_s(part, *soxr.resample(audio, rate, RATE).T)
    return figures(clips, waits)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", source, out]:
            make(Path(source), Path(out))
        case ["score", folder, *recordings]:
            print(json.dumps(score(Path(folder), recordings)))
        case _:
            sys.exit(__doc__)
