"""The agent's queue, and the account of what has been played from it."""

from collections import deque
from dataclasses import dataclass

from voicelab.audio.pcm import RATE_HZ, Audio, samples, silence


@dataclass(eq=False)
class Piece:
    """Some of the agent's audio. Times are on the line's clock."""

    audio: Audio
    # It cannot be heard before this. A remote line holds it at infinity until the far end has the audio.
    ready_s: float
    started_s: float | None = None
    played_samples: int = 0
    # Played to its end, or cleared.
    done: bool = False

    @property
    def played_s(self) -> float:
        return self.played_samples / RATE_HZ


class Playback:
    def __init__(self) -> None:
        self._pieces: deque[Piece] = deque()

    @property
    def queued(self) -> list[Piece]:
        return list(self._pieces)

    def push(self, audio: Audio, ready_s: float) -> Piece:
        piece = Piece(audio, ready_s)
        self._pieces.append(piece)
        return piece

    def clear(self) -> None:
        self.drop(self.queued)

    def drop(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            piece.done = True
        self._pieces = deque(piece for piece in self._pieces if not piece.done)

    def pull(self, count: int, from_s: float) -> Audio:
        """What is audible for `count` samples from `from_s`."""
        audible, filled = silence(count), 0
        while self._pieces and filled < count and self._pieces[0].ready_s < from_s + count / RATE_HZ:
            piece = self._pieces[0]
            filled = max(filled, samples(piece.ready_s - from_s))
            part = piece.audio[piece.played_samples : piece.played_samples + count - filled]
            if piece.started_s is None:
                piece.started_s = from_s + filled / RATE_HZ
            audible[filled : filled + len(part)] = part
            filled += len(part)
            piece.played_samples += len(part)
            if piece.played_samples == len(piece.audio):
                self._pieces.popleft().done = True
        return audible
