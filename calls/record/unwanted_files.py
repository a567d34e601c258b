"""Erases the files of deleted rows. Each is noted with the deletion, so that no outage or crash spares it."""

import logging
from functools import partial

from django.core.files.storage import default_storage

from calls.assistant.models import Upload
from calls.models import UnwantedFile
from calls.record.recordings import clear_folder
from voicelab.runtime.commits import after_commit

logger = logging.getLogger(__name__)

MOST_RETRIES_A_SWEEP = 1000


def erase_after_commit(name: str, kind: UnwantedFile.Kind = UnwantedFile.Kind.FILE) -> None:
    after_commit(partial(_erase, UnwantedFile.objects.create(name=name, kind=kind)))


def erase_leftovers() -> None:
    """Stops at a failure, which usually means an outage. In any order, so that one stubborn file blocks no other."""
    for unwanted in UnwantedFile.objects.order_by("?")[:MOST_RETRIES_A_SWEEP]:
        if not _erase(unwanted):
            return


def _erase(unwanted: UnwantedFile) -> bool:
    try:
        if unwanted.kind == UnwantedFile.Kind.FOLDER:
            clear_folder(unwanted.name)
        elif unwanted.kind == UnwantedFile.Kind.FILE or not Upload.objects.filter(file=unwanted.name).exists():
            default_storage.delete(unwanted.name)
    except OSError as error:
        logger.warning("A deleted row's file could not be erased, and will be tried again: %s", error)
        return False
    unwanted.delete()
    return True
