"""The memory of `voicelab up` under steady use: python -m benchmarks.load.soak [--minutes 30]

Side by side and without a break: test calls of every scenario on the built-in models; chat turns, each watched over a
socket; browser calls; imports; and the main pages. Memory is each process's resident set less its mapped files.
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from uuid import uuid4

import numpy as np
from websockets.sync.client import connect

from benchmarks.calls.rig import fresh_lab, spoken
from tests.support.lab import Lab
from tests.support.waiting import wait_until

SAMPLE_EVERY_S = 5
WINDOWS = 6
# From the second window to the last. The first is spent loading what is loaded once.
MOST_GROWTH = 0.05
PROCESSES = ("web", "calls", "reviews", "default", "voicelab.modelserver")
QUESTIONS = ("When do you open?", "How much is a full service?", "Can I rent a bike?", "Where is the shop?")
PAGES = ("/lab/home/", "/admin/calls/call/", "/lab/place-call/", "/api/calls/", "/metrics")


class Use:
    """Each method does one thing that people do, to its end."""

    def __init__(self, lab: Lab, question):
        self._lab, self._question = lab, question
        self._scenarios = cycle(["questions", "interruptions", "backchannels", "hesitant"])
        self._questions = cycle(QUESTIONS)
        self._latest_call_id = None

    def test_call(self):
        placed = self._lab.api.post("/api/calls/", json={"scenario": next(self._scenarios)}).raise_for_status()
        self._latest_call_id = self._reviewed(placed.json()["id"])

    def browser_call(self):
        from calls.transports.browser import REPORT
        from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, RATE_HZ, to_pcm16

        audio = np.pad(self._question, (RATE_HZ, 8 * RATE_HZ - len(self._question)))
        with self._socket("talk/call/") as socket:
            call_id = json.loads(socket.recv())["call_id"]
            socket.recv()
            for frame in audio.reshape(-1, FRAME_SAMPLES):
                socket.send(REPORT.pack(0, 0, 0, 0) + to_pcm16(frame))
                time.sleep(FRAME_S)
        self._reviewed(call_id)

    def chat_turn(self):
        turn = {"conversation_id": str(uuid4()), "request_id": str(uuid4()), "text": next(self._questions)}
        with self._socket(f"stages/{turn['conversation_id']}/"):
            self._lab.api.post("/api/chat/", json=turn).raise_for_status()

    def import_recording(self):
        if self._latest_call_id:
            wav = self._lab.api.get(f"/api/calls/{self._latest_call_id}/recording/").raise_for_status().content
            # Its last samples differ each time, or it would be known for a duplicate.
            files = {"files": ("call.wav", wav[:-4] + uuid4().bytes[:4])}
            imported = self._lab.api.post("/api/calls/import/", files=files).raise_for_status()
            self._reviewed(imported.json()["calls"][0]["id"])

    def round_of_pages(self):
        for path in PAGES:
            client = self._lab.pages if path.startswith(("/admin/", "/lab/")) else self._lab.api
            client.get(path).raise_for_status()
        if self._latest_call_id:
            self._lab.pages.get(f"/lab/live/{self._latest_call_id}/", follow_redirects=True).raise_for_status()

    def _socket(self, path):
        url, headers = (
            f"{self._lab.url.replace('http', 'ws')}/ws/{path}",
            {"Authorization": f"Bearer {self._lab.token}"},
        )
        return connect(url, additional_headers=headers, proxy=None, max_queue=None)

    def _reviewed(self, call_id):
        call = wait_until(lambda: (c := self._lab.api.get(f"/api/calls/{call_id}/").json())["review"] and c, "it", 600)
        assert call["status"] == "done", call["failure"]
        return call_id


def memory_mb(process):
    usages = [each.memory_info() for each in (process, *process.children(recursive=True))]
    return sum(usage.rss - usage.shared for usage in usages) / 1e6


def soak(lab, use, duration_s):
    """Gives each process's samples, and how often each thing was done."""
    pauses_s = {
        use.test_call: 0,
        use.browser_call: 20,
        use.chat_turn: 5,
        use.import_recording: 30,
        use.round_of_pages: 2,
    }
    processes = {name: lab.child(name) for name in PROCESSES}
    deadline, samples_mb, done = time.monotonic() + duration_s, defaultdict(list), Counter()

    def repeat(action):
        while time.monotonic() < deadline:
            action()
            done[action.__name__] += 1
            time.sleep(pauses_s[action])

    with ThreadPoolExecutor(len(pauses_s)) as threads:
        repeats = [threads.submit(repeat, action) for action in pauses_s]
        while time.monotonic() < deadline and not any(each.done() for each in repeats):
            for name, process in processes.items():
                samples_mb[name].append(memory_mb(process))
            time.sleep(SAMPLE_EVERY_S)
        deadline = 0
    for each in repeats:
        each.result()
    return samples_mb, done


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    with fresh_lab() as (lab, workspace):
        samples_mb, done = soak(lab, Use(lab, *spoken(workspace, QUESTIONS[:1])), 60 * options.minutes)
        errors = [line for line in lab.output.splitlines() if " ERROR " in line]
    print(", ".join(f"{count} x {action}" for action, count in done.items()))
    print(f"{len(errors)} errors were logged", *errors[:10], sep="\n")
    print(f"Median megabytes in each {options.minutes / WINDOWS:g} minutes, and growth from the second to the last:")
    growths = []
    for name, samples in samples_mb.items():
        medians_mb = [statistics.median(window) for window in np.array_split(samples, WINDOWS)]
        growths.append(medians_mb[-1] / medians_mb[1] - 1)
        print(f"{name:22}", *(f"{median:6.0f}" for median in medians_mb), f"{growths[-1]:+7.1%}")
    sys.exit(bool(errors) or bool(max(growths) > MOST_GROWTH))


if __name__ == "__main__":
    main()
