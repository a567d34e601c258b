"""Recordings in, speech out, and photos."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from calls.assistant.api.base import ChatView, ForWhom, InConversation, open_chat, snapshot_for
from calls.assistant.chat import uploads
from calls.assistant.chat.pool import services_for
from calls.assistant.chat.snapshots import chat_snapshot
from calls.assistant.chat.speaker import start_check
from calls.assistant.models import SHA256, SpeakerCheck, Upload
from calls.assistant.stages import TurnScope
from voicelab.audio.pcm import seconds
from voicelab.audio.wav import to_wav
from voicelab.inference.servers import endpoints_for
from voicelab.web.api.checking import checked_body
from voicelab.workspaces.access import current_workspace

MEGABYTE = 2**20
MAX_TAKE_BYTES = 8 * MEGABYTE
MAX_ARCHIVE_BYTES = 24 * MEGABYTE
MAX_PHOTO_BYTES = 8 * MEGABYTE
MAX_SPOKEN_CHARS = 1000


def _content(data: Mapping[str, Any], limit_bytes: int) -> bytes:
    if data.get("private"):
        # Django spools a larger body through a temporary file.
        limit_bytes = min(limit_bytes, settings.FILE_UPLOAD_MAX_MEMORY_SIZE)
    if data["file"].size > limit_bytes:
        raise ValidationError({"file": [f"This file is over the limit of {limit_bytes / MEGABYTE:g} MB."]})
    return bytes(data["file"].read())


class TakeUpload(InConversation):
    file = serializers.FileField()


class TakeAnswer(serializers.Serializer[Any]):
    recording_id = serializers.UUIDField()
    text = serializers.CharField(allow_blank=True)
    language = serializers.CharField(allow_null=True)
    duration_s = serializers.FloatField()


class TakeView(ChatView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=TakeUpload, responses={201: TakeAnswer, 409: None, 502: None})
    def post(self, request: Request) -> Response:
        """Transcribes a take. The speaker check starts beside that, and the turn picks up its answer."""
        data = checked_body(TakeUpload, request)
        with self.timed("decode"):
            take = uploads.read_recording(_content(data, MAX_TAKE_BYTES))
        chat = open_chat(request, data)
        scope = chat.history.scope
        with self.timed("store"):
            recording_id = uploads.keep_take(scope, take)
        if check := SpeakerCheck.objects.filter(workspace=chat.workspace).first():
            claimed = chat.contact.number if chat.contact else None
            async_to_sync(start_check)(check, scope, recording_id, to_wav(take.audio), claimed)
        snapshot = chat_snapshot(chat.workspace, chat.contact, chat.draft)
        language, model = str(snapshot.value("language") or ""), snapshot.models["transcription"]
        services = async_to_sync(services_for)(scope.workspace_id, endpoints_for(scope.workspace_id))
        with self.timed("stt"):
            heard = async_to_sync(services.speech.transcribe)(take.audio, language or None, model)
        answer = {"recording_id": recording_id, "text": heard.text, "language": heard.language}
        return Response({**answer, "duration_s": round(seconds(take.audio), 3)}, status.HTTP_201_CREATED)


class ArchiveUpload(serializers.Serializer[Any]):
    file = serializers.FileField()


class ArchiveView(ChatView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ArchiveUpload, responses={204: None})
    def post(self, request: Request, recording_id: UUID) -> Response:
        """Keeps a take's full-quality copy, as sent. A private take has none."""
        takes = Upload.objects.filter(workspace=current_workspace(request), kind=Upload.Kind.TAKE)
        take = get_object_or_404(takes, pk=recording_id)
        with self.timed("decode"):
            archive = uploads.read_recording(_content(checked_body(ArchiveUpload, request), MAX_ARCHIVE_BYTES))
        with self.timed("store"):
            uploads.keep_archive(TurnScope(take.workspace_id, take.conversation_id), take, archive)
        return Response(status=status.HTTP_204_NO_CONTENT)


class PhotoUpload(InConversation):
    joint_rules = {"anyOf": [{"required": ["file"]}, {"required": ["sha256"]}]}

    file = serializers.FileField(required=False)
    sha256 = serializers.RegexField(SHA256, required=False, help_text="Without a file: use the copy already held.")


class PhotoAnswer(serializers.Serializer[Any]):
    photo = serializers.CharField(allow_null=True, help_text="Its SHA-256, or null if the file has yet to be sent.")


class PhotoView(ChatView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=PhotoUpload, responses={200: PhotoAnswer, 409: None})
    def post(self, request: Request) -> Response:
        """Attaches a photo to a conversation. It is stored once, under its hash."""
        data = checked_body(PhotoUpload, request)
        if "file" in data:
            content = _content(data, MAX_PHOTO_BYTES)
            with self.timed("store"):
                return Response({"photo": uploads.keep_photo(open_chat(request, data).history, content)})
        if "sha256" not in data:
            raise ValidationError({"file": ["Send the photo, or the sha256 of one that was sent before."]})
        is_held = uploads.attach_known_photo(open_chat(request, data).history, data["sha256"])
        return Response({"photo": data["sha256"] if is_held else None})


class SpeechRequest(ForWhom):
    # A client sends its conversation's fields with every request, and speech needs only these.
    refuses_unknown_fields = False

    text = serializers.CharField(max_length=MAX_SPOKEN_CHARS)


class SpeechView(ChatView):
    @extend_schema(request=SpeechRequest, responses={(200, "audio/wav"): OpenApiTypes.BINARY, 502: None})
    def post(self, request: Request) -> HttpResponse:
        """Speaks one piece of a reply, in the voice and at the speed that the settings give. Nothing is kept."""
        data = checked_body(SpeechRequest, request)
        workspace = current_workspace(request)
        snapshot = snapshot_for(workspace, data)
        voice, speed = str(snapshot.value("voice") or ""), float(snapshot.value("speed") or 1)
        services = async_to_sync(services_for)(workspace.pk, endpoints_for(workspace.pk))
        with self.timed("tts"):
            wav = async_to_sync(services.speech.speak_wav)(data["text"], voice=voice, speed=speed)
        return HttpResponse(wav, content_type="audio/wav")
