"""Race the default review, with words, against faster-whisper's batched pipeline, for time and word errors.

uv run python -m benchmarks.listening.words DATA

DATA holds agent-calls/, and bank-calls/ with segments.csv, whose human transcripts give the word errors.
"""

import argparse
import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.listening.running import REVIEW, side_by_side
from calls.backchannels import spoken_words

COMMANDS = {"Voice Lab": REVIEW, "faster-whisper": [sys.executable, "-m", "benchmarks.listening.whisper_peer"]}


def word_error_rate(output: str, segments: Path) -> float:
    said, heard = defaultdict(list), defaultdict(list)
    with segments.open(newline="", encoding="utf-8") as file:
        for row in sorted(csv.DictReader(file), key=lambda row: float(row["start_s"])):
            said[row["call"], row["role"] == "caller"] += spoken_words(row["text"])
    for review in map(json.loads, output.splitlines()):
        for line in review["transcript"]:
            heard[Path(review["file"]).stem, line["speaker"] == "caller"] += spoken_words(line["text"])
    errors = sum(Levenshtein.distance(words, heard[side]) for side, words in said.items())
    return errors / sum(map(len, said.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for folder, pattern in (("agent-calls", "*.mp3"), ("bank-calls", "*.flac")):
        calls, segments = sorted((options.data / folder).glob(pattern)), options.data / folder / "segments.csv"
        runs = side_by_side({name: [*command, *calls] for name, command in COMMANDS.items()}, options.rounds)
        for name, result in runs.items():
            errors = f", word errors {word_error_rate(result.output, segments):.1%}" if segments.exists() else ""
            print(f"{folder}, {name}: {result.wall_s:.1f} s{errors}", flush=True)


if __name__ == "__main__":
    main()
