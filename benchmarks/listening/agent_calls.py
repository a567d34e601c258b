"""Score reviews of real calls to a deployed agent: as saved, with the sides exchanged, and mixed to one track.

uv run python -m benchmarks.listening.agent_calls FOLDER [--hotato PYTHON]

FOLDER holds MP3s with the agent on the left, and waits.csv. hotato is told the sides; the Lab is told nothing.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.listening.running import HERE, REVIEW, run, scored
from reviews.listening.pipeline import read_tracks


def copies(calls: list[Path], folder: Path, *, mixed: bool) -> list[Path]:
    """WAVs with the caller on the left, or on one track."""
    folder.mkdir()
    for call in calls:
        caller, agent = read_tracks(call, "right")
        tracks = np.stack([caller.samples, agent.samples], axis=1) / 32768
        soundfile.write(folder / f"{call.stem}.wav", tracks.mean(axis=1) if mixed else tracks, caller.rate, "PCM_16")
    return sorted(folder.iterdir())


def report(name: str, command: list, labels: Path, caller_channel: str | None = None) -> None:
    output = run(command).output
    score = scored("score_agent_calls.py", output, labels)
    line = (
        f"{name}: {score['waits_right']:.0%} of {score['waits']} waits, {score['slow_found']} of {score['slow']} slow"
    )
    if caller_channel:
        sides = [json.loads(review)["caller_channel"] for review in output.splitlines()]
        line += f", sides right in {sides.count(caller_channel)} of {len(sides)}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hotato", type=Path, metavar="PYTHON")
    options = parser.parse_args()
    calls, labels = sorted(options.folder.glob("*.mp3")), options.folder / "waits.csv"
    with tempfile.TemporaryDirectory() as scratch:
        exchanged = copies(calls, Path(scratch, "exchanged"), mixed=False)
        mixed = copies(calls, Path(scratch, "mixed"), mixed=True)
        for mode, review in (("with words", REVIEW), ("timing only", [*REVIEW, "--timing-only"])):
            report(f"As saved, {mode}", [*review, *calls], labels, "right")
            report(f"Exchanged, {mode}", [*review, *exchanged], labels, "left")
            report(f"Mixed, {mode}", [*review, *mixed], labels)
        if options.hotato:
            report("hotato", [options.hotato, HERE / "peer_reviews.py", "hotato", *exchanged], labels)


if __name__ == "__main__":
    main()
