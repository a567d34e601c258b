"""Time large imports on SQLite, and the longest that each keeps another writer, such as a call's journal, waiting.

uv run python -m benchmarks.imports [--rows 100000]
"""

import argparse
import os
import random
import sqlite3
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module

import django
from django.db import connection

WRITE_EVERY_S = 0.05


def longest_wait_s(database: str, stop: threading.Event) -> float:
    longest_s = 0.0
    with closing(sqlite3.connect(database, timeout=600, isolation_level=None)) as writer:
        while not stop.wait(WRITE_EVERY_S):
            started = time.perf_counter()
            writer.execute("BEGIN IMMEDIATE")
            longest_s = max(longest_s, time.perf_counter() - started)
            writer.execute("COMMIT")
    return longest_s


def report(label: str, action) -> None:
    stop = threading.Event()
    with ThreadPoolExecutor(1) as beside:
        waited = beside.submit(longest_wait_s, connection.settings_dict["NAME"], stop)
        started = time.perf_counter()
        try:
            outcome = action()
        finally:
            stop.set()
        took_s = time.perf_counter() - started
    print(f"{label:<10} {took_s:5.1f} s, another writer waited {waited.result():4.1f} s. {outcome}")


def measure(workspace, rows: int) -> None:
    # These import models, so they can load only once Django is set up on the throwaway home.
    import_file = import_module("rerank.knowledge.importing").import_file
    import_contacts = import_module("voicelab.directory.contacts_csv").import_contacts
    import_profiles = import_module("voicelab.profiles.profile_file").import_profiles

    numbers = [f"+9198{digits:08d}" for digits in random.Random(rows).sample(range(10**8), rows)]
    answer = "It is a sentence of a common length. " * 4
    faq = "question,answer\n" + "".join(f"What is item {row}?,{answer}\n" for row in range(rows))
    sheet = "number,name,city\n" + "".join(f"{number},Caller {number[-5:]},Pune\n" for number in numbers)
    file = "".join(f'[contact."{number}"]\nend_silence_ms = {400 + int(number[-3:])}\n' for number in numbers)
    report("knowledge", lambda: import_file(workspace.pk, "faq.csv", faq.encode()))
    report("contacts", lambda: import_contacts(workspace, sheet.encode()))
    report("profiles", lambda: import_profiles(workspace, file.encode(), None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            VOICELAB_HOME=home, DATABASE_URL="", SECRET_KEY="benchmark", DJANGO_SETTINGS_MODULE="voicelab.settings"
        )
        django.setup()
        measure(import_module("voicelab.runtime.first_run").prepare_home()[0], rows)


if __name__ == "__main__":
    main()
