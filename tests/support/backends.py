"""Throwaway PostgreSQL, Redis and S3 servers on loopback.

`python -m tests.support.backends COMMAND...` runs a command, usually pytest, with the TEST_*_URL variables set.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
import redis

from tests.support.waiting import wait_until
from voicelab.web.network import LOOPBACK, free_port, is_listening

# Whatever the environment holds, no S3 client of a test may look for a cloud's credentials.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def find_program(name):
    debian_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, debian_folders)]))
    return found or pytest.skip(f"{name} is not installed")


class Server:
    """Running while it is entered. `stop` and `start` restart it on the same port and folder."""

    user = None
    stop_signal = signal.SIGTERM

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="voicelab-backend-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=output, stderr=output
            )
        wait_until(lambda: self.process.poll() is not None or self.answers(), type(self).__name__)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def answers(self):
        return is_listening(LOOPBACK, self.port)


class Postgres(Server):
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    stop_signal = signal.SIGINT

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=lab", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [find_program("initdb"), *options, "data"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        return [find_program("postgres"), "-D", "data", "-h", LOOPBACK, "-p", str(self.port), "-k", "", "-F"]

    def url(self, database="postgres"):
        return f"postgresql://lab@{LOOPBACK}:{self.port}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_url(self):
        name = f"lab_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def command(self):
        return [find_program("redis-server"), "--bind", LOOPBACK, "--port", str(self.port), "--save", ""]

    def new_url(self):
        url = f"redis://{LOOPBACK}:{self.port}/0"
        with redis.Redis.from_url(url) as client:
            client.flushall()
        return url


class S3(Server):
    def command(self):
        return [sys.executable, "-m", "moto.server", "--host", LOOPBACK, "--port", str(self.port)]

    def new_url(self):
        bucket = f"lab-{uuid.uuid4().hex}"
        httpx.put(f"http://{LOOPBACK}:{self.port}/{bucket}", timeout=60, trust_env=False).raise_for_status()
        return f"http://tests:only-for-tests@{LOOPBACK}:{self.port}/{bucket}"


class Backends:
    def __init__(self, stack):
        self.postgres, self.redis, self.s3 = (stack.enter_context(kind()) for kind in (Postgres, Redis, S3))

    def new_variables(self):
        """The variables of a distributed Lab with nothing in it."""
        return {
            "DATABASE_URL": self.postgres.new_url(),
            "REDIS_URL": self.redis.new_url(),
            "STORAGE_URL": self.s3.new_url(),
        }


@contextmanager
def running_backends():
    for name in ("initdb", "redis-server"):
        find_program(name)
    with ExitStack() as stack:
        yield Backends(stack)


@pytest.fixture(scope="session")
def backends():
    with running_backends() as backends:
        yield backends


if __name__ == "__main__":
    with running_backends() as servers:
        variables = {f"TEST_{name}": url for name, url in servers.new_variables().items()}
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, **variables}))
