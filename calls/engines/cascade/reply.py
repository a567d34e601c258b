"""One utterance of the agent's, from streamed text to the line, and the account of how much of it was heard."""

import time
from collections.abc import AsyncIterable, Awaitable, Callable
from dataclasses import dataclass

import numpy as np

from calls.assistant.clauses import MARKUP, ClauseCutter, pause_after_s, speakable
from calls.audio.pauses import tighten
from calls.audio.playback import Piece
from calls.engines.base import Link
from voicelab.audio.pcm import Audio, samples

# A longer silence inside a reply invites the caller to start speaking.
LONGEST_PAUSE_S = 0.2


@dataclass
class Clause:
    text: str
    audio: Audio
    piece: Piece | None = None

    @property
    def words_heard(self) -> int:
        """Words are taken to be spread evenly over the audio; one cut short does not count."""
        return len(self.text.split()) * self.piece.played_samples // len(self.audio) if self.piece else 0


class SpokenReply:
    """Its audio is held until `release`, so that it can be prepared while the caller may still go on."""

    def __init__(self, link: Link, speak: Callable[[str], Awaitable[Audio]], *, by_clause: bool) -> None:
        self._link = link
        self.speak = speak
        self._cutter = ClauseCutter(by_clause=by_clause)
        self._clauses: list[Clause] = []
        self._released = False
        self.text = ""
        self.composed = False
        self.stopped = False
        # On the monotonic clock.
        self.first_clause_at: float | None = None
        self.first_audio_at: float | None = None

    async def compose(self, text: str | AsyncIterable[str]) -> None:
        if isinstance(text, str):
            await self._add(text)
        else:
            async for part in text:
                await self._add(part)
        for clause in self._cutter.finish():
            await self._synthesise(clause)
        self.composed = True

    def release(self) -> None:
        self._released = True
        for clause in self._clauses:
            clause.piece = clause.piece or self._link.play(clause.audio)

    def hold(self) -> None:
        """Undo `release`, before there is any audio."""
        self._released = False

    def stop(self) -> None:
        self.stopped = True
        if self._pieces:
            self._link.clear()

    @property
    def has_audio(self) -> bool:
        return bool(self._clauses)

    @property
    def started_s(self) -> float | None:
        return self._pieces[0].started_s if self._pieces else None

    @property
    def played_until_s(self) -> float:
        return max(piece.started_s + piece.played_s for piece in self._pieces if piece.started_s is not None)

    @property
    def is_over(self) -> bool:
        return (self.stopped or (self.composed and self._released)) and all(piece.done for piece in self._pieces)

    @property
    def spoken_text(self) -> str:
        """What `heard_text` will be if the reply plays to its end."""
        return " ".join(word for clause in self._clauses for word in clause.text.split())

    @property
    def heard_text(self) -> str:
        return " ".join(word for clause in self._clauses for word in clause.text.split()[: clause.words_heard])

    @property
    def unheard_text(self) -> str:
        return " ".join(MARKUP.sub(" ", self.text).split()[len(self.heard_text.split()) :])

    @property
    def _pieces(self) -> list[Piece]:
        return [clause.piece for clause in self._clauses if clause.piece]

    async def _add(self, text: str) -> None:
        self.text += text
        for clause in self._cutter.feed(text):
            await self._synthesise(clause)

    async def _synthesise(self, text: str) -> None:
        if not (text := speakable(text)):
            return
        self.first_clause_at = self.first_clause_at or time.monotonic()
        audio = tighten(await self.speak(text), LONGEST_PAUSE_S)
        if not len(audio):
            return
        self.first_audio_at = self.first_audio_at or time.monotonic()
        # The breath goes before a clause and not after it, so that a reply ends with its last sound.
        breath_s = pause_after_s(self._clauses[-1].text) if self._clauses else 0
        self._clauses.append(Clause(text, np.pad(audio, (samples(breath_s), 0))))
        if self._released:
            self.release()
