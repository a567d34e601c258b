"""Times commands as whole processes, and periodic tasks in this one."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.management import get_commands

from benchmarks.scale.results import Results, Timing
from calls.models import Agent
from tests.support.lab import Lab
from tests.support.scale.counting import counting
from tests.support.scale.coverage import COMMANDS
from tests.support.scale.subjects import Subjects
from voicelab.directory.models import Contact
from voicelab.runtime.celery import app

TASK_RUNS = 3
IMPORTED_CONTACTS = 100


class Jobs:
    def __init__(self, lab: Lab, subjects: Subjects, results: Results, size: int, only: str) -> None:
        self.lab, self.subjects, self.results, self.size, self.only = lab, subjects, results, size, only

    def time_tasks(self) -> None:
        app.loader.import_default_modules()
        app.finalize()
        for entry in app.conf.beat_schedule.values():
            if re.search(self.only, name := f"{entry['task']} (every {entry['schedule']:,.0f} s)"):
                runs = [_run_task(app.tasks[entry["task"]]) for _ in range(TASK_RUNS)]
                times_ms, queries, query_times_ms = zip(*runs, strict=True)
                self.results.named(name).by_size[self.size] = Timing(
                    list(times_ms), max(queries), median(query_times_ms)
                )

    def time_commands(self, new_database: Callable[[], dict[str, str]], *, with_backup: bool) -> None:
        """`new_database` gives the variables that point a Lab at an empty database."""
        with TemporaryDirectory() as name:
            contacts, profiles, backup = (Path(name, file) for file in ("contacts.csv", "profiles.toml", "lab.zip"))
            known = self.subjects.rows(Contact)[:IMPORTED_CONTACTS]
            contacts.write_text("number,city\n" + "".join(f"{contact.number},Pune\n" for contact in known))
            arguments = {
                **dict.fromkeys(("token", "doctor", "what_if", "prompt_prices", "rebuild_voice_turns"), ()),
                "versions": (self.subjects.of(Agent).name,),
                "export_profiles": (),
                "import_profiles": (profiles,),
                "import_contacts": (contacts,),
                "capture": (self.subjects.call.pk, "--name", f"captured-{time.time_ns()}"),
                "backup": (backup,),
                "restore": (backup, "--without-keys"),
            }
            for command, given in arguments.items():
                if with_backup or backup not in given:
                    lab = Lab(Path(name, "home"), **new_database()) if command == "restore" else self.lab
                    printed = self._time(command, partial(lab.run, command, *given, check=False))
                    if command == "export_profiles":
                        profiles.write_text(printed)
        for command, owner in sorted(get_commands().items()):
            if owner in settings.LAB_APPS and command not in arguments:
                self.results.not_timed[f"voicelab {command}"] = COMMANDS.get(command)

    def _time(self, command: str, run: Callable) -> str:
        if not re.search(self.only, name := f"voicelab {command}"):
            return ""
        started_s = time.perf_counter()
        finished = run()
        result = self.results.named(name)
        result.by_size[self.size] = Timing([1000 * (time.perf_counter() - started_s)])
        if finished.returncode:
            result.errors.append(f"failed at {self.size:,} calls: {(finished.stdout + finished.stderr)[-400:]}")
        return finished.stdout


def _run_task(task: Callable[[], None]) -> tuple[float, int, float]:
    started_s = time.perf_counter()
    with counting() as tally:
        task()
    return 1000 * (time.perf_counter() - started_s), tally.queries, 1000 * tally.seconds
