"""Folders that belong to one process. The kernel frees its lock when it dies, and then anyone may clear them away."""

import atexit
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".voicelab-scratch-"
LOCK = "held"


def hold_folder(parent: Path) -> tuple[Path, int]:
    """A new private folder, and the descriptor that holds it until it is closed."""
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent.absolute()))
    lock, name = tempfile.mkstemp(dir=folder)
    fcntl.flock(lock, fcntl.LOCK_EX)
    # Only now, or a sweep could take the folder for abandoned.
    Path(name).rename(folder / LOCK)
    return folder, lock


def abandoned_folders(parent: Path) -> Iterator[Path]:
    """This user's folders whose process has ended. Each is held while it is looked at."""
    for folder in sorted(parent.glob(f"{PREFIX}*")):
        try:
            lock = (folder / LOCK).open("r+b")
        except OSError:
            continue
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_ours = not folder.is_symlink() and folder.stat().st_uid == os.geteuid()
            except OSError:
                continue
            if is_ours:
                yield folder


def discard(folder: Path) -> None:
    """The lock goes last, so that what a failure leaves is found again."""
    with suppress(OSError):
        for entry in set(folder.iterdir()) - {folder / LOCK}:
            if entry.is_symlink() and entry.name.startswith(PREFIX):
                sweep_scratch(entry.readlink().parent)
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        shutil.rmtree(folder)


def sweep_scratch(parent: Path) -> None:
    for folder in abandoned_folders(parent):
        discard(folder)


def keep_temporary_files_in(parent: Path) -> None:
    """From now on, whatever `tempfile` makes, for us or for a library, lies in a folder of this process's."""
    sweep_scratch(parent)
    with suppress(OSError):  # A full disk must not stop a backup to another.
        folder, owner = hold_folder(parent)[0], os.getpid()
        tempfile.tempdir = str(folder)
        # After the libraries that are still to load have removed their own files, and never by a forked child.
        atexit.register(lambda: discard(folder) if os.getpid() == owner else None)


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """A private file to fill, which becomes `target` only if that succeeds."""
    sweep_scratch(target.parent)
    folder, lock = hold_folder(target.parent)
    try:
        if (own := Path(tempfile.gettempdir())).name.startswith(PREFIX):
            # Leads the sweep of this process's temporary files here too.
            with suppress(OSError):
                (own / folder.name).symlink_to(folder)
        partial = folder / "partial"
        partial.touch(mode=0o600)
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        discard(folder)
        os.close(lock)
