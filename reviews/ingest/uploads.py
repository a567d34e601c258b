"""Uploads as files on this machine."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile

from reviews.ingest.unpacking import NamedFile, Scratch


@contextmanager
def saved_uploads(uploads: Sequence["UploadedFile[bytes]"], paths: Sequence[str] = ()) -> Iterator[list[NamedFile]]:
    """Django strips the folders from an upload's name, so `paths` may give each one's name in full."""
    if paths and len(paths) != len(uploads):
        raise ValidationError(f"Give one path for each file, or none: there are {len(paths)} for {len(uploads)}.")
    with Scratch() as scratch:
        files = []
        seen: Counter[str] = Counter()
        for upload, given in zip_longest(uploads, paths):
            name = (given or upload.name or "upload").replace("\0", "")
            seen[name] += 1
            if seen[name] > 1:
                suffix = PurePosixPath(name).suffix
                name = f"{name.removesuffix(suffix)} ({seen[name]}){suffix}"
            path = scratch.path_for(name)
            if hasattr(upload, "temporary_file_path"):
                path.symlink_to(upload.temporary_file_path())
            else:
                path.write_bytes(upload.read())
            files.append(NamedFile(name, path))
        yield files
