"""A running Lab for commands that place calls."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError, call_command

from voicelab.runtime.first_run import workspace_named
from voicelab.runtime.processes.locks import Guests, owner_of, try_to_own
from voicelab.runtime.processes.services import POLL_S, SERVICE_CHECKS, START_TIMEOUT_S, supervised_services, wait_for
from voicelab.storage.home import Home, read_note
from voicelab.web import health
from voicelab.workspaces.models import Workspace

SILENT_FOR_S = 5


@contextmanager
def running_lab(workspace_name: str | None = None) -> Iterator[Workspace]:
    """Use this home's running Lab, or run its model server and workers meanwhile. Gives the workspace to use."""
    home = Home(settings.VOICELAB_HOME)
    home.create()
    with Guests(home) as guests:
        started, told = time.monotonic(), False
        while not (settings.REDIS_URL and _can_take_a_call(home)):
            with try_to_own(home, "a `voicelab` command") as owned:
                if owned:
                    with _own_lab(home, workspace_name) as workspace:
                        try:
                            yield workspace
                        except Exception:
                            guests.wait_for_the_others()
                            raise
                        guests.wait_for_the_others()
                    return
            if _can_take_a_call(home):
                break
            waited_s = time.monotonic() - started
            if waited_s > START_TIMEOUT_S:
                raise CommandError(_what_is_awaited(home))
            if waited_s > SILENT_FOR_S and not told:
                print(_what_is_awaited(home), file=sys.stderr)
                told = True
            time.sleep(POLL_S)
        yield workspace_named(workspace_name)


def _can_take_a_call(home: Home) -> bool:
    if not settings.MODEL_SERVER_IS_EXTERNAL:
        # The Lab may have chosen its model server's port after this process read its settings.
        settings.MODEL_SERVER_URL = read_note(home.model_server_file) or settings.MODEL_SERVER_URL
    if not all(health.passes(name) for name in health.CHECKS if name != "same_secret_key"):
        return False
    if not health.passes("same_secret_key"):
        # No wait would mend this.
        raise CommandError(
            f"The running Lab has another secret key than this command. Put its key back in {home.secret_key_file} "
            "or in SECRET_KEY. If that key is lost, restart the Lab and enter its saved keys again."
        )
    return True


def _what_is_awaited(home: Home) -> str:
    return f"This home is run by {owner_of(home)}, which is still waiting for {', '.join(health.failing())}."


@contextmanager
def _own_lab(home: Home, workspace_name: str | None) -> Iterator[Workspace]:
    log_path = home.run / "workers.log"
    with log_path.open("w") as log, supervised_services(home, log) as supervisor:
        wait_for(supervisor, ["model_server"], f"in {log_path}")
        call_command("demo", call=False, stdout=log)
        wait_for(supervisor, SERVICE_CHECKS, f"in {log_path}")
        home.starting_file.unlink()
        yield workspace_named(workspace_name)
        # The work is done, and an idle Celery worker would take seconds more to agree.
        supervisor.grace_s = 0.2
