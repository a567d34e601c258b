"""Race `voicelab review` against hotato and DeepEval on spliced calls, for accuracy and whole-process time.

uv run python -m benchmarks.listening.spliced MATERIAL [--hotato PYTHON] [--deepeval PYTHON] [--seed N] [--long]

MATERIAL has a folder of clips for each kind of sound. Each peer's PYTHON is of an environment of its own.
"""

import argparse
import subprocess
import sys
import tempfile
from itertools import cycle, product
from pathlib import Path

import soundfile

from benchmarks.listening.running import HERE, REVIEW, run, scored, side_by_side


def race(folder: Path, commands: dict[str, list], rounds: int) -> None:
    calls = sorted(folder.glob("*.wav"))
    audio_s = sum(soundfile.info(call).duration for call in calls)
    print(f"\n{folder.name}: {len(calls)} calls, {audio_s / 60:.0f} minutes")
    for name, result in side_by_side({name: [*command, *calls] for name, command in commands.items()}, rounds).items():
        table = scored("score_reviews.py", result.output, folder, "--json")
        waits = ", ".join(f"{row} {figures['waits_right']:.1%}" for row, figures in table.items())
        print(
            f"{name}: waits {waits}; talk-over {table['all']['talk_over_right']:.1%}; "
            f"F1 {table['all']['findings_f1']:.3f}; {result.wall_s:.2f} s",
            flush=True,
        )


def time_long_calls(folder: Path, scratch: Path) -> None:
    """The 16 kHz calls, end to end, since a wide band takes the most memory."""
    path = scratch / "long.wav"
    for hours, channels in product((0.5, 2), (2, 1)):
        with soundfile.SoundFile(path, "w", 16_000, channels, "PCM_16") as long_call:
            calls = cycle(sorted(folder.glob("clean-*.wav")))
            while long_call.frames < hours * 3600 * 16_000:
                tracks = soundfile.read(next(calls))[0]
                long_call.write(tracks if channels == 2 else tracks.mean(axis=1))
        result = run([*REVIEW, "--timing-only", path])
        print(f"One call of {hours} h on {channels} track(s): {result.wall_s:.1f} s, {result.peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("material", type=Path)
    parser.add_argument("--hotato", type=Path, metavar="PYTHON")
    parser.add_argument("--deepeval", type=Path, metavar="PYTHON")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--calls", type=int, default=8, help="for each condition")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--words", action="store_true", help="also review with transcription")
    parser.add_argument("--long", action="store_true", help="also time and weigh calls of up to two hours")
    options = parser.parse_args()

    commands = {"Voice Lab": [*REVIEW, "--timing-only"]}
    for peer in ("hotato", "deepeval"):
        if python := getattr(options, peer):
            commands[peer] = [python, HERE / "peer_reviews.py", peer]
    if options.words:
        commands["Voice Lab, with words"] = REVIEW
    with tempfile.TemporaryDirectory() as scratch:
        for generator in ("splice_field_calls", "splice_calls"):
            folder = Path(scratch, generator)
            choices = [f"--material={options.material}", f"--seed={options.seed}", f"--calls={options.calls}"]
            subprocess.run([sys.executable, HERE / f"{generator}.py", folder, *choices], check=True)
            race(folder, commands, options.rounds)
        if options.long:
            time_long_calls(folder, Path(scratch))


if __name__ == "__main__":
    main()
