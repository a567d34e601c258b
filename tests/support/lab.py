"""A real `voicelab up`, driven from outside as a user would."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from functools import cached_property

import httpx
import psutil
import pytest

from tests.support.servers import answers
from tests.support.waiting import wait_until
from voicelab.web.network import LOOPBACK, free_port

TEST_PROCESS_VARIABLES = (
    "DJANGO_SETTINGS_MODULE",
    "DJANGO_ALLOW_ASYNC_UNSAFE",
    "SECRET_KEY",
    "DATABASE_URL",
    "REDIS_URL",
    "STORAGE_URL",
)
LOAD_DEMO_QUIETLY = """
from django.core.management import call_command
from calls.models import DemoProgress
from voicelab.runtime.first_run import prepare_home
workspace, administrator = prepare_home()
call_command("demo", call=False)
DemoProgress.objects.update(called=True)
"""


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Lab:
    """A home and the commands run in it. As a context manager, it runs `voicelab up` until it is healthy."""

    def __init__(self, home, *, command=(sys.executable, "-m", "voicelab"), **variables):
        self.home = home
        self.command = command
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.log = home.with_name(f"{home.name}.log")
        inherited = {name: value for name, value in os.environ.items() if name not in TEST_PROCESS_VARIABLES}
        self.environment = {**inherited, "VOICELAB_HOME": str(home), **variables}

    def run(self, *arguments, check=True):
        """Run `voicelab ARGUMENTS` to its end, and return the CompletedProcess with its output as text."""
        finished = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.home.parent,
            capture_output=True,
            text=True,
        )
        assert not check or finished.returncode == 0, finished.stdout + finished.stderr
        return finished

    def shell(self, code):
        return self.run("shell", "--no-imports", "-c", code).stdout

    def with_tables_of(self, migrated_home):
        """Spares it migrating an empty database."""
        shutil.copytree(migrated_home, self.home, dirs_exist_ok=True)
        return self

    def load_demo(self, then=""):
        """Spares `up` its first call, a minute's work. The code `then` can use `workspace` and `administrator`."""
        return self.shell(LOAD_DEMO_QUIETLY + then)

    def spawn(self, *arguments, **options):
        """Start `voicelab ARGUMENTS` with its output added to the log."""
        with self.log.open("a") as log:
            return subprocess.Popen(
                [*self.command, *map(str, arguments)],
                env=self.environment,
                cwd=self.home.parent,
                stdout=log,
                stderr=log,
                **options,
            )

    @contextmanager
    def running(self, *arguments):
        """Keep `voicelab ARGUMENTS`, such as a worker, running meanwhile."""
        with self.spawn(*arguments, start_new_session=True) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def start(self, *options):
        self.process = self.spawn("up", "--port", self.port, *options)
        try:
            wait_until(lambda: self.process.poll() is not None or self.healthy(), "the Lab to start", 360)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def healthy(self):
        return answers(f"{self.url}/healthz")

    def child(self, *words):
        """The supervised process whose command line holds these words: "web", "calls", "voicelab.modelserver"."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if set(words) <= set(child.cmdline()):
                    return child
        return None

    def query(self, sql):
        """Rows from the embedded database."""
        with closing(sqlite3.connect(self.home / "voicelab.sqlite3")) as database:
            return database.execute(sql).fetchall()

    @property
    def output(self):
        return self.log.read_text()

    @cached_property
    def password(self):
        return wait_until(lambda: re.search(r"Password: +(\S+)", self.output), "the password")[1]

    @cached_property
    def token(self):
        return self.run("token").stdout.strip()

    @cached_property
    def api(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    @cached_property
    def pages(self):
        """A client that is signed in as the administrator."""
        client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        csrf_token = client.get("/admin/login/").cookies["csrftoken"]
        client.post(
            "/admin/login/", data={"username": "admin", "password": self.password, "csrfmiddlewaretoken": csrf_token}
        )
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client


@pytest.fixture(scope="session")
def lab(tmp_path_factory, migrated_home):
    """One embedded Lab for the whole run. A test that breaks things starts a `Lab` of its own."""
    lab = Lab(tmp_path_factory.mktemp("lab") / "home").with_tables_of(migrated_home)
    lab.load_demo()
    with lab:
        yield lab
