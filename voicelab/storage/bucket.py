"""S3-compatible storage that fails as a folder does, with OSError, so that one handler serves both."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error  # type: ignore[import-untyped]
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from voicelab.storage.orphans import NotingStorage


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"The storage at STORAGE_URL failed: {error}") from error


class BucketStorage(NotingStorage, S3Storage):  # type: ignore[misc]
    file_overwrite = False
    max_memory_size = 16 * 1024**2  # A larger file is kept on disk while it is read.
    client_config = Config(
        s3={"addressing_style": "path"},
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 3},
        # Many S3-compatible servers refuse the checksums that Amazon's client adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )

    @_as_os_error()
    def _open(self, name: str, mode: str = "rb") -> Any:
        file = super()._open(name, mode)
        file.seek(0)  # Downloads it now, while a failure can still be translated.
        return file

    _save = _as_os_error()(NotingStorage._save)
    delete = _as_os_error()(S3Storage.delete)
    exists = _as_os_error()(S3Storage.exists)
    listdir = _as_os_error()(S3Storage.listdir)
    size = _as_os_error()(S3Storage.size)
