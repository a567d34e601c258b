"""One review worker against two, on a backlog with no transcription: python -m benchmarks.load.backlog WAV...

The recordings are imported once, into a Lab on PostgreSQL and Redis. Each round forgets what was heard, queues every
call and waits for the last review. Rounds with one worker and with two take turns, and starting a worker is not timed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.calls.rig import join
from tests.support.backends import Postgres, Redis
from tests.support.lab import Lab
from tests.support.waiting import wait_until

TARGET_RATIO = 1.7
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
WARM_UP_CALLS = 20


def import_recordings(paths):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from calls.models import Call
    from reviews.ingest.importing import ImportOptions, import_uploads
    from voicelab.runtime.first_run import prepare_home

    workspace, _ = prepare_home()
    for path in paths:
        import_uploads(workspace, [SimpleUploadedFile(path.name, path.read_bytes())], ImportOptions(timing_only=True))
    return list(Call.objects.all())


def review_afresh(calls):
    """Gives the time taken, in seconds."""
    from reviews.lifecycle.backlog import owe_review, request_review
    from reviews.models import Hearing, PendingReview, Review

    for model in (Hearing, Review):
        model.objects.all().delete()
    for call in calls:
        owe_review(call, timing_only=True)
    started = time.perf_counter()
    for call in calls:
        request_review(call)
    wait_until(lambda: not PendingReview.objects.exists(), "the backlog", 3600)
    taken_s = time.perf_counter() - started
    assert Review.objects.exclude(score=None).count() == len(calls)
    return taken_s


def time_workers(lab, calls, count):
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(lab.running("worker", "reviews"))
        time.sleep(8)
        review_afresh(calls[:WARM_UP_CALLS])
        return review_afresh(calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", nargs="+", type=Path, metavar="WAV", help="each with two channels")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with Postgres() as postgres, Redis() as redis, tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder) / "home", DATABASE_URL=postgres.new_url(), REDIS_URL=redis.new_url(), **ONE_THREAD)
        lab.run("token")
        join(lab)
        from reviews.models import PendingReview

        calls = import_recordings(options.recordings)
        PendingReview.objects.all().delete()
        rounds_s = [[time_workers(lab, calls, count) for count in (1, 2)] for _ in range(options.rounds)]

    print(f"{len(calls)} calls, {sum(call.duration_s for call in calls) / 60:.0f} minutes")
    for one_s, two_s in rounds_s:
        print(f"One worker {one_s:.1f} s, two workers {two_s:.1f} s: {one_s / two_s:.2f}x")
    ratio = statistics.median(one_s / two_s for one_s, two_s in rounds_s)
    print(f"Median {ratio:.2f}x")
    sys.exit(ratio < TARGET_RATIO)


if __name__ == "__main__":
    main()
