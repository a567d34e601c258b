"""Tracks to what was heard: each speaker's sounds first, and only then who is who."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from calls.record.events import Event
from reviews.listening import faults
from reviews.listening.breaks import Breaks, find_breaks
from reviews.listening.echo import Echo, remove_echo
from reviews.listening.frames import ratio
from reviews.listening.heard import Heard, Span
from reviews.listening.levels import frame_power, measure
from reviews.listening.sides import Speaker, choose_sides
from reviews.listening.sounds import Sounds, find_sounds, without_faint_scraps
from reviews.listening.spans import fills, noises, speech_spans, unsteadiness_db
from reviews.listening.speakers import tell_apart
from reviews.listening.track import FRAME_S, Track
from reviews.listening.words import Transcribe, phrases_of_mix, with_words
from reviews.timeline import RecordingFault, Sides, Speech

# Against the louder speaker. Nothing fainter would stop a voice.
_FAINTEST_NOISE_DB = -38


@dataclass(eq=False)
class _Side:
    sounds: Sounds
    # Of the other side, on this one's track.
    echoes: list[Echo] = field(default_factory=list)
    # Stretches of a mix that may be the other speaker's.
    unsure: Sequence[Span] = ()

    @cached_property
    def spans_as_voice(self) -> list[Span]:
        return speech_spans(self.sounds, is_voice=True)

    @cached_property
    def breaks(self) -> Breaks:
        return find_breaks(self.sounds, self.spans_as_voice)

    @cached_property
    def fills(self) -> list[Span]:
        return fills(self.sounds)

    def as_speaker(self, other: "_Side") -> Speaker:
        spans = [(a, b) for a, b in self.spans_as_voice if not any(x < (a + b) / 2 < y for x, y in self.unsure)]
        return Speaker(spans, self.fills, self.breaks.cuts_s, unsteadiness_db(self.sounds), bool(other.echoes))


@dataclass(frozen=True)
class _Recording:
    # Left and right or, on one track, the speakers in the order in which they are first heard.
    a: _Side
    b: _Side
    faults: tuple[RecordingFault, ...]
    one_track: bool

    def in_roles(self, sides: Sides) -> tuple[_Side, _Side]:
        """The caller and the voice."""
        return (self.a, self.b) if sides.caller in ("left", "first") else (self.b, self.a)


def hear_tracks(
    tracks: list[Track],
    caller_channel: str = "auto",
    transcribe: Transcribe | None = None,
    events: Sequence[Event] = (),
    side_lengths_s: Sequence[float] = (),
) -> Heard:
    """`tracks` is the left and the right, or a mix of both sides. Echo is removed from them in place."""
    if len(tracks) == 2 and not faults.are_identical(*tracks):
        return _with_roles(_two_tracks(tracks[0], tracks[1], side_lengths_s), caller_channel, transcribe, events)

    track, cause = tracks[0], "The recording is mono" if len(tracks) == 1 else "Both channels hold the same audio"
    power = frame_power(track)
    levels = measure(track, power, np.zeros_like(power))
    mix = without_faint_scraps(find_sounds(track, levels, levels.speaking * ratio(_FAINTEST_NOISE_DB)))
    if speakers := tell_apart(mix):
        unsure = tuple((round(start * FRAME_S, 3), round(stop * FRAME_S, 3)) for start, stop in speakers.unsure)
        first, second = (_Side(sounds, unsure=unsure) for sounds in speakers.sounds)
        recording = _Recording(first, second, (faults.one_track(cause, unsure),), one_track=True)
        return _with_roles(recording, caller_channel, transcribe, events)
    heard = Heard(
        duration_s=round(track.duration_s, 3),
        unattributed=tuple(Speech(*span) for span in phrases_of_mix(speech_spans(mix, is_voice=False))),
        voice_fills=tuple(fills(mix)),
        faults=(faults.one_voice(cause),),
    )
    return with_words(heard, track, track, transcribe) if transcribe else heard


def _two_tracks(left: Track, right: Track, side_lengths_s: Sequence[float]) -> _Recording:
    left_power, right_power = frame_power(left), frame_power(right)
    echoes_on_left, residue_on_left = remove_echo(left, left_power, right, right_power)
    echoes_on_right, residue_on_right = remove_echo(right, right_power, left, left_power)
    left_levels = measure(left, left_power, residue_on_left)
    right_levels = measure(right, right_power, residue_on_right)
    faintest_noise = max(left_levels.speaking, right_levels.speaking) * ratio(_FAINTEST_NOISE_DB)
    a = _Side(find_sounds(left, left_levels, faintest_noise), echoes_on_left)
    b = _Side(find_sounds(right, right_levels, faintest_noise), echoes_on_right)
    lengths_s = side_lengths_s or [track.duration_s - track.padded_s for track in (left, right)]
    return _Recording(a, b, faults.misaligned(lengths_s, a.sounds.speech, b.sounds.speech), one_track=False)


def _with_roles(recording: _Recording, asked: str, transcribe: Transcribe | None, events: Sequence[Event]) -> Heard:
    """The words are cut into turns by a first choice of sides, and may then overturn it."""
    a, b = recording.a.as_speaker(recording.b), recording.b.as_speaker(recording.a)
    sides = choose_sides(a, b, asked, events, one_track=recording.one_track)
    heard = _heard(recording, sides)
    if transcribe is None:
        return heard
    caller, voice = recording.in_roles(sides)
    heard = with_words(heard, caller.sounds.track, voice.sounds.track, transcribe)
    words = {caller: heard.caller_words, voice: heard.voice_words}
    a, b = replace(a, words=_text(words[recording.a])), replace(b, words=_text(words[recording.b]))
    final = choose_sides(a, b, asked, events, one_track=recording.one_track)
    if final.caller != sides.caller:
        heard, caller, voice = _heard(recording, final), voice, caller
    return heard.model_copy(update={"sides": final, "caller_words": words[caller], "voice_words": words[voice]})


def _text(clips: Sequence[Speech]) -> str:
    return " ".join(clip.text or "" for clip in clips)


def _heard(recording: _Recording, sides: Sides) -> Heard:
    caller, voice = recording.in_roles(sides)
    caller_spans, voice_spans = speech_spans(caller.sounds, is_voice=False), voice.spans_as_voice
    caller_levels, voice_levels = caller.sounds.levels, voice.sounds.levels
    faintest_noise = max(caller_levels.speaking, voice_levels.speaking) * ratio(_FAINTEST_NOISE_DB)
    return Heard(
        duration_s=round(caller.sounds.track.duration_s, 3),
        caller_spans=tuple(caller_spans),
        voice_spans=tuple(voice_spans),
        noise_spans=() if recording.one_track else tuple(noises(caller.sounds, faintest_noise)),
        voice_cuts_s=voice.breaks.cuts_s,
        voice_abrupt_ends_s=voice.breaks.abrupt_ends_s,
        voice_dropouts=voice.breaks.dropouts,
        voice_fills=tuple(voice.fills),
        faults=(
            *recording.faults,
            *faults.echo(caller.echoes, caller_levels, voice_levels, voice_spans),
            *faults.clipping("caller", caller.sounds.track, caller_spans),
            *faults.clipping("voice", voice.sounds.track, voice_spans),
        ),
        sides=sides,
    )
