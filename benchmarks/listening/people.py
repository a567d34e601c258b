"""Check listening against labelled barge-in clips and the segments of calls between two people.

uv run python -m benchmarks.listening.people DATA [--timing-only]

DATA holds barge-in-clips/ with labels.csv, and bank-calls/ with segments.csv.
"""

import argparse
import csv
import statistics
from itertools import groupby, pairwise
from pathlib import Path

from calls.backchannels import spoken_words
from reviews.listening import Transcribe, listen
from reviews.listening.transcribers import built_in_transcriber
from reviews.timeline import OverlapKind

TOLERANCE_S = 0.1
SAME_REPLY_S = 1.0


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def check_clips(folder: Path, transcribe: Transcribe | None) -> None:
    labels, right = read_rows(folder / "labels.csv"), 0
    for label in labels:
        overlaps = listen(folder / f"{label['clip']}.flac", transcribe=transcribe).overlaps
        agrees = len(overlaps) == 1 and all(
            overlap.kind == label["kind"]
            and abs(overlap.at_s - float(label["at_s"])) <= TOLERANCE_S
            and abs(overlap.talk_over_s - float(label["talk_over_s"] or overlap.talk_over_s)) <= TOLERANCE_S
            and (overlap.voice_stopped and overlap.kind is not OverlapKind.INTERRUPTION) == bool(label["finding"])
            for overlap in overlaps
        )
        right += agrees
        heard = [(overlap.kind.value, overlap.at_s, overlap.caller.text) for overlap in overlaps]
        print(f"{'right' if agrees else 'WRONG'} {label['clip']:24} {heard}")
    print(f"{right} of {len(labels)} clips get their label\n")


def check_waits(folder: Path, transcribe: Transcribe | None) -> None:
    errors_s, total = [], 0
    spoken = [row for row in read_rows(folder / "segments.csv") if spoken_words(row["text"])]
    for call, rows in groupby(spoken, lambda row: row["call"]):
        replies = listen(folder / f"{call}.flac", transcribe=transcribe).replies
        for turn, answer in pairwise(sorted(rows, key=lambda row: float(row["start_s"]))):
            end_s, start_s = float(turn["end_s"]), float(answer["start_s"])
            if (turn["role"], answer["role"]) != ("caller", "agent") or start_s < end_s:
                continue
            total += 1
            wait_s = next(
                (reply.wait_s for reply in replies if abs(reply.voice.start_s - start_s) < SAME_REPLY_S), None
            )
            if wait_s is not None:
                errors_s.append(abs(wait_s - (start_s - end_s)))
            if wait_s is None or errors_s[-1] > 2 * TOLERANCE_S:
                print(f"{call} at {start_s} s, {answer['text'][:24]!r}: labelled {start_s - end_s:.2f}, heard {wait_s}")
    within = [sum(error_s <= limit_s for error_s in errors_s) for limit_s in (TOLERANCE_S, 2 * TOLERANCE_S)]
    print(
        f"{len(errors_s)} of {total} waits found; {within[0]} within 100 ms, {within[1]} within 200 ms; "
        f"median difference {statistics.median(errors_s) * 1000:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--timing-only", action="store_true")
    options = parser.parse_args()
    transcribe = None if options.timing_only else built_in_transcriber()
    check_clips(options.data / "barge-in-clips", transcribe)
    check_waits(options.data / "bank-calls", transcribe)


if __name__ == "__main__":
    main()
