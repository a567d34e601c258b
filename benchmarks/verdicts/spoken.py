"""How often `says` is wrong about a reply that is only heard, through the phone band.

    python -m benchmarks.verdicts.spoken [--set tuning] [--replies 240] [--show]

The replies are laid into two-channel calls, which are heard and checked as any call is. `--keep FOLDER` keeps the
recordings and what was heard in them, so that a run can be resumed, or repeated after a change to the comparison.
"""

import argparse
import io
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.built_in_server import built_in_server
from benchmarks.verdicts.replies import SETS, replies
from calls.record.events import StepPlayed
from calls.record.snapshot import Snapshot
from calls.scenarios.conditions import at_speaking_level, through_phone
from reviews.analysis.assess import assess
from reviews.lifecycle.second_hearing import hear_doubts
from reviews.listening import Heard, arrange, hear
from reviews.listening.transcribers import built_in_transcriber
from reviews.verdicts.consulted import Consulted
from voicelab.modelserver.catalog import SECOND_HEARING_MODEL

RATE_HZ = 16_000
REPLIES_A_CALL = 24
QUESTION = "Could you tell me?"


def speak(http, text, voice, speed=1.0):
    body = {"model": "piper", "input": text, "voice": voice, "speed": speed, "response_format": "wav"}
    audio, rate_hz = soundfile.read(io.BytesIO(http.post("audio/speech", json=body).raise_for_status().content))
    return through_phone(at_speaking_level(soxr.resample(audio.astype(np.float32), rate_hz, RATE_HZ)))


def record(http, batch, path):
    """Gives the moment at which each question begins."""
    question, pause = speak(http, QUESTION, "john"), np.zeros((RATE_HZ, 2), np.float32)
    pieces, starts_s = [pause], []
    for reply in batch:
        starts_s.append(sum(map(len, pieces)) / RATE_HZ)
        answer = speak(http, reply.text, reply.voice, reply.speed)
        pieces += [np.outer(question, [1, 0]), pause, np.outer(answer, [0, 1]), pause]
    soundfile.write(path, np.concatenate(pieces), RATE_HZ)
    return starts_s


def kept(path, make):
    if not path.exists():
        path.write_text(json.dumps(make()))
    return json.loads(path.read_text())


def checked(http, batch, stem):
    audio = stem.with_suffix(".flac")
    starts_s = kept(stem.with_suffix(".starts"), lambda: record(http, batch, audio))
    first = kept(
        stem.with_suffix(".heard"),
        lambda: hear(audio, caller_channel="left", transcribe=built_in_transcriber()).model_dump(mode="json"),
    )
    timeline = arrange(Heard.model_validate(first))
    steps = [{"action": "say", "text": QUESTION, "checks": {"says": [reply.phrase]}} for reply in batch]
    snapshot = Snapshot(engine="outside", scenario={"steps": steps})
    events = [StepPlayed(at_s=at_s, step=index, action="say") for index, at_s in enumerate(starts_s)]
    store = stem.with_suffix(".again")

    def check(consulted):
        return assess(timeline, snapshot, events, consulted).checks

    consulted = hear_doubts(audio, check, Consulted(**kept(store, dict)), SECOND_HEARING_MODEL)
    store.write_text(consulted.model_dump_json())
    return check(consulted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--replies", type=int, default=240)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--show", action="store_true", help="print each reply that was misjudged or not judged")
    options = parser.parse_args()
    spoken, counts = list(replies(options.set, options.replies)), Counter()
    with built_in_server() as (http, _), tempfile.TemporaryDirectory() as scratch:
        for start in range(0, len(spoken), REPLIES_A_CALL):
            batch = spoken[start : start + REPLIES_A_CALL]
            stem = (options.keep or Path(scratch)) / f"{options.set}-{start}-{len(batch)}"
            for reply, check in zip(batch, checked(http, batch, stem), strict=True):
                counts.update((kind, reply.is_right, check.passed) for kind in (reply.kind, "all"))
                if options.show and check.passed != reply.is_right:
                    print(f"{'right' if reply.is_right else 'wrong'}, {reply.voice}: {reply.text} | {check.in_words}")
    print("Kind      Right: passed, failed, not judged   Wrong: passed, failed, not judged")
    for kind in ("number", "name", "negation", "all"):
        cells = (counts[kind, is_right, passed] for is_right in (True, False) for passed in (True, False, None))
        print(f"{kind:10}", *(f"{cell:10}" for cell in cells))
    half, unjudged = len(spoken) / 2, counts["all", True, None] + counts["all", False, None]
    print(
        f"Right replies failed: {counts['all', True, False] / half:.1%}. Wrong ones passed: "
        f"{counts['all', False, True] / half:.1%}. Not judged: {unjudged / len(spoken):.1%}."
    )


if __name__ == "__main__":
    main()
