"""Tracks to spans of speech."""

import numpy as np

from reviews.listening import faults
from reviews.listening.echo import remove_echo
from reviews.listening.frames import ratio
from reviews.listening.heard import Heard
from reviews.listening.levels import frame_power, measure
from reviews.listening.sounds import find_sounds
from reviews.listening.track import Track
from reviews.listening.words import phrases_of_mix
from reviews.timeline import Speech

# Against the louder speaker. Nothing fainter would stop a voice.
_FAINTEST_NOISE_DB = -38


def hear_tracks(tracks: list[Track]) -> Heard:
    """`tracks` is the caller's and the voice's, or a mix of both. Echo is removed from them in place."""
    if len(tracks) == 1:
        return _hear_mix(tracks[0], "The recording is mono")
    if faults.are_identical(*tracks):
        return _hear_mix(tracks[0], "Both channels hold the same audio")
    return _hear_sides(*tracks)


def _hear_sides(caller: Track, voice: Track) -> Heard:
    caller_power, voice_power = frame_power(caller), frame_power(voice)
    echoes, left_on_caller = remove_echo(caller, caller_power, voice, voice_power)
    echoes_on_voice, left_on_voice = remove_echo(voice, voice_power, caller, caller_power)
    caller_levels = measure(caller, caller_power, left_on_caller)
    voice_levels = measure(voice, voice_power, left_on_voice)
    faintest_noise = max(caller_levels.speaking, voice_levels.speaking) * ratio(_FAINTEST_NOISE_DB)
    from_caller = find_sounds(caller, caller_levels, faintest_noise)
    from_voice = find_sounds(voice, voice_levels, faintest_noise, is_voice=True)
    return Heard(
        duration_s=round(caller.duration_s, 3),
        caller_spans=tuple(from_caller.speech),
        voice_spans=tuple(from_voice.speech),
        noise_spans=tuple(from_caller.noises),
        voice_cuts_s=tuple(from_voice.cuts_s),
        faults=(
            *faults.echo(echoes, caller_levels, voice_levels, from_voice.speech),
            *faults.clipping("caller", caller, from_caller.speech),
            *faults.clipping("voice", voice, from_voice.speech),
            *faults.swapped(
                from_caller.speech, from_voice.speech, caller_levels, voice_levels, len(echoes_on_voice) > len(echoes)
            ),
        ),
    )


def _hear_mix(track: Track, cause: str) -> Heard:
    power = frame_power(track)
    levels = measure(track, power, np.zeros_like(power))
    spans = find_sounds(track, levels, levels.speaking * ratio(_FAINTEST_NOISE_DB)).speech
    return Heard(
        duration_s=round(track.duration_s, 3),
        unattributed=tuple(Speech(*span) for span in phrases_of_mix(spans)),
        faults=(faults.one_track(cause),),
    )
