"""Time `voicelab up` from command to healthy, weigh it during a call, and time Ctrl-C in the middle of that call.

uv run python -m benchmarks.start_up
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from tests.support.lab import Lab
from tests.support.waiting import wait_until
from voicelab.modelserver.store import ensure_models

WEIGH_FOR_S = 12


def resident_mb(lab: Lab) -> float:
    """Pages shared between processes count once for each, so this overstates."""
    supervisor = psutil.Process(lab.process.pid)
    return sum(process.memory_info().rss for process in [supervisor, *supervisor.children(recursive=True)]) / 1e6


def timed(action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure_one_home(home: Path) -> dict[str, float]:
    lab = Lab(home)
    figures = {"--help (s)": timed(lambda: lab.run("--help")), "first start, empty home (s)": timed(lab.start)}
    try:
        # The first call is already under way, so this makes two at once.
        call_url = f"/api/calls/{lab.api.post('/api/calls/', json={}).json()['id']}/"
        wait_until(lambda: lab.api.get(call_url).json()["status"] == "running")
        weights = []
        for _ in range(WEIGH_FOR_S * 2):
            weights.append(resident_mb(lab))
            time.sleep(0.5)
        figures["peak memory, two calls (MB)"] = max(weights)
    finally:
        figures["Ctrl-C mid-call (s)"] = timed(lab.stop)
    figures["later start (s)"] = timed(lab.start)
    lab.stop()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    ensure_models()
    results = defaultdict(list)
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            for name, value in measure_one_home(Path(folder, "home")).items():
                results[name].append(value)
    for name, values in results.items():
        print(f"{name:30} median {statistics.median(values):8.2f}   worst {max(values):8.2f}")


if __name__ == "__main__":
    main()
