"""Times every page, route, command and periodic task as one Lab grows, and fails if a target is missed.

uv run python -m benchmarks.scale --seed 7
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import django

from tests.support.backends import Postgres, Redis
from tests.support.lab import TEST_PROCESS_VARIABLES, Lab
from tests.support.servers import answers
from tests.support.waiting import wait_until
from voicelab.modelserver.store import ensure_models
from voicelab.runtime.processes.supervisor import Child
from voicelab.storage.home import Home
from voicelab.web.network import LOOPBACK, free_port


class KeptPostgres(Postgres):
    """In a folder that outlives it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()

    def __enter__(self) -> "KeptPostgres":
        if not self.folder.exists():
            self.folder.mkdir()
            self.prepare()
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000], metavar="CALLS")
    parser.add_argument("--embedded", action="store_true", help="use SQLite, in place of PostgreSQL and Redis")
    parser.add_argument("--runs", type=int, default=20, help="of each route that is near its target at the last size")
    parser.add_argument("--only", default="", metavar="REGEX", help="time only what has this in its name")
    parser.add_argument("--backup-up-to", type=int, default=10_000, metavar="CALLS", help="and restore; default 10,000")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the Lab here; a later run skips the sizes that it has passed"
    )
    return parser.parse_args()


def start_model_server(stack: ExitStack, folder: Path) -> str:
    ensure_models()
    port, log = free_port(), stack.enter_context((folder / "model-server.log").open("w"))
    server = Child("model server", ["voicelab.modelserver", "--port", str(port)], log)
    server.start()
    stack.callback(server.kill)
    wait_until(lambda: answers(f"http://{LOOPBACK}:{port}/health"), "the model server")
    return f"http://{LOOPBACK}:{port}/v1"


def main() -> int:
    options = parse_options()
    with ExitStack() as stack:
        parent = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="voicelab-scale-")))
        folder = parent.resolve() / f"{'sqlite' if options.embedded else 'postgresql'}-seed-{options.seed}"
        folder.mkdir(parents=True, exist_ok=True)
        if not options.keep:
            parent.chmod(0o755)  # PostgreSQL may run as another user.
        variables = {
            "DJANGO_SETTINGS_MODULE": "benchmarks.scale.settings",
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "MODEL_SERVER_URL": start_model_server(stack, folder),
        }
        postgres = None if options.embedded else stack.enter_context(KeptPostgres(folder / "postgres"))
        if postgres:
            variables |= {"DATABASE_URL": postgres.url(), "REDIS_URL": stack.enter_context(Redis()).new_url()}
        lab = Lab(folder / "home", **variables)
        for name in TEST_PROCESS_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(lab.environment)
        Home(lab.home).create()
        django.setup()
        results = import_module("benchmarks.scale.measuring").measure(
            lab, lambda: {"DATABASE_URL": postgres.new_url()} if postgres else {}, options
        )
    results.show()
    return int(bool(results.misses()))


if __name__ == "__main__":
    sys.exit(main())
