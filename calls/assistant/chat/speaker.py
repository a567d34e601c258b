"""The speaker check: an optional outside service that says whose voice a recording holds.

It starts with the upload, and the turn picks up its answer. Whatever goes wrong counts as a failed check.
"""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

import httpx
from cachetools import TTLCache
from django.core.exceptions import ValidationError
from django.utils import timezone
from pydantic import BaseModel, Field

from calls.assistant.board.publishing import write_behind
from calls.assistant.models import MAX_TEXT_CHARS, SpeakerCheck, Upload
from calls.assistant.stages import TurnScope
from calls.assistant.turn.records import SpeakerStanding
from voicelab.audio.pcm import RATE_HZ, silence
from voicelab.audio.wav import to_wav
from voicelab.directory.models import Contact
from voicelab.directory.numbers import normalise_loosely
from voicelab.frozen import Frozen
from voicelab.inference.connection import connection_options
from voicelab.runtime.database_thread import from_database
from voicelab.workspaces.needs_you import raise_item, withdraw_item

logger = logging.getLogger(__name__)

ALERT_KEY = "speaker-check"
LOOK_EVERY_S = 0.025
WRITE_GRACE_S = 1.0
FAULTS = (TimeoutError, httpx.HTTPError, httpx.InvalidURL, ValueError)


class SpeakerAnswer(BaseModel):
    # The phone number of the contact who spoke, or null for anybody else.
    speaker: str | None = Field(max_length=40)
    # That speaker's words alone, if the service can tell them from other voices.
    text: str | None = Field(None, max_length=MAX_TEXT_CHARS, pattern=r"^[^\x00]*$")


class SpeakerResult(Frozen):
    answer: SpeakerAnswer | None = None

    def verdict_on(self, contact: Contact, region: str) -> SpeakerStanding:
        if self.answer is None:
            return SpeakerStanding.FAILED
        with suppress(ValidationError):
            if normalise_loosely(self.answer.speaker or "", region) == contact.number:
                return SpeakerStanding.ACCEPTED
        return SpeakerStanding.REJECTED


# Touched only on the web process's event loop.
_started: TTLCache[tuple[int, UUID, UUID], asyncio.Task[SpeakerResult]] = TTLCache(10_000, ttl=600)
# Workspaces whose alert was withdrawn lately. They expire because another process may have raised it again.
_working: TTLCache[int, bool] = TTLCache(10_000, ttl=600)


async def start_check(
    check: SpeakerCheck, scope: TurnScope, recording_id: UUID, wav: bytes, claimed: str | None
) -> None:
    """Returns at once. The check outlives the upload's request."""
    key = (scope.workspace_id, scope.conversation_id, recording_id)
    _started[key] = asyncio.create_task(_check(check, scope, recording_id, wav, claimed))


async def heard_in(check: SpeakerCheck, scope: TurnScope, recording_id: UUID | None) -> SpeakerResult:
    if recording_id is None:
        return SpeakerResult()
    if task := _started.get((scope.workspace_id, scope.conversation_id, recording_id)):
        return await asyncio.shield(task)
    # Another web process took the upload, and writes the answer on its row.
    rows = Upload.objects.filter(pk=recording_id, conversation_id=scope.conversation_id)
    while upload := await from_database(rows.first):
        if upload.heard is not None:
            return SpeakerResult.model_validate(upload.heard)
        if timezone.now() - upload.created_at > timedelta(seconds=check.timeout_s + WRITE_GRACE_S):
            break
        await asyncio.sleep(LOOK_EVERY_S)
    return SpeakerResult()


async def try_speaker_check(check: SpeakerCheck) -> str | None:
    """Sends one second of silence. None if the service answered, or else the cause."""
    try:
        await _ask(check, to_wav(silence(RATE_HZ)), None)
    except FAULTS as error:
        return _cause(error, check)
    return None


async def _check(
    check: SpeakerCheck, scope: TurnScope, recording_id: UUID, wav: bytes, claimed: str | None
) -> SpeakerResult:
    try:
        heard = SpeakerResult(answer=await _ask(check, wav, claimed))
    except FAULTS as error:
        heard, cause = SpeakerResult(), _cause(error, check)
        _working.pop(scope.workspace_id, None)
        write_behind(lambda: _report(check, cause))
    else:
        if scope.workspace_id not in _working:
            _working[scope.workspace_id] = True
            write_behind(lambda: withdraw_item(check.workspace, ALERT_KEY))
    if not scope.private:
        write_behind(lambda: Upload.objects.filter(pk=recording_id).update(heard=heard.model_dump(mode="json")))
    return heard


async def _ask(check: SpeakerCheck, wav: bytes, claimed: str | None) -> SpeakerAnswer:
    client = httpx.AsyncClient(timeout=None, **connection_options(check.url))
    async with client, asyncio.timeout(check.timeout_s):
        response = await client.post(
            check.url,
            headers={"Authorization": f"Bearer {check.api_key}"} if check.api_key else None,
            data={"contact": claimed} if claimed else None,
            files={"file": ("take.wav", wav, "audio/wav")},
        )
    return SpeakerAnswer.model_validate_json(response.raise_for_status().content)


def _cause(error: Exception, check: SpeakerCheck) -> str:
    """Never the service's own words, which might quote the speaker's."""
    if isinstance(error, TimeoutError):
        return f"It did not answer within {check.timeout_s:g} s."
    if isinstance(error, httpx.HTTPStatusError):
        return f"It answered HTTP {error.response.status_code}."
    if isinstance(error, ValueError):
        return 'Its answer was not JSON with a "speaker".'
    return "It cannot be reached."


def _report(check: SpeakerCheck, cause: str) -> None:
    logger.warning("The speaker check failed. %s", cause)
    detail = f"{cause} Until it works, spoken turns are answered as a stranger's, without the contact's memory."
    raise_item(check.workspace, ALERT_KEY, "The speaker check is failing", detail)
