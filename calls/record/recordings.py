"""A call's audio in storage: joined from its journal, saved whole or not at all, and erased with any stray copy."""

import tempfile
import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.files import File
from django.core.files.storage import default_storage

from calls.models import Call
from calls.models.calls import recording_path
from voicelab.audio.pcm import RATE_HZ


@contextmanager
def journalled_audio(call: Call) -> Iterator[tuple["File[bytes]", float]]:
    """A WAV of what the call has saved so far, and its length in seconds."""
    with tempfile.TemporaryFile() as joined:
        with wave.open(joined, "wb") as wav:
            wav.setparams((2, 2, RATE_HZ, 0, "NONE", ""))
            for pcm in call.parts.order_by("seq").values_list("pcm", flat=True).iterator(chunk_size=100):
                wav.writeframesraw(pcm)
            duration_s = wav.tell() / RATE_HZ
        yield File(joined, "call.wav"), duration_s


def store_recording(call: Call, recording: "File[bytes]") -> str:
    """Gives its name in storage. Raises OSError, and then leaves no piece of it to take up a full disk."""
    name = recording_path(call, recording.name or "call")
    try:
        return default_storage.save(name, recording)
    except OSError:
        with suppress(OSError):
            default_storage.delete(name)
        raise


def folder_of(call: Call) -> str:
    return f"recordings/{call.workspace_id}/{call.pk}"


def clear_folder(folder: str, *, keep: str = "") -> None:
    """A worker that died between storing a recording and saying so has left a file that no row names."""
    with suppress(FileNotFoundError):
        for name in {f"{folder}/{file}" for file in default_storage.listdir(folder)[1]} - {keep}:
            default_storage.delete(name)
        if not keep:
            default_storage.delete(folder)
