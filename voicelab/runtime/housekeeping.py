"""What each host clears away in its own home."""

import threading
import time
from typing import NoReturn

from django.conf import settings
from django.db import connection

from voicelab.storage.home import Home
from voicelab.storage.orphans import erase_orphans
from voicelab.storage.scratch import sweep_scratch

TIDY_EVERY_S = 60


def tidy_home() -> None:
    home = Home(settings.VOICELAB_HOME)
    sweep_scratch(home.scratch)
    erase_orphans()
    home.erase_expired_copies()


def keep_home_tidy() -> None:
    """For a process that may be alone on its host, where no periodic task would run."""
    threading.Thread(target=_tidy_for_ever, name="housekeeping", daemon=True).start()


def _tidy_for_ever() -> NoReturn:
    while True:
        tidy_home()
        connection.close()
        time.sleep(TIDY_EVERY_S)
