"""Recordings and photos: reading what was sent, and keeping it."""

import hashlib
import re
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction

from calls.assistant.chat.history import ChatHistory, PrivateHistory, data_url
from calls.assistant.conversations import ROOT_FOLDER, folder_of
from calls.assistant.models import Upload
from calls.assistant.stages import TurnScope
from voicelab.audio.limits import AudioTooLong, UnreadableAudio
from voicelab.audio.pcm import Audio

MAX_TAKE_S = 120
# FFmpeg's name for each container that browsers record, with its media type. No playlist is among them.
AUDIO_TYPES = {
    "wav": "audio/wav",
    "ogg": "audio/ogg",
    "matroska": "audio/webm",
    "mov": "audio/mp4",
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
}
IMAGE_TYPES = {
    rb"\xff\xd8\xff": "image/jpeg",
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
}
NOT_AUDIO = "This is not a recording that can be read. Send WAV, Ogg, WebM, MP4, FLAC or MP3."


@dataclass(frozen=True)
class UploadedRecording:
    content: bytes
    media_type: str
    audio: Audio


def read_recording(content: bytes) -> UploadedRecording:
    from voicelab.audio.decoding import decode_clip  # Loads FFmpeg.

    try:
        audio, container = decode_clip(content, MAX_TAKE_S)
    except AudioTooLong as error:
        raise ValidationError({"file": f"This recording is longer than {MAX_TAKE_S} s. Send a shorter one."}) from error
    except UnreadableAudio as error:
        raise ValidationError({"file": NOT_AUDIO}) from error
    if container not in AUDIO_TYPES:
        raise ValidationError({"file": NOT_AUDIO})
    if not len(audio):
        raise ValidationError({"file": "This recording holds no audio."})
    return UploadedRecording(content, AUDIO_TYPES[container], audio)


def keep_take(scope: TurnScope, take: UploadedRecording) -> UUID:
    return uuid4() if scope.private else _keep_recording(scope, take, Upload.Kind.TAKE).pk


def keep_archive(scope: TurnScope, take: Upload, archive: UploadedRecording) -> None:
    """Safe to repeat, as a client on a poor link will: the first copy stands."""
    if not Upload.objects.filter(archive_of=take).exists():
        _keep_recording(scope, archive, Upload.Kind.ARCHIVE, archive_of=take)


def _keep_recording(
    scope: TurnScope, recording: UploadedRecording, kind: Upload.Kind, archive_of: Upload | None = None
) -> Upload:
    upload = _row(scope, kind, recording.media_type, len(recording.content))
    upload.archive_of = archive_of
    name = f"{folder_of(scope.workspace_id, scope.conversation_id)}/{upload.pk}.{recording.media_type.split('/')[1]}"
    upload.file.save(name, ContentFile(recording.content), save=False)
    try:
        with transaction.atomic():
            upload.save()
    except IntegrityError:
        # The same archive arrived twice at once, or the conversation has just been deleted.
        upload.file.delete(save=False)
    return upload


def keep_photo(history: ChatHistory, content: bytes) -> str:
    """Its SHA-256, which names it."""
    media_type = next((name for start, name in IMAGE_TYPES.items() if re.match(start, content, re.DOTALL)), None)
    if media_type is None:
        raise ValidationError({"file": "This is not a photo that models accept. Send JPEG, PNG, WebP or GIF."})
    sha256 = hashlib.sha256(content).hexdigest()
    if isinstance(history, PrivateHistory):
        history.add_photo(sha256, data_url(media_type, content))
    elif not attach_known_photo(history, sha256):
        name = f"{ROOT_FOLDER}/{history.scope.workspace_id}/photos/{sha256}"
        upload = _row(history.scope, Upload.Kind.PHOTO, media_type, len(content))
        upload.sha256, upload.file = sha256, default_storage.save(name, ContentFile(content))
        upload.save()
    return sha256


def attach_known_photo(history: ChatHistory, sha256: str) -> bool:
    """Lets a conversation use a photo that its workspace already holds, so that it need not be sent again."""
    scope = history.scope
    if scope.private:
        return bool(history.photos([sha256]))
    copies = Upload.objects.filter(workspace_id=scope.workspace_id, sha256=sha256)
    known = copies.first()
    if known and not copies.filter(conversation_id=scope.conversation_id).exists():
        upload = _row(scope, Upload.Kind.PHOTO, known.media_type, known.size_bytes)
        upload.sha256, upload.file = sha256, known.file.name
        upload.save()
    return known is not None


def _row(scope: TurnScope, kind: Upload.Kind, media_type: str, size_bytes: int) -> Upload:
    return Upload(
        workspace_id=scope.workspace_id,
        conversation_id=scope.conversation_id,
        kind=kind,
        media_type=media_type,
        size_bytes=size_bytes,
    )
