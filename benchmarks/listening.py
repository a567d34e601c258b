"""Race `voicelab review` against hotato and DeepEval on spliced calls, for accuracy and whole-process time.

uv run python -m benchmarks.listening BENCH --hotato PYTHON --deepeval PYTHON [--seed N] [--words] [--long]

BENCH holds splice_calls.py, peer_reviews.py and score_reviews.py. Each peer's PYTHON is of an environment of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import soundfile

REVIEW = [sys.executable, "-m", "voicelab", "review", "--json"]
CONDITIONS = ("clean", "phone", "quiet", "noisy", "echo")


@dataclass(frozen=True)
class Run:
    output: str
    wall_s: float
    peak_mb: float


def run(command: list) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:5]} failed")
    return Run(output, time.perf_counter() - started, usage.ru_maxrss / 1024)


def race(bench: Path, folder: Path, commands: dict[str, list]) -> None:
    calls = sorted(folder.glob("*.wav"))
    audio_s = sum(soundfile.info(call).duration for call in calls)
    print(f"{len(calls)} calls, {audio_s / 60:.0f} minutes")
    print(f"| | Waits | {' | '.join(CONDITIONS)} | Talk-over | Findings F1 | Time | Speed |")
    for name, command in commands.items():
        result = run([*command, *calls])
        score = [sys.executable, bench / "score_reviews.py", folder, "--json"]
        table = json.loads(subprocess.check_output(score, input=result.output, text=True))
        waits = " | ".join(f"{table[row]['waits_right']:.0%}" for row in ("all", *CONDITIONS))
        print(
            f"| {name} | {waits} | {table['all']['talk_over_right']:.0%} | {table['all']['findings_f1']:.3f} "
            f"| {result.wall_s:.1f} s | {audio_s / result.wall_s:,.0f}x |",
            flush=True,
        )


def time_long_calls(folder: Path, scratch: Path) -> None:
    """The 16 kHz calls, end to end, since a wide band takes the most memory."""
    path = scratch / "long.wav"
    for hours in (0.5, 2):
        with soundfile.SoundFile(path, "w", 16_000, 2, "PCM_16") as long_call:
            calls = cycle(sorted(folder.glob("clean-*.wav")))
            while long_call.frames < hours * 3600 * 16_000:
                long_call.write(soundfile.read(next(calls), dtype="int16")[0])
        result = run([*REVIEW, "--timing-only", path])
        print(f"One call of {hours} h: {result.wall_s:.1f} s, {result.peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--hotato", type=Path, metavar="PYTHON")
    parser.add_argument("--deepeval", type=Path, metavar="PYTHON")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--calls", type=int, default=8, help="for each of the five conditions")
    parser.add_argument("--words", action="store_true", help="also review with transcription")
    parser.add_argument("--long", action="store_true", help="also time and weigh calls of up to two hours")
    options = parser.parse_args()

    commands = {"Voice Lab": [*REVIEW, "--timing-only"]}
    for peer in ("hotato", "deepeval"):
        if python := getattr(options, peer):
            commands[peer] = [python, options.bench / "peer_reviews.py", peer]
    if options.words:
        commands["Voice Lab, with words"] = REVIEW
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "calls")
        splice = [options.bench / "splice_calls.py", folder, f"--seed={options.seed}", f"--calls={options.calls}"]
        subprocess.run([sys.executable, *splice], check=True)
        race(options.bench, folder, commands)
        if options.long:
            time_long_calls(folder, Path(scratch))


if __name__ == "__main__":
    main()
