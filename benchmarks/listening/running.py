"""Time a whole process, and score what it prints."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
REVIEW = [sys.executable, "-m", "voicelab", "review", "--json"]


@dataclass(frozen=True)
class Run:
    output: str
    wall_s: float
    peak_mb: float


def run(command: list) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:5]} failed")
    return Run(output, time.perf_counter() - started, usage.ru_maxrss / 1024)


def side_by_side(commands: dict[str, list], rounds: int) -> dict[str, Run]:
    """Each command's run of median length. They take turns, so that a busy moment falls on all alike."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: sorted((each[name] for each in runs), key=lambda r: r.wall_s)[rounds // 2] for name in commands}


def scored(script: str, output: str, *arguments: object) -> dict:
    return json.loads(subprocess.check_output([sys.executable, HERE / script, *arguments], input=output, text=True))
