"""One response of a vendor's model. Its audio arrives faster than it plays, so we keep our own account of playback."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from calls.audio.playback import Piece
from calls.engines.overlaps import Overlaps
from calls.record.events import AgentSaid, Event, ReplyKind, ReplyTimed, WaitStage
from voicelab.audio.pcm import RATE_HZ, samples
from voicelab.audio.resampling import Resampler

VENDOR_RATE_HZ = 24_000


@dataclass(eq=False)
class Response:
    kind: ReplyKind
    # By our own ear, since the vendors' marks include their padding.
    caller_end_s: float | None
    # When the vendor ended the caller's turn, or is taken to have.
    turn_ended_s: float
    # When anything of the response first arrived, and when its first audio did.
    first_output_s: float
    first_audio_s: float | None = None
    # The vendor's name for the audio, where it has one.
    item_id: str = ""
    transcript: str = ""
    pieces: list[Piece] = field(default_factory=list)
    resampler: Resampler = field(default_factory=lambda: Resampler(VENDOR_RATE_HZ, RATE_HZ))
    overlaps: Overlaps = field(default_factory=Overlaps)
    is_timed: bool = False
    is_complete: bool = False
    tokens: int | None = None

    @property
    def started_s(self) -> float | None:
        return self.pieces[0].started_s if self.pieces else None

    @property
    def is_stopped(self) -> bool:
        return self.overlaps.yielded_s is not None

    @property
    def has_played(self) -> bool:
        return all(piece.done for piece in reversed(self.pieces))

    @property
    def played_samples(self) -> int:
        return sum(piece.played_samples for piece in self.pieces)

    @property
    def heard_text(self) -> str:
        """An estimate once it was cut short: no vendor says which words go with which audio."""
        words, received = self.transcript.split(), sum(len(piece.audio) for piece in self.pieces)
        if not self.is_complete:
            # The transcript may run ahead of the audio.
            received = max(received, samples(len(words) / 3))
        return " ".join(words[: len(words) * self.played_samples // max(1, received)])

    def timing(self, started_s: float) -> ReplyTimed:
        if self.caller_end_s is None or self.first_audio_s is None:
            return ReplyTimed(at_s=round(started_s, 3), kind=self.kind)
        stages_ms, reached_s = {}, self.caller_end_s
        for stage, end_s in (
            (WaitStage.END_SILENCE, min(self.turn_ended_s, self.first_output_s)),
            (WaitStage.FIRST_TOKEN, self.first_output_s),
            (WaitStage.TOOL if self.kind is ReplyKind.TOOL else WaitStage.SPEECH, self.first_audio_s),
            (WaitStage.PLAYBACK, started_s),
        ):
            stages_ms[stage], reached_s = round(max(0, end_s - reached_s) * 1000, 1), max(reached_s, end_s)
        return ReplyTimed(
            at_s=round(started_s, 3),
            caller_end_s=round(self.caller_end_s, 3),
            kind=self.kind,
            stages_ms=stages_ms,
            model_first_token_ms=stages_ms[WaitStage.FIRST_TOKEN],
            # It includes the network both ways, and the vendor's own detection where that is not announced.
            first_token_estimated=True,
        )

    def account(self, started_s: float) -> Iterator[Event]:
        end_s = round(max(p.started_s + p.played_s for p in self.pieces if p.started_s is not None), 3)
        yield from self.overlaps.account(end_s)
        yield AgentSaid(
            at_s=round(started_s, 3), end_s=end_s, text=self.heard_text, cut_off=self.is_stopped, tokens=self.tokens
        )
