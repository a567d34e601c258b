"""What is wrong with the recording itself."""

from collections.abc import Sequence

import numpy as np

from reviews.listening.echo import Echo
from reviews.listening.frames import decibels, even_parts, quantile, ratio
from reviews.listening.heard import Span
from reviews.listening.levels import Levels
from reviews.listening.track import FULL_SCALE, Track
from reviews.timeline import FaultKind, RecordingFault

# Just under the loudest samples that mu-law and A-law can hold.
_CLIPPED_FROM = round(0.975 * FULL_SCALE)
_CLIPPED_SHARE, _RUINED_SHARE = 0.01, 0.25
_SAME_TRACK_CORRELATION = 0.97
_FAINTEST_ECHO_DB = -40
# Echo left this close to the caller's own level hides them.
_HIDING_DB = -12
_SWAPPED_SIGNS = 3
# A voice greets at once. A caller speaks first only after waiting in vain.
_GREETING_WITHIN_S = 2.8


def one_track(cause: str) -> RecordingFault:
    return RecordingFault(
        FaultKind.ONE_TRACK, f"{cause}. Timing needs a track for each side, so only the words can be reviewed."
    )


def are_identical(left: Track, right: Track) -> bool:
    """Whether both channels carry the same mix, allowing for gain and a lossy codec."""
    products = np.zeros((2, 2))
    for start, stop in even_parts(0, len(left.samples), 1 << 20):
        pair = np.stack([left.samples[start:stop:13], right.samples[start:stop:13]]).astype(np.float64)
        pair -= pair.mean(axis=1, keepdims=True)
        products += np.einsum("ik,jk->ij", pair, pair)
    return bool(abs(products[0, 1]) > _SAME_TRACK_CORRELATION * np.sqrt(products[0, 0] * products[1, 1]))


def clipping(side: str, track: Track, spans: Sequence[Span]) -> list[RecordingFault]:
    shares = {}
    for start_s, end_s in spans:
        samples = track.samples[round(start_s * track.rate) : round(end_s * track.rate)]
        clipped = np.count_nonzero((samples >= _CLIPPED_FROM) | (samples <= -_CLIPPED_FROM))
        if clipped > _CLIPPED_SHARE * len(samples):
            shares[start_s, end_s] = clipped / len(samples)
    if not shares:
        return []
    detail = f"The {side}'s track clips: at worst, {max(shares.values()):.0%} of a phrase's samples are at full scale."
    ruined = tuple(span for span, share in shares.items() if share > _RUINED_SHARE)
    return [RecordingFault(FaultKind.CLIPPING, detail, min(shares)[0], ruined)]


def echo(echoes: Sequence[Echo], caller: Levels, voice: Levels, voice_spans: Sequence[Span]) -> list[RecordingFault]:
    worst = max(echoes, key=lambda found: found.level_db, default=None)
    if worst is None or worst.level_db < _FAINTEST_ECHO_DB:
        return []
    hiding_db = decibels(caller.speaking / voice.speaking) + _HIDING_DB
    stubborn = [found for found in echoes if found.left_db > max(hiding_db, _FAINTEST_ECHO_DB)]
    spoiled = tuple(
        (round(start_s + found.delay_s, 3), round(end_s + found.delay_s, 3))
        for found in stubborn
        for start_s, end_s in voice_spans
        if found.start_s <= start_s < found.end_s
    )
    outcome = "Too much of it remains to hear the caller under it." if spoiled else "It was removed before timing."
    detail = f"The voice returns on the caller's track at {worst.level_db:.0f} dB, {worst.delay_s * 1000:.0f} ms late."
    at_s = next((start_s for start_s, _ in voice_spans if start_s >= echoes[0].start_s), echoes[0].start_s)
    return [RecordingFault(FaultKind.ECHO, f"{detail} {outcome}", at_s, spoiled)]


def swapped(
    caller_spans: Sequence[Span], voice_spans: Sequence[Span], caller: Levels, voice: Levels, echo_on_voice: bool
) -> list[RecordingFault]:
    """No one sign is proof: a caller may open a call, or talk the most."""
    if not caller_spans or not voice_spans:
        return []
    caller_talk_s, voice_talk_s = (sum(end - start for start, end in spans) for spans in (caller_spans, voice_spans))
    noisier = quantile(voice.floor, 0.5) > max(quantile(caller.floor, 0.5) * ratio(10), ratio(-70))
    signs = {
        "speaks first": caller_spans[0][0] < min(voice_spans[0][0], _GREETING_WITHIN_S),
        "speaks last": caller_spans[-1][1] > voice_spans[-1][1],
        "talks more": caller_talk_s > voice_talk_s,
        "has the cleaner line": noisier,
        "echoes on the other track": echo_on_voice,
    }
    seen = [sign for sign, holds in signs.items() if holds]
    if len(seen) < _SWAPPED_SIGNS or voice_spans[0] < caller_spans[0] or min(caller_talk_s, voice_talk_s) < 3:
        return []
    detail = (
        f"The channels look swapped: the side taken for the caller {', '.join(seen[:-1])} and {seen[-1]}. "
        "If that side is the voice, choose the other channel for the caller."
    )
    return [RecordingFault(FaultKind.SWAPPED, detail)]
